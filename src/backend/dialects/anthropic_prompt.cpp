#include "backend/dialects/anthropic_prompt.h"

#include <algorithm>
#include <utility>

#include "backend/content_parts.h"
#include "base/text.h"

namespace otium::backend {
namespace {

// `url` is an address or a data URL.
Json source_at(std::string_view url) {
  const std::optional<DataUrl> data = parse_data_url(url);
  if (!data) return Json::object({{"type", "url"}, {"url", url}});
  return Json::object({{"type", "base64"}, {"media_type", data->media_type}, {"data", data->base64}});
}

// A text is the same in both forms, and a part that OpenAI does not have may be one of Anthropic's own.
Json to_block(const Json& part) {
  if (const std::string_view url = get_image_url(part); !url.empty())
    return Json::object({{"type", is_pdf_url(url) ? "document" : "image"}, {"source", source_at(url)}});
  if (const Json& data = part["file"]["file_data"]; data.is_string())
    return Json::object({{"type", "document"}, {"source", source_at(data.text())}});
  return part;
}

// Anthropic refuses a text block that is blank.
Json::Array to_blocks(const Json& content) {
  Json::Array blocks;
  if (!trim(content.text()).empty()) blocks.push_back(make_text_part(content.text()));
  for (const Json& part : content.elements()) {
    if (part["type"].text() != "text" || !trim(part["text"].text()).empty()) blocks.push_back(to_block(part));
  }
  return blocks;
}

Json to_tool_use(const Json& call) {
  const Json& function = call["function"];
  return Json::object({{"type", "tool_use"},
                       {"id", call["id"]},
                       {"name", function["name"]},
                       {"input", parse_json(function["arguments"].text()).value_or(Json::object())}});
}

}  // namespace

AnthropicPrompt::AnthropicPrompt(const Json& messages) {
  for (const Json& message : messages.elements()) add_message(message);
  std::ranges::stable_partition(blocks_, [](const Block& block) { return block.role == "system"; });
}

void AnthropicPrompt::add_message(const Json& message) {
  const std::string role(message["role"].text() == "developer" ? "system" : message["role"].text());
  if (role == "tool") {
    blocks_.push_back({"user", Json::object({{"type", "tool_result"},
                                             {"tool_use_id", message["tool_call_id"]},
                                             {"content", to_blocks(message["content"])}})});
    return;
  }
  for (Json& block : to_blocks(message["content"])) blocks_.push_back({role, std::move(block)});
  for (const Json& call : message["tool_calls"].elements()) blocks_.push_back({role, to_tool_use(call)});
}

void AnthropicPrompt::add_instruction(std::string_view text) {
  if (!text.empty()) blocks_.push_back({"system", make_text_part(text)});
}

void AnthropicPrompt::write_to(Json& request) && {
  Json::Array system;
  Json::Array turns;
  for (auto& [role, content] : blocks_) {
    if (role == "system") {
      system.push_back(std::move(content));
      continue;
    }
    if (turns.empty() || turns.back()["role"].text() != role)
      turns.push_back(Json::object({{"role", role}, {"content", Json::array()}}));
    turns.back().find("content")->push_back(std::move(content));
  }
  if (!system.empty()) request.set("system", std::move(system));
  request.set("messages", std::move(turns));
}

}  // namespace otium::backend
