#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/time.h"
#include "base/yaml.h"
#include "compiler/keys.h"
#include "compiler/reporter.h"

namespace otium::compiler {

// Reads a mapping whose keys are known, and reports what is wrong with it. Every reader gives nothing for a
// value that is absent or was reported, so that one mistake gives one finding.
class Mapping {
 public:
  // `label` names it in messages, and `anchor` is where a missing key is reported. A misspelt key is reported
  // and then read as the key that was meant.
  Mapping(Reporter& reporter, const yaml::Node& node, const yaml::Node& anchor, std::string label,
          keys::List known);
  Mapping(Reporter& reporter, const yaml::Entry& entry, keys::List known)
      : Mapping(reporter, entry.value, entry.key, in_quotes(entry.key.text), known) {}

  // Whether something in it could not be read, which may be why a key seems to be missing.
  bool has_unread_parts() const { return has_unread_parts_; }

  const yaml::Entry* entry(std::string_view key) const;
  const yaml::Node* find(std::string_view key) const;
  void require(std::string_view key, std::string_view example) const;

  std::optional<Mapping> mapping(std::string_view key, keys::List known) const;
  const yaml::Node* scalar(std::string_view key, std::string_view wanted = "text") const;
  const yaml::Node* list(std::string_view key, std::string_view wanted) const;
  const yaml::Node* named_entries(std::string_view key, std::string_view wanted) const;
  std::optional<std::string> text(std::string_view key) const;
  std::optional<std::string> choice(std::string_view key, keys::List words) const;
  std::optional<bool> flag(std::string_view key) const;
  std::optional<std::int64_t> integer(std::string_view key, std::int64_t least, std::int64_t most) const;
  std::optional<Duration> duration(std::string_view key) const;

 private:
  // Reads an unknown key as the known one that it misspells. Where there is none, returns advice on what else
  // may have gone wrong.
  std::optional<std::string_view> adopt(const yaml::Entry& entry, keys::List known);
  void refuse(std::string_view key, std::string_view wanted) const;

  Reporter* reporter_;
  const yaml::Node* anchor_;
  std::string label_;
  std::vector<std::pair<std::string_view, const yaml::Entry*>> entries_;
  bool has_unread_parts_ = false;
};

// Reports that `subject` is `node` and must be `wanted`.
void refuse_value(Reporter& reporter, const yaml::Node& node, std::string_view subject,
                  std::string_view wanted);

// As `refuse_value`, for a value that the plan can hold all the same. See `Reporter::error_if_new`.
void refuse_value_if_new(Reporter& reporter, const yaml::Node& node, std::string_view subject,
                         std::string_view wanted);

// The one of `words` that `node` is, or is a misspelling of. Anything but an exact match is reported.
std::optional<std::string> read_choice(Reporter& reporter, const yaml::Node& node, std::string_view subject,
                                       keys::List words);

// The entry of `key` in a mapping that takes any keys, or of a misspelling of it, which is reported.
const yaml::Entry* find_meant(Reporter& reporter, const yaml::Node& mapping, std::string_view key);

}  // namespace otium::compiler
