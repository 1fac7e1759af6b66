#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "backend/optional_parameters.h"
#include "backend/rate_report.h"
#include "base/json.h"
#include "core/answer.h"
#include "http/message.h"
#include "plan/endpoint.h"
#include "plan/prefixes.h"

// How each kind of model server wants to be asked, and what its replies mean. Nothing here does I/O.
namespace otium::backend {

// For where a server gives no count: about four bytes a token.
constexpr std::int64_t estimate_tokens(std::size_t bytes) {
  return static_cast<std::int64_t>((bytes + 3) / 4);
}

inline constexpr Duration health_timeout = 30s;  // SGLang generates a token to answer
inline constexpr Duration flex_timeout = 15min;  // A flex call waits in the provider's queue.

// Returns the timeout of a call that may take `expected_duration`. A pool's timeout below the default of ten
// minutes was chosen deliberately, and is never extended.
constexpr Duration extend_timeout(Duration pool_timeout, Duration expected_duration) {
  return pool_timeout < 10min ? pool_timeout : std::max(pool_timeout, expected_duration);
}

// One server of a pool. The strings are borrowed from the configuration.
struct Server {
  std::string_view url;
  std::string_view api_key;  // empty when it needs none
  Duration timeout{};        // of a model call
  std::string_view ca_file;  // empty: the usual authorities
};

// The ways to ask for output that fits a schema, in the order in which they are tried. See schema_forms.h.
enum class SchemaForm : std::uint8_t {
  usual,        // as the dialect expects its server to want it
  strict,       // `json_schema` with `strict: true`
  json_object,  // the server is asked for any JSON, and the prompt shows the schema
  in_prompt,    // only the prompt asks for it
};

// How a server keeps the work that it has done on the start of a prompt.
enum class Caching : std::uint8_t {
  shared,         // for all calls. A provider may need a hint, which its dialect gives from `Target::shared`
  for_each_slot,  // only for the next call in the same slot
};

// What a server tells of itself.
struct ServerLimits {
  std::optional<std::int64_t> slots;           // the calls that it works on at a time
  std::optional<std::int64_t> context_tokens;  // of one call
};

// Where a model call goes, and how it is made.
struct Target {
  Server server;
  plan::Endpoint endpoint = plan::Endpoint::chat;
  std::string_view model;
  std::string_view cache_salt;  // hex, one for each account
  SchemaForm schema_form = SchemaForm::usual;
  plan::Prefix shared;              // the start of its prompt that other calls are known to have too
  std::optional<int> slot;          // for a server that caches for each
  std::size_t fixed_bytes = 0;      // of its messages' text that is the same for many items, such as an asset
  bool is_passthrough = false;      // an ordinary line, whose user gets the reply with no validator between
  ParameterSet omitted_parameters;  // Rejected by the model. The caller has erased them from the body.
  bool requests_flex = false;       // Requires `Dialect::supports_flex`.
  bool expects_base64_vectors = false;  // The request has `encoding_format: base64`.

  bool omits(OptionalParameter parameter) const { return omitted_parameters[to_index(parameter)]; }
};

// A call that ended with neither an answer nor a final refusal. It costs nothing and uses up no attempt.
// `kind` is what the reply claims. Whose fault it really is, engine/blame.h decides.
struct CallFailure {
  enum class Kind : std::uint8_t {
    rate_limited,   // too many requests or tokens for now, as with 429
    overloaded,     // as with 503
    out_of_quota,   // or out of credit
    unreachable,    // no connection was made
    misconfigured,  // a wrong key, URL or model
    unexplained,    // any other error, a broken connection or a timeout
  };
  Kind kind = Kind::unexplained;
  std::string cause;  // for operators and users; never quotes a prompt or a key
  Duration retry_after{};
  int status = 0;      // of HTTP; 0 when there was no error reply
  std::string detail;  // in the server's words, for the request's owner alone; may be empty

  bool is_busy() const { return kind == Kind::rate_limited || kind == Kind::overloaded; }
};

using CallResult = std::variant<core::Answer, core::Refusal, CallFailure>;

// The protocol of one kind of model server. Requests and stored responses are in OpenAI's form, and a
// dialect translates between that and its server's. Dialects have no state, and live for ever.
class Dialect {
 public:
  // The value of a pool's `kind` in the configuration.
  virtual std::string_view name() const = 0;

  // Whether `--backend URL` alone identifies a server of this kind. `url` has no trailing slash.
  virtual bool recognises(std::string_view /*url*/) const { return false; }

  // Whether this entry of a server's list of models shows that the server is of this kind.
  virtual bool recognises_model(const Json& /*listed*/) const { return false; }

  // A provider that is known to limit requests and tokens by the minute.
  virtual bool is_hosted() const { return false; }
  // Whether a call's token limit counts against that, and not only the tokens that it uses.
  virtual bool counts_token_limit() const { return false; }
  // Returns the limits that a reply's headers report.
  virtual RateReport read_rate_limits(const http::Headers& headers) const {
    return read_rate_report(headers);
  }

  // Whether `service_tier: flex` selects a cheaper tier.
  virtual bool supports_flex() const { return false; }

  virtual Caching caching() const { return Caching::shared; }

  // The call that asks for a server's limits, if this kind tells them, and the reading of its reply.
  virtual std::optional<http::Call> make_limits_request(const Server& /*server*/) const {
    return std::nullopt;
  }
  virtual ServerLimits read_limits(const Json& /*reply*/) const { return {}; }

  // When true there is no server: calls are answered by backend/simulated_reply.h.
  virtual bool is_simulated() const { return false; }

  // A call with no body to any route of the server's API, with its key. `path` starts with /v1, and may have
  // a query.
  virtual http::Call make_request(const Server& server, std::string_view method,
                                  std::string_view path) const = 0;

  // `schema` may be null. Otherwise it is asked for as the response format, as far as the server understands
  // it, unless `body` has a format of its own.
  virtual http::Call make_call(const Target& target, Json body, const Json* schema) const = 0;

  // `request_bytes` stands in for the prompt's size when the reply reports no usage.
  virtual CallResult read_reply(const Target& target, http::Reply reply, std::size_t request_bytes) const = 0;

  // The call that asks whether a server is ready, and what is wrong if its reply says that it is not.
  virtual http::Call make_health_check(const Server& server) const = 0;
  virtual std::optional<std::string> read_health(const http::Reply& reply) const = 0;

 protected:
  ~Dialect() = default;
};

}  // namespace otium::backend
