#pragma once

#include "api/metrics.h"
#include "api/router.h"
#include "service/host/instance.h"

namespace otium::api {

// /healthz, /readyz, /metrics and /openapi.json.
void add_monitoring_routes(Router& router, const service::Instance& instance, const RequestMetrics& requests);

}  // namespace otium::api
