#pragma once

#include "api/router.h"

// Each resource has a file in api/routes, with a function that adds its routes.
namespace otium::api {

void add_account_routes(Router& router);
void add_admin_routes(Router& router);
void add_asset_routes(Router& router);
void add_batch_routes(Router& router);
void add_catalog_routes(Router& router);
void add_evaluation_routes(Router& router);
void add_file_routes(Router& router);
void add_portal_routes(Router& router);
void add_run_routes(Router& router);
void add_run_set_routes(Router& router);
void add_successor_routes(Router& router);
void add_tool_routes(Router& router);
void add_webhook_routes(Router& router);
void add_workflow_routes(Router& router);

// Every resource's routes. api/outline.h describes each, and a test checks that the two agree.
Router resource_routes();

}  // namespace otium::api
