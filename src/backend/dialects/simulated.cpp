#include "backend/dialects/openai_compatible.h"
#include "backend/dialects/table.h"

namespace otium::backend {
namespace {

// No server: its calls never leave the process.
class SimulatedDialect final : public OpenAiCompatible {
 public:
  std::string_view name() const override { return "simulated"; }
  bool is_simulated() const override { return true; }
};

}  // namespace

const Dialect& simulated_dialect() {
  static constexpr SimulatedDialect dialect;
  return dialect;
}

}  // namespace otium::backend
