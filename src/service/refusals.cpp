#include "service/refusals.h"

#include <algorithm>
#include <string>

#include <fmt/core.h>

#include "base/text.h"

namespace otium::service {
namespace {

constexpr std::size_t longest_name = 63;

std::string noun_of(IdKind kind) {
  switch (kind) {
    case IdKind::account: return "account";
    case IdKind::api_key: return "api_key";
    case IdKind::asset_version: return "asset_version";
    case IdKind::batch: return "batch";
    case IdKind::batch_request: return "batch_request";
    case IdKind::delivery: return "delivery";
    case IdKind::event: return "event";
    case IdKind::file: return "file";
    case IdKind::ledger_entry: return "ledger_entry";
    case IdKind::run: return "run";
    case IdKind::run_set: return "run_set";
    case IdKind::tool: return "tool";
    case IdKind::webhook: break;
  }
  return "webhook";
}

}  // namespace

Failure no_such(IdKind kind) {
  std::string words = noun_of(kind);
  std::ranges::replace(words, '_', ' ');
  return fail(Fault::not_found, noun_of(kind) + "_not_found", fmt::format("No {} has this id.", words));
}

Result<> check_name(std::string_view param, std::string_view name) {
  const bool well_formed =
      !name.empty() && name.size() <= longest_name && name[0] != '_' && name[0] != '-' &&
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") == std::string::npos;
  if (well_formed) return {};
  return fail(
      Fault::invalid, "invalid_name",
      fmt::format("`{}` must be 1 to {} lower-case letters, digits, `_` and `-`, and start with a letter "
                  "or a digit.",
                  param, longest_name),
      std::string(param));
}

Result<> check_label(std::string_view param, std::string_view text, std::size_t max_characters) {
  if (count_characters(text) <= max_characters && !text.contains('\0')) return {};
  return fail(Fault::invalid, "invalid_parameter",
              fmt::format("`{}` must be text of at most {} characters, with no NUL.", param, max_characters),
              std::string(param));
}

}  // namespace otium::service
