#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/money.h"
#include "base/time.h"
#include "base/yaml.h"
#include "compiler/finding.h"

namespace otium::config {

// A place in a configuration or test file, which may be absent. Reading an absent place gives nothing; so
// does reading a value of the wrong form, which also adds a finding. The tree and the findings are borrowed.
class Field {
 public:
  // Adds the document's own problems. Absent when it could not be read.
  static Field root(const yaml::Document& document, compiler::Findings& findings);

  explicit operator bool() const { return node_ && !node_->is_null(); }
  const yaml::Node* node() const { return node_; }  // also of a written null
  const std::string& key() const { return key_->text; }

  Field operator[](std::string_view key) const;
  void allow(std::initializer_list<std::string_view> keys) const;  // it is a mapping with no other key
  Field require(std::string_view key, std::string_view example) const;
  std::vector<Field> entries() const;
  std::vector<Field> elements() const;
  std::vector<Field> one_or_many() const;

  std::optional<std::string> text() const;
  std::vector<std::string> texts() const;  // a list, or one
  std::optional<std::int64_t> integer(std::int64_t min, std::int64_t max) const;
  std::optional<double> positive() const;
  std::optional<Money> dollars() const;
  std::optional<Duration> duration(Duration min = {}) const;
  std::optional<bool> flag() const;

  // The index of the value, or of the key, among `names`.
  std::optional<std::size_t> choice(const std::vector<std::string>& names,
                                    std::string_view code = "bad_value") const;
  std::optional<std::size_t> key_choice(const std::vector<std::string>& names, std::string_view code) const;

  void expect(std::string_view form) const;  // "`path` must be FORM"
  void report(std::string_view code, std::string message) const;
  void report_key(std::string_view code, std::string message) const;

 private:
  Field(const yaml::Node* key, const yaml::Node* node, std::string path, compiler::Findings* findings)
      : key_(key), node_(node), path_(std::move(path)), findings_(findings) {}

  Field child(const yaml::Entry& entry) const;
  std::string subject() const;
  void report_at(yaml::Position position, std::string_view code, std::string message) const;

  template <class Parse>
  auto read(std::string_view form, Parse parse) const -> decltype(parse(std::string()));

  const yaml::Node* key_;  // the nearest one that is written, or the root
  const yaml::Node* node_;
  std::string path_;
  compiler::Findings* findings_;
};

void sort_by_position(compiler::Findings& findings);

}  // namespace otium::config
