#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "base/result.h"
#include "config/config.h"

namespace otium::capacity {

// Gets a pool its machines and gives them back. Calls may block, and come one at a time. An error's message
// is shown to every account, so it quotes nothing that a program or a server said.
class Driver {
 public:
  virtual ~Driver() = default;

  // Either may be called when it has been done already. After `start` the servers need not be ready yet.
  virtual Result<> start(const std::stop_token& stop) = 0;
  virtual Result<> stop(const std::stop_token& stop) = 0;

  // How what it started has ended, if the driver can tell without asking the servers. Never blocks.
  virtual std::optional<std::string> ending() { return std::nullopt; }
};

// `log` takes the output of their programs, from the last start on.
std::unique_ptr<Driver> make_process_driver(const config::Capacity& capacity, std::filesystem::path log);
std::unique_ptr<Driver> make_command_driver(const config::Capacity& capacity, std::filesystem::path log);
std::unique_ptr<Driver> make_kubernetes_driver(const config::Kubernetes& settings);

}  // namespace otium::capacity
