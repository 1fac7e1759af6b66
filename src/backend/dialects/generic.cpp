#include "backend/dialects/openai_compatible.h"
#include "backend/dialects/table.h"
#include "backend/error_reply.h"

namespace otium::backend {
namespace {

// A server of which nothing is known but that it speaks OpenAI's protocol.
class GenericDialect final : public OpenAiCompatible {
 public:
  std::string_view name() const override { return "generic"; }

  // It may have no list of models, so any reply will do unless it shows a fault.
  std::optional<std::string> read_health(const http::Reply& reply) const override {
    return read_health_fault(reply);
  }
};

}  // namespace

const Dialect& generic_dialect() {
  static constexpr GenericDialect dialect;
  return dialect;
}

}  // namespace otium::backend
