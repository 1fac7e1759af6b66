#include "cli/results.h"

#include <filesystem>

#include <fmt/core.h>

#include "cli/terminal.h"
#include "tables/formats.h"

namespace otium::cli {
namespace {

const tables::OutputFormat& out_format(const Arguments& arguments) {
  return tables::output_format_of(arguments.text("--out"));
}

// The set run in the shape of an item's output line.
Json set_run_line(const Json& run) {
  Json nodes = Json::object();
  for (const Json& node : run["nodes"].elements()) {
    Json step = Json::object({{"status", node["status"]}, {"disposition", node["disposition"]}});
    const bool succeeded = node["status"].text() == "succeeded";
    step.set(succeeded ? "body" : "reason", node[succeeded ? "output" : "terminal_reason"]);
    if (node["status"].text() == "failed") step.set("detail", node["detail"]);
    if (!node["left_out"].elements().empty()) step.set("left_out", node["left_out"]);
    nodes.set(node["node_key"].text(), std::move(step));
  }
  return Json::object({{"custom_id", run["custom_id"]},
                       {"run_id", run["id"]},
                       {"status", run["status"]},
                       {"outcome", run["outcome"]},
                       {"nodes", std::move(nodes)}});
}

}  // namespace

Result<> check_out_path(const Arguments& arguments, const std::string& items_path) {
  const std::string path = arguments.text("--out", "-");
  if (std::error_code ignored; std::filesystem::equivalent(path, items_path, ignored)) {
    return wrong_call(fmt::format("--out would overwrite the items in {}; name another file", path));
  }
  if (const Result<> fits = check_out_fits(arguments, {}); !fits)
    return wrong_call("--out: " + fits.error().message);
  return check_writable(path);
}

Result<> check_out_fits(const Arguments& arguments, TableExtras extras) {
  const auto check = out_format(arguments).check;
  return check != nullptr ? check(extras.spool, extras.plan) : Result<>();
}

Result<> write_results(const Arguments& arguments, const OutputSource& source, TableExtras extras) {
  File output = TRY(File::temporary());
  TRY(source(output.sink()));
  const tables::Results results{
      output, extras.plan, extras.spool, {arguments.has("--keep-text"), arguments.has("--flat")}};
  const std::string path = arguments.text("--out", "-");
  const bool on_terminal = path == "-" && is_terminal(Stream::out);
  return File::replace(path, [&](const tables::ByteSink& sink) {
    const auto write = [&](std::string_view line) {
      return on_terminal ? sink(printable(line)) : sink(line);
    };
    return out_format(arguments).write(results, write);
  });
}

Result<> deliver(const Arguments& arguments, const OutputSource& output, const Json& set_run,
                 TableExtras extras) {
  const std::string set_line = set_run.is_null() ? "" : set_run_line(set_run).dump();
  const auto with_set_line = [&](const tables::ByteSink& sink) -> Result<> {
    TRY(output(sink));
    return set_line.empty() || !out_format(arguments).has_place_for_set_steps ? Result<>()
                                                                              : sink(set_line + '\n');
  };
  TRY(write_results(arguments, with_set_line, extras));
  const bool prints_run_set = arguments.has("--json") && arguments.has("--out");
  if (!set_line.empty() && !prints_run_set) print(set_line);
  return {};
}

}  // namespace otium::cli
