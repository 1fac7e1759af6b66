#pragma once

#include "base/yaml.h"
#include "compiler/paths/binder.h"
#include "expr/template.h"

namespace otium::compiler {

// Any JSON with bindings in its strings: a tool's `args`, an external step's `request`, a step's `value`.
expr::Template read_value(const Site& site, const yaml::Node& node);

// A model step's `body`.
expr::Template read_body(const Site& site, const yaml::Entry& body);

// The request for the vector of a text, from a step's `embed` or from a template that gives a text.
expr::Template read_embedded_text(const Site& site, const yaml::Node& node);
expr::Template embedding_request(expr::Template text);

}  // namespace otium::compiler
