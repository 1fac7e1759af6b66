#pragma once

#include "base/yaml.h"
#include "compiler/reporter.h"

// Warnings about requests that are valid, yet hardly what was meant. Each would spoil a whole batch silently.
namespace otium::compiler {

// `{{ input.x }}`, `{input.x}` and `$input.x` are sent as typed, and ` #123` begins a YAML comment.
void warn_of_unfilled_binding(Reporter& reporter, const yaml::Node& scalar);

// Any field of a body goes to the model server, which may ignore one that it does not know.
void warn_of_stray_field(Reporter& reporter, const yaml::Node& key);

// Drafts 6 and 7 ignore what stands beside `$ref`, and later ones apply it, as Otium does whatever the draft.
void warn_of_keywords_beside_ref(Reporter& reporter, const yaml::Node& schema, bool is_old_draft = false);

// A body's `n` above 1 buys answers of which only the first is read.
void warn_of_unused_choices(Reporter& reporter, const yaml::Node& n);

// Samples are pointless when the body has a temperature of 0 or a fixed seed.
void warn_of_equal_samples(Reporter& reporter, const yaml::Node& body);

}  // namespace otium::compiler
