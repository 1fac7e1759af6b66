#pragma once

#include <cstddef>
#include <string_view>

#include "base/ids.h"
#include "base/result.h"

// Refusals that several use cases make in the same words.
namespace otium::service {

// Also the answer for another account's id.
Failure no_such(IdKind kind);

// A name that goes into URLs and workflow documents.
Result<> check_name(std::string_view param, std::string_view name);

// Free text for people to read, such as a description.
Result<> check_label(std::string_view param, std::string_view text, std::size_t max_characters = 1000);

}  // namespace otium::service
