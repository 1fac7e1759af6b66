#include "cli/exec/old_history.h"

#include <map>

#include <fmt/core.h>

#include "base/files.h"
#include "cli/file.h"
#include "engine/spending/answerers.h"
#include "service/reuse/old_answers.h"

namespace otium::cli {

// The file is [{run_set, models: {product: model}}], where a model is a name, a server's URL or
// "(simulated)".
Result<> adopt_old_answers(const service::Context& context, Id account, const std::string& path) {
  const auto history = parse_json(is_file(path) ? TRY(read_whole_file(path)) : "[]");
  if (!history) {
    return fail(Fault::invalid, "damaged_state",
                fmt::format("{} is damaged; remove its folder to start afresh", path));
  }
  std::map<Id, const Json*> models;
  for (const Json& entry : history->elements())
    models[entry["run_set"].integer().value_or(0)] = &entry["models"];

  const auto answerer = [&](Id run_set, std::string_view product) -> std::optional<core::AnswererId> {
    const std::string_view model = models.contains(run_set) ? (*models[run_set])[product].text() : "";
    if (model.empty()) return std::nullopt;
    if (model == "(simulated)") return engine::simulated_answerer();
    const bool is_url = model.starts_with("http://") || model.starts_with("https://");
    return is_url ? engine::unnamed_model(model, product) : engine::named_model(model);
  };
  return service::label_old_answers(context, {.account = account, .answerer = answerer, .joins_items = true});
}

}  // namespace otium::cli
