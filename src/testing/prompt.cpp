#include "testing/prompt.h"

#include <fmt/core.h>

namespace otium::testing {
namespace {

void append_line(std::string& out, std::string_view text) {
  out += text;
  out += '\n';
}

void append_message(std::string& out, const Json& message) {
  const Json& content = message["content"];
  if (!content.is_array()) return append_line(out, content.is_string() ? content.text() : message.dump());
  for (const Json& part : content.elements()) {
    append_line(out, part["text"].is_string() ? part["text"].text() : part.dump());
  }
}

std::string as_prompt(const ObservedStep& step, bool with_headings) {
  std::string text;
  for (const auto& [element, request] : step.requests) {
    if (with_headings && element != core::TaskId::whole_step)
      text += fmt::format("=== element {} ===\n", element);
    if (!step.is_model) {
      append_line(text, request.dump());
      continue;
    }
    for (const Json& message : request["messages"].elements()) {
      if (with_headings) text += fmt::format("[{}]\n", message["role"].text());
      append_message(text, message);
    }
  }
  return text;
}

}  // namespace

std::string prompt_content(const ObservedStep& step) { return as_prompt(step, false); }
std::string prompt_transcript(const ObservedStep& step) { return as_prompt(step, true); }

}  // namespace otium::testing
