#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/yaml.h"
#include "compiler/finding.h"

namespace otium::compiler {

inline constexpr std::size_t max_findings = 1000;

// A node of the document, or one byte of a scalar's text.
struct Place {
  Place(const yaml::Node& at, std::optional<std::size_t> byte = {}) : node(&at), offset(byte) {}

  const yaml::Node* node;
  std::optional<std::size_t> offset;
};

// A published document is spared the checks that `Reporter::error_if_new` reports.
enum class Strictness : std::uint8_t { new_document, published };

// Collects the findings about one document, which it borrows.
class Reporter {
 public:
  Reporter(std::string_view source, const yaml::Node& root, Strictness strictness = Strictness::new_document)
      : source_(source), root_(root), strictness_(strictness) {}

  // A mistake that leaves no way to make a plan. It stops a published workflow too, so it must never apply to
  // a document that a release accepted.
  void error(Place place, std::string code, std::string message);

  // A mistake with which the workflow could still run: an error in a new document, and passed over in a
  // published one. Every check that makes the language stricter belongs here. The caller must go on to build
  // the plan as if the check did not exist.
  void error_if_new(Place place, std::string code, std::string message);

  void warn(Place place, std::string code, std::string message);

  std::string_view source() const { return source_; }
  std::size_t error_count() const { return error_count_; }
  bool is_full() const { return notes_.size() >= max_findings; }

  // "did you mean 'x'?" where `word` is close to one of `names`, else what there is to choose from.
  std::string advice(std::string_view word, std::span<const std::string> names,
                     std::string_view if_none) const;

  // In document order, each with its position, step and path. A mistake that aliases repeat appears once.
  Findings findings() const;

 private:
  struct Note {
    Place place;
    Finding finding;
  };
  void add(Place place, Finding finding);

  std::string_view source_;
  const yaml::Node& root_;
  Strictness strictness_;
  std::vector<Note> notes_;
  std::size_t error_count_ = 0;
};

// A user's word for a message: 'word', cut short when it is long.
std::string in_quotes(std::string_view word);

// "a, b or c", cut short when they are many.
std::string alternatives(std::span<const std::string> names);

}  // namespace otium::compiler
