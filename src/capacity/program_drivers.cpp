#include <algorithm>

#include "capacity/child.h"
#include "capacity/driver.h"

namespace otium::capacity {
namespace {

constexpr Duration least_command_timeout = 30min;

// Null when the log cannot be written. The program runs anyway, or a full disk would keep a machine billing.
File open_log(const std::filesystem::path& path, const char* mode) {
  std::error_code ignored;
  create_directories(path.parent_path(), ignored);
  return File(std::fopen(path.c_str(), mode));
}

class ProcessDriver final : public Driver {
 public:
  ProcessDriver(Arguments server, std::filesystem::path log)
      : server_(std::move(server)), log_(std::move(log)) {}

  Result<> start(const std::stop_token&) override {
    if (child_ && !child_->ending()) return {};
    child_.reset();
    const File log = open_log(log_, "we");
    child_ = TRY(Child::spawn(server_, {log.get(), log.get()}));
    return {};
  }

  Result<> stop(const std::stop_token&) override {
    child_.reset();
    return {};
  }

  std::optional<std::string> ending() override { return child_ ? child_->ending() : "its process is gone"; }

 private:
  Arguments server_;
  std::filesystem::path log_;
  std::unique_ptr<Child> child_;
};

class CommandDriver final : public Driver {
 public:
  CommandDriver(const config::Capacity& capacity, std::filesystem::path log)
      : capacity_(capacity), log_(std::move(log)) {}

  Result<> start(const std::stop_token& stop) override { return run(capacity_.start, "we", stop); }
  Result<> stop(const std::stop_token& stop) override { return run(capacity_.stop, "ae", stop); }

 private:
  Result<> run(const Arguments& command, const char* log_mode, const std::stop_token& stop) const {
    const File log = open_log(log_, log_mode);
    return Child::run(command, {log.get(), log.get()}, std::max(least_command_timeout, 4 * capacity_.startup),
                      stop);
  }

  const config::Capacity& capacity_;
  std::filesystem::path log_;
};

}  // namespace

std::unique_ptr<Driver> make_process_driver(const config::Capacity& capacity, std::filesystem::path log) {
  return std::make_unique<ProcessDriver>(capacity.start, std::move(log));
}

std::unique_ptr<Driver> make_command_driver(const config::Capacity& capacity, std::filesystem::path log) {
  return std::make_unique<CommandDriver>(capacity, std::move(log));
}

}  // namespace otium::capacity
