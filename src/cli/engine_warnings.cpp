#include "cli/engine_warnings.h"

#include <mutex>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/log.h"
#include "cli/terminal.h"

namespace otium::cli {
namespace {

struct EngineWarning {
  std::string text;
  std::string cause;  // May be empty.
};

// "backend is unavailable (pool default): cannot connect to localhost:8000"
EngineWarning format_log_record(std::string_view message, log::Fields fields) {
  EngineWarning warning{.text = std::string(message)};
  std::vector<std::string> context;
  for (const auto& [name, value] : fields) {
    std::string text = value.is_string() ? std::string(value.text()) : value.dump();
    if (name == "cause") {
      warning.cause = std::move(text);
    } else if (!text.empty()) {
      context.push_back(fmt::format("{} {}", name, text));
    }
  }
  if (!context.empty()) warning.text += fmt::format(" ({})", fmt::join(context, ", "));
  if (!warning.cause.empty()) warning.text += ": " + warning.cause;
  return warning;
}

class WarningQueue {
 public:
  void push(EngineWarning warning) {
    const std::lock_guard lock(mutex_);
    if (seen_.insert(warning.text).second) queued_.push_back(std::move(warning));
  }

  std::vector<EngineWarning> take_all() {
    const std::lock_guard lock(mutex_);
    return std::exchange(queued_, {});
  }

 private:
  std::mutex mutex_;
  std::set<std::string> seen_;
  std::vector<EngineWarning> queued_;
};

WarningQueue& get_warning_queue() {
  static WarningQueue queue;
  return queue;
}

}  // namespace

void capture_engine_warnings() {
  log::set_level(log::Level::warn);
  log::set_sink([](std::string_view message, log::Fields fields) {
    get_warning_queue().push(format_log_record(message, fields));
  });
}

std::vector<std::string> take_engine_warnings() {
  std::vector<std::string> sentences;
  for (EngineWarning& warning : get_warning_queue().take_all()) sentences.push_back(std::move(warning.text));
  return sentences;
}

void print_engine_warnings(std::string_view error_message) {
  for (const auto& [text, cause] : get_warning_queue().take_all()) {
    if (cause.empty() || !error_message.contains(cause)) warn(text);
  }
}

}  // namespace otium::cli
