#include "compiler/advice/same_model.h"

#include <fmt/core.h>

namespace otium::compiler {

void warn_about_same_model(Reporter& reporter, const plan::Catalog* catalog, std::string_view step_product,
                           std::string_view key, const Mapping& target) {
  const yaml::Node* name = target.find("product");
  if (!catalog || !name) return;
  const plan::Product* own = catalog->find_product(step_product);
  const plan::Product* other = catalog->find_product(name->text);
  if (!own || !other) return;
  const plan::Placement& left = own->home;
  const plan::Placement& right = other->home;
  if (left.model != right.model || left.request.set != right.request.set ||
      left.request.drop != right.request.drop)
    return;
  reporter.warn(
      *name, "same_model",
      fmt::format("'{}' resolves to the step's own model, {}; {}", key, in_quotes(left.model),
                  own == other ? "name another product"
                               : fmt::format("select another with --product {}=MODEL", other->name)));
}

}  // namespace otium::compiler
