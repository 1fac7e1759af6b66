#include "cli/exec/options.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "cli/documents.h"
#include "cli/terminal.h"
#include "config/backend_flags.h"
#include "config/model_selection.h"
#include "service/submit/price_check.h"

namespace otium::cli {
namespace {

bool makes_calls(const Arguments& arguments) {
  return (!arguments.has("--dry-run") || arguments.has("--pilot")) && !arguments.has("--explain");
}

}  // namespace

std::vector<Parameter> with_exec_options(std::vector<Parameter> own) {
  own.insert(
      own.end(),
      {option("--model", "MODEL",
              "PROVIDER/NAME, such as openai/gpt-6-luna; with --backend, that server's name for it"),
       option("--product", "PRODUCT=MODEL", "The model of one product", Parameter::Count::any),
       option("--backend", "URL",
              "A model server or provider, or `simulated`; its key is OTIUM_BACKEND_API_KEY"),
       option("--kind", "KIND", "What it is, such as vllm or anthropic (default: it is recognised)"),
       option("--price", "IN,OUT", "Dollars a million tokens; cached input and cache writes may follow"),
       flag("--batch-api", "Use the provider's Batch API: half the price, and up to a day's wait"),
       flag("--flex", "Use the flex tier of OpenAI or Gemini: half the price, and slower calls"),
       option("--reasoning-effort", "LEVEL",
              "For every product: none, minimal, low, medium, high, xhigh or max"),
       option("--config", "FILE", "Take pools, products and prices from this configuration"),
       option("--assets", "FILE", "The assets that the workflow reads"),
       option("--tool", "NAME=URL", "The address of a tool endpoint", Parameter::Count::any),
       option("--max-in-flight", "N", "The most calls at once, for each server"),
       option("--on-model-change", "ACTION",
              "When responses name another model: keep the stored answers, or redo them"),
       option("--state", "DIR", "Where progress is kept (default: .otium/NAME)")});
  return own;
}

bool selects_backend(const Arguments& arguments) {
  return std::ranges::any_of(std::array{"--model", "--product", "--backend", "--config"},
                             [&](const char* name) { return arguments.has(name); });
}

Result<config::Config> config_for(const Arguments& arguments) {
  const bool calls_nothing = !makes_calls(arguments);
  if (arguments.has("--kind") && !arguments.has("--backend")) return wrong_call("--kind needs --backend");
  if (arguments.has("--backend") && arguments.text("--backend").empty())
    return wrong_call("--backend needs a value");
  if (!selects_backend(arguments) && !calls_nothing) {
    return wrong_call(
        "name a model with --model PROVIDER/NAME, or a model server with --backend URL or --config FILE; "
        "--backend simulated rehearses without one");
  }
  config::Config config{.egress_allow = {"127.0.0.0/8", "::1"}};
  if (arguments.has("--config"))
    config = TRY(config::load(arguments.text("--config"), /*with_secrets=*/!calls_nothing));
  const Result<> selected =
      config::use_backend(config, {.url = arguments.text("--backend"),
                                   .model = arguments.text("--model"),
                                   .products = arguments.all("--product"),
                                   .kind = arguments.text("--kind"),
                                   .price = arguments.text("--price"),
                                   .reasoning_effort = arguments.text("--reasoning-effort"),
                                   .batch_api = arguments.has("--batch-api"),
                                   .flex = arguments.has("--flex"),
                                   .may_ask_server = !calls_nothing});
  if (!selected && selected.error().code == "unknown_provider") return wrong_call(selected.error().message);
  TRY(selected);
  if (const auto most = TRY(arguments.positive_number("--max-in-flight"))) {
    for (config::Pool& pool : config.pools) {
      pool.max_in_flight = static_cast<int>(std::min<std::int64_t>(*most, config::most_in_flight));
      pool.states_max_in_flight = true;
    }
  }
  config.catalog.tool_call_price = {};
  return config;
}

Result<> check_models(const Arguments& arguments, const config::Config& config, const plan::Plan& plan,
                      const plan::Window& window) {
  for (const std::string& mapping : arguments.all("--product")) {
    const std::string product = mapping.substr(0, mapping.find('='));
    if (!plan.may_call(product)) warn(fmt::format("--product {}: no step of {} uses it", product, plan.name));
  }
  if (!makes_calls(arguments)) return {};
  for (const plan::Product& product : config.catalog.products) {
    if (plan.may_call(product.name)) TRY(config::require_backend(config, product));
  }
  const plan::PriceList prices = config.catalog.prices(window.name);
  const plan::Price* unpriced = prices.find_unpriced(plan.steps);
  if (unpriced && arguments.has("--max-cost"))
    return service::make_unpriced_model_error(*unpriced, "--max-cost");
  return {};
}

Result<expr::Assets> assets_for(const Arguments& arguments, const plan::Plan& plan) {
  if (plan.assets.empty()) return expr::Assets();
  if (!arguments.has("--assets"))
    return wrong_call(fmt::format("{} reads assets; name their file with --assets", plan.name));
  return read_assets(arguments.text("--assets"));
}

Result<ToolUrls> tool_urls_for(const Arguments& arguments, const plan::Plan& plan) {
  ToolUrls urls;
  for (const std::string& tool : arguments.all("--tool")) {
    const std::size_t mark = tool.find('=');
    if (mark == std::string::npos) return wrong_call(fmt::format("--tool takes NAME=URL, not \"{}\"", tool));
    urls[tool.substr(0, mark)] = tool.substr(mark + 1);
  }
  for (const plan::Step& step : plan.steps) {
    if (step.kind == plan::StepKind::external) {
      return fail(
          Fault::invalid, "needs_server",
          fmt::format("the step {} waits for an answer from outside, which only a server can take; use "
                      "`otiumd serve` and `otiumctl batch submit`",
                      step.key));
    }
    if (step.kind == plan::StepKind::tool && !urls.contains(step.tool_endpoint)) {
      return wrong_call(fmt::format("the step {} calls a tool; give its address with --tool {}=URL", step.key,
                                    step.tool_endpoint));
    }
  }
  return urls;
}

}  // namespace otium::cli
