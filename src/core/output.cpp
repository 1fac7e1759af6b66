#include "core/output.h"

#include <fmt/core.h>

namespace otium::core {
namespace {

// These lines are written once for every item, so they are appended rather than built as values.
void append_field(std::string& line, std::string_view opening, std::string_view text) {
  line += opening;
  append_quoted(line, text);
}

void append_node(std::string& line, const Run& run, int step) {
  const StepResult& result = run.result(step);
  append_field(line, R"(:{"status":)", name_of(result.status));
  append_field(line, R"(,"disposition":)", name_of(result.disposition()));
  if (result.status == StepStatus::succeeded) {
    if (result.reason == Reason::learned) line += R"(,"source":"learned")";
    line += R"(,"body":)";
    result.output.dump_to(line);
    if (const Journal& failed = run.progress_of(step).left_out; !failed.empty())
      describe_left_out(failed).dump_to(line += R"(,"left_out":)");
  } else {
    append_field(line, R"(,"reason":)", name_of(result.reason));
  }
  if (result.status == StepStatus::failed)
    append_field(line, R"(,"detail":)", explain(*run.task({step}).last));
  line += '}';
}

std::string workflow_line(const Terms& terms, const Run& run, const PublicIds& ids) {
  std::string line;
  line.reserve(512);
  append_field(line, R"({"custom_id":)", run.custom_id);
  append_field(line, R"(,"run_id":)", ids.encode(IdKind::run, run.id));
  append_field(line, R"(,"status":)", name_of(run.state.status));
  append_field(line, R"(,"outcome":)", name_of(run.state.outcome));
  if (!run.input_problem.empty()) {
    append_field(line, R"(,"error":{"code":"invalid_input","message":)", run.input_problem);
    line += '}';
  }
  line += R"(,"nodes":{)";
  for (int step = 0; step < terms.step_count(); ++step) {
    if (!run.has_step(terms.step(step)) || terms.step(step).is_helper) continue;
    append_field(line, line.ends_with('{') ? "" : ",", terms.step(step).key);
    append_node(line, run, step);
  }
  return line += "}}\n";
}

std::string ordinary_line(const Run& run, const PublicIds& ids) {
  const Entry& last = *run.task({0}).last;
  if (!last.response.empty()) return response_line(run, last.attempt->http_status, last.response, ids);
  std::string_view code = name_of(last.reason);
  if (run.state.status == RunStatus::expired) code = "batch_expired";
  if (run.state.status == RunStatus::cancelled) code = "batch_cancelled";
  return error_line(run, code, explain(last), ids);
}

std::string begin_openai_line(const Run& run, const PublicIds& ids) {
  std::string line;
  append_field(line, R"({"id":)", ids.encode(IdKind::batch_request, run.id));
  append_field(line, R"(,"custom_id":)", run.custom_id);
  return line;
}

}  // namespace

std::string output_line(const Terms& terms, const Run& run, const PublicIds& ids) {
  return terms.is_ordinary() ? ordinary_line(run, ids) : workflow_line(terms, run, ids);
}

std::string unreadable_run_line(const Run& run, bool is_ordinary, std::string_view cause,
                                const PublicIds& ids) {
  const std::string_view code = name_of(Outcome::store_damaged);
  if (is_ordinary) return error_line(run, code, cause, ids);
  return Json::object({{"custom_id", run.custom_id},
                       {"run_id", ids.encode(IdKind::run, run.id)},
                       {"status", name_of(RunStatus::failed)},
                       {"outcome", code},
                       {"error", Json::object({{"code", code}, {"message", cause}})},
                       {"nodes", Json::object()}})
             .dump() +
         '\n';
}

std::string response_line(const Run& run, int http_status, std::string_view response, const PublicIds& ids) {
  return begin_openai_line(run, ids) +
         fmt::format(R"(,"response":{{"status_code":{},"request_id":"{}","body":{}}},"error":null}})"
                     "\n",
                     http_status, ids.encode(IdKind::run, run.id), response);
}

std::string error_line(const Run& run, std::string_view code, std::string_view message,
                       const PublicIds& ids) {
  std::string line = begin_openai_line(run, ids);
  append_field(line, R"(,"response":null,"error":{"code":)", code);
  append_field(line, R"(,"message":)", message);
  return line += "}}\n";
}

Json describe_left_out(const Journal& failures) {
  Json::Array described;
  for (const auto& entry : failures) {
    described.push_back(Json::object(
        {{"element", entry->task.element}, {"reason", name_of(entry->reason)}, {"detail", explain(*entry)}}));
  }
  return described;
}

std::string explain(const Entry& last) {
  if (!last.detail.empty()) return last.detail;
  switch (last.reason) {
    case Reason::guard_false: return "its condition was false";
    case Reason::upstream_skipped: return "it needs a step that was skipped";
    case Reason::upstream_failed: return "it follows a step that failed";
    case Reason::cancelled: return "the run was cancelled";
    case Reason::cost_limit: return "the next call could have passed the cost limit";
    case Reason::budget_exhausted: return "the run used its whole completion window";
    case Reason::deadline_exceeded: return "the run expired";
    default: return std::string(name_of(last.reason));
  }
}

}  // namespace otium::core
