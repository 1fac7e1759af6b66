#include "store/named_numbers.h"

#include <fmt/format.h>

#include "core/run.h"

namespace otium::store {

std::string with_numbers(std::string_view statement) {
  constexpr int running = static_cast<int>(core::RunStatus::running);
  constexpr int held = static_cast<int>(core::RunStatus::held);
  constexpr int succeeded = static_cast<int>(core::RunStatus::succeeded);
  constexpr int failed = static_cast<int>(core::RunStatus::failed);
  // SQLite does not work out that the first part implies the others, which are the index's condition.
  static const std::string is_held =
      fmt::format("r.status = {} AND r.status <> {} AND r.status <> {}", held, running, succeeded);
  return fmt::format(fmt::runtime(statement), fmt::arg("running", running), fmt::arg("held", held),
                     fmt::arg("succeeded", succeeded), fmt::arg("failed", failed), fmt::arg("staging", 0),
                     fmt::arg("accepted", 1), fmt::arg("abandoned", -1), fmt::arg("is_held", is_held));
}

}  // namespace otium::store
