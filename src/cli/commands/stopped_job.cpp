#include "cli/commands/stopped_job.h"

#include <algorithm>

namespace otium::cli {
namespace {

Result<Json> last_continuation(Server& server, std::string_view run_set_id) {
  Json run_set = TRY(server.get(route("/run-sets/{}", run_set_id)));
  while (true) {
    const Json::Array& successors = run_set["successors"].elements();
    const auto last = std::find_if(successors.rbegin(), successors.rend(),
                                   [](const Json& later) { return later["kind"].text() == "continue"; });
    if (last == successors.rend()) return run_set;
    run_set = TRY(server.get(route("/run-sets/{}", (*last)["id"].text())));
  }
}

}  // namespace

Result<std::optional<StoppedJob>> find_stopped_job(Server& server, std::string_view digest) {
  const Json batches = TRY(server.list("/batches", {.values = {{"--limit", {"100"}}}}));
  for (const Json& batch : batches["data"].elements()) {
    if (batch["metadata"][job_digest_key].text() != digest) continue;
    Json run_set = TRY(last_continuation(server, batch["run_set_id"].text()));
    const std::string_view status = run_set["status"].text();
    const bool has_content =
        TRY(server.get(route("/run-sets/{}", batch["run_set_id"].text())))["content_purged_at"].is_null();
    if (!has_content || (status != "cancelled" && status != "running")) break;
    return StoppedJob{batch, std::move(run_set)};
  }
  return std::nullopt;
}

OutputSource whole_output(Server& server, std::string_view run_set_id, std::int64_t items) {
  return [download = server.download(route("/run-sets/{}/output?whole=true", run_set_id)),
          items](const tables::ByteSink& sink) {
    std::int64_t lines_left = items;
    return download([&](std::string_view piece) {
      std::size_t length = 0;
      for (; length < piece.size() && lines_left > 0; ++length) lines_left -= piece[length] == '\n' ? 1 : 0;
      return sink(piece.substr(0, length));
    });
  };
}

}  // namespace otium::cli
