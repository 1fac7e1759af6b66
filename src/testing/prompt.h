#pragma once

#include <string>

#include "testing/case_runner.h"

// What a step asked, as text: a model's messages, or any other request as JSON.
namespace otium::testing {

std::string prompt_content(const ObservedStep& step);     // for searching
std::string prompt_transcript(const ObservedStep& step);  // for reading: elements and roles have headings

}  // namespace otium::testing
