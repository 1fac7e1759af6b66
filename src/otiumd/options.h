#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "config/config.h"

namespace otium::otiumd {

enum class Command : std::uint8_t { help, version, serve, backup, copy };

struct Options {
  Command command = Command::help;
  std::optional<std::string> config_file;
  std::optional<std::string> data_dir;
  std::optional<std::string> listen;
  std::optional<std::string> backend;
  std::optional<std::string> model;
  std::vector<std::string> products;
  std::optional<std::string> kind;
  std::optional<std::string> reasoning_effort;
  std::optional<std::string> price;
  std::optional<std::string> destination;  // of a backup or a copy
  bool batch_api = false;
  bool flex = false;
  bool without_keys = false;
};

std::string_view usage();

// `arguments` is main's. A failure is a wrong call.
Result<Options> parse_options(std::span<char*> arguments);

// The defaults, then the configuration file, then the flags.
Result<config::Config> configure(const Options& options);

}  // namespace otium::otiumd
