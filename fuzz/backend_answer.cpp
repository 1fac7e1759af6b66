#include "backend/dialects/table.h"
#include "fuzz.h"

// An HTTP status and a body, read as from every kind of server on every endpoint.
void otium::fuzz::try_input(std::string_view input) {
  using namespace backend;
  const auto status = static_cast<int>(parse_integer(take_part(input)).value_or(200) % 600);
  const http::Reply reply{.status = status, .body = std::string(input)};
  const auto ensure_one_line = [](const std::string& response) {
    ensure(response.empty() || parse_json(response).has_value(), "a stored response is JSON");
    ensure(response.find_first_of("\r\n") == std::string::npos, "a stored response is one line");
  };
  const Match check{[&](const core::Answer& answer) {
                      ensure_utf8(answer.text);
                      ensure_one_line(answer.response);
                      const core::Usage& usage = answer.usage;
                      ensure(usage.cached_tokens >= 0 && usage.cached_tokens <= usage.input_tokens &&
                                 usage.output_tokens >= 0,
                             "no answer earns money");
                    },
                    [&](const core::Refusal& refusal) {
                      ensure_utf8(refusal.detail);
                      ensure_one_line(refusal.response);
                    },
                    [](const CallFailure& failure) { ensure_utf8(failure.cause); }};

  for (const Dialect* dialect : all_dialects()) {
    ensure_utf8(dialect->read_health(reply).value_or(""));
    for (const std::string_view path : plan::endpoint_paths) {
      const Target target{.server = {.url = "http://127.0.0.1/v1", .api_key = "key"},
                          .endpoint = plan::find_endpoint(path).value(),
                          .model = "model"};
      std::visit(check, dialect->read_reply(target, reply, 100));
    }
  }
}
