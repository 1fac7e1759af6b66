#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "backend/dialect.h"

namespace otium::backend {

// The base of every dialect that speaks OpenAI's protocol. A subclass overrides the hooks in which its
// server differs.
class OpenAiCompatible : public Dialect {
 public:
  http::Call make_request(const Server& server, std::string_view method,
                          std::string_view path) const override;
  http::Call make_call(const Target& target, Json body, const Json* schema) const override;
  CallResult read_reply(const Target& target, http::Reply reply, std::size_t request_bytes) const override;
  http::Call make_health_check(const Server& server) const override;
  std::optional<std::string> read_health(const http::Reply& reply) const override;

 protected:
  ~OpenAiCompatible() = default;

  // Where a model call goes, if not where `make_request` would send it.
  virtual std::optional<std::string> model_url(const Target& /*target*/) const { return std::nullopt; }

  // Changes a request body that already names the model and asks for no streaming. By default, nothing.
  virtual void adapt_body(const Target& /*target*/, Json& /*body*/) const {}

  // Whether the server reads a PDF in an `image_url` part. Otherwise that is sent as a `file` part.
  virtual bool accepts_pdf_as_image() const { return false; }

  // Asks for a schema, by calling `append_response_format` once or not at all. By default the schema is sent
  // whole and not strict. The body is text by then, so that the default copies no schema.
  virtual void ask_for_schema(std::string& body, const Json& schema) const;

  // A path beside /v1. By default there is none, and the list of models serves as the health check.
  virtual std::string_view health_path() const { return {}; }

  // A GET of a path beside /v1.
  http::Call make_root_request(const Server& server, std::string_view path) const;

  // `body` is a JSON object that lacks its closing brace.
  static void append_response_format(std::string& body, const Json& schema, bool strict);

  // Moves a chat's token limit to the one field that the server reads. Where a body has both
  // `max_completion_tokens` and `max_tokens`, the first counts.
  static void move_token_limit(const Target& target, Json& body, std::string_view field);

  // Replaces any salt of the user's, which could be chosen to look into another account's cache.
  static void set_cache_salt(const Target& target, Json& body);

  // Qwen3 thinks unless its chat template is told not to, and then never gets to an answer within a small
  // token limit. For servers that take `chat_template_kwargs`; a body's own are kept.
  static void skip_thinking_without_room(const Target& target, Json& body);

  // Passes `reasoning_effort` to the chat template, which is what controls reasoning on a self-hosted server.
  // Existing members of `chat_template_kwargs` have priority.
  static void set_template_reasoning(Json& body);
};

}  // namespace otium::backend
