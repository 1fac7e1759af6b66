#pragma once

#include "base/ids.h"
#include "base/json.h"
#include "service/views/rejections.h"
#include "service/views/run_sets.h"

// The JSON that both the API and `otiumctl exec` give.
namespace otium::wire {

// `completed` counts the runs that succeeded, and `failed` those that ended in any other way.
Json describe_run_set(const service::RunSetView& set, const PublicIds& ids);

Json describe_rejections(const std::vector<service::StepRejections>& steps);
Json describe_hold(const service::Hold& hold, const plan::Plan& plan);
Json describe_shortcut(const service::ShortcutView& shortcut, bool is_unpriced);

}  // namespace otium::wire
