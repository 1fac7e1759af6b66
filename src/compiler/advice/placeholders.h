#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "base/yaml.h"
#include "compiler/paths/binder.h"
#include "expr/template.h"

namespace otium::compiler {

// Finds placeholders of other template languages, such as `{text}` and `{{ text }}`, in one step's prompt.
// Otium sends them literally. That is an error if the prompt has no binding that varies between items, since
// every item would then send the same request. In any other prompt braces are probably intended, so it only
// warns of a placeholder that names an input property which the prompt does not read.
class PlaceholderCheck {
 public:
  explicit PlaceholderCheck(const Site& site) : site_(site) {}

  // `text` is the parsed and bound form of `scalar`, which must outlive this object.
  void add_text(const yaml::Node& scalar, const expr::Text& text);
  void report_findings() const;

 private:
  bool report_constant_prompt(const yaml::Node& scalar) const;
  void warn_of_unread_properties(const yaml::Node& scalar) const;

  const Site& site_;
  std::vector<const yaml::Node*> scalars_;
  std::set<std::string, std::less<>> read_properties_;
  bool reads_entire_input_ = false;
  bool varies_between_items_ = false;
};

}  // namespace otium::compiler
