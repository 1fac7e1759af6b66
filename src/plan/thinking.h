#pragma once

#include <string_view>

// The reasoning that a model writes ahead of its answer, where its server leaves that in the content.
namespace otium::plan {

// What follows a leading <think> or <reasoning> block. Some chat templates open the block in the prompt, so
// </think> counts without an opening one if it starts or ends a line. Any other text is returned whole.
std::string_view without_thinking(std::string_view text);

// Whether the text is reasoning with no answer after it.
bool is_only_thinking(std::string_view text);

}  // namespace otium::plan
