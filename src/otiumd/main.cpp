#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

#include <fmt/core.h>

#include "base/log.h"
#include "base/text.h"
#include "otiumd/copy_commands.h"
#include "otiumd/options.h"
#include "otiumd/serve.h"

namespace otium::otiumd {
namespace {

Result<> set_log_level() {
  const char* given = secure_getenv("OTIUM_LOG");
  if (given == nullptr || *given == '\0') return {};
  constexpr std::array<std::string_view, 5> levels{"debug", "info", "warn", "error", "off"};
  const auto* found = std::ranges::find(levels, to_lower(given));
  if (found == levels.end()) {
    return fail(Fault::invalid, "usage", "OTIUM_LOG must be debug, info, warn, error or off");
  }
  log::set_level(static_cast<log::Level>(found - levels.begin()));
  return {};
}

Result<> run(const Options& options) {
  if (options.command == Command::help || options.command == Command::version) {
    fmt::print("{}", options.command == Command::help ? usage() : "otiumd " OTIUM_VERSION "\n");
    return {};
  }
  TRY(set_log_level());
  const config::Config config = TRY(configure(options));
  if (options.command == Command::backup) return back_up(config, *options.destination, !options.without_keys);
  if (options.command == Command::copy) return copy(config, *options.destination);
  return serve(config);
}

}  // namespace
}  // namespace otium::otiumd

int main(int count, char** arguments) {
  umask(S_IRWXG | S_IRWXO);  // the store is its owner's alone
  const auto options = otium::otiumd::parse_options({arguments, static_cast<std::size_t>(count)});
  const otium::Result<> outcome = options.and_then(otium::otiumd::run);
  if (!options || (!outcome && outcome.error().code == "unknown_provider")) {
    fmt::print(stderr, "otiumd: {}\nSee `otiumd --help`.\n", outcome.error().message);
    return 2;
  }
  if (!outcome) fmt::print(stderr, "otiumd: {}\n", outcome.error().message);
  return outcome ? 0 : 1;
}
