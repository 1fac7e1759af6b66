#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace otium::backend {

// OpenAI's messages as Anthropic's: the system's blocks apart, and then turns of the user and the assistant.
class AnthropicPrompt {
 public:
  explicit AnthropicPrompt(const Json& messages);

  void add_instruction(std::string_view text);  // to the system's blocks, unless it is empty
  void write_to(Json& request) &&;

 private:
  struct Block {
    std::string role;
    Json content;
  };

  void add_message(const Json& message);

  std::vector<Block> blocks_;  // the system's first
};

}  // namespace otium::backend
