#include "config/model_selection.h"

#include <cstdlib>

#include <gmock/gmock.h>

namespace otium::config {
namespace {

using plan::PriceOrigin;
using testing::ElementsAre;
using testing::HasSubstr;

// Nothing here sets `may_ask_server`, so no URL is called.
class ModelSelection : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* name : {"OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL",
                             "GROQ_BASE_URL", "OLLAMA_HOST", "GOOGLE_API_KEY", "OTIUM_BACKEND_API_KEY"})
      unsetenv(name);
    setenv("OPENAI_API_KEY", "openai-key", 1);
  }

  void configure(std::string_view source, const BackendFlags& flags = {}) {
    Result<Config> parsed = parse(source, "otium.yaml");
    if (!parsed) throw std::runtime_error(parsed.error().message);
    config = *std::move(parsed);
    if (const Result<> used = use_backend(config, flags); !used)
      throw std::runtime_error(used.error().message);
  }

  const plan::Product& get_product(std::string_view name = "otium-small") const {
    return *config.catalog.find_product(name);
  }
  const Pool& get_pool(std::string_view product = "otium-small") const {
    return *config.find_pool(get_product(product).home.pool);
  }
  const plan::Price& get_price(std::string_view product = "otium-small") const {
    return get_product(product).prices.at("24h");
  }

  Config config;
};

TEST_F(ModelSelection, SelectsEachProvidersUrlKindKeyAndPrice) {
  struct Case {
    std::string model, key_variable, url, kind;
  };
  for (const auto& [model, key_variable, url, kind] : std::initializer_list<Case>{
           {"openai/gpt-6-luna", "OPENAI_API_KEY", "https://api.openai.com/v1", "openai"},
           {"anthropic/claude-haiku-5-5", "ANTHROPIC_API_KEY", "https://api.anthropic.com/v1", "anthropic"},
           {"gemini/gemini-3.5-flash-lite", "GEMINI_API_KEY",
            "https://generativelanguage.googleapis.com/v1beta/openai", "gemini"},
           {"groq/openai/gpt-oss-20b", "GROQ_API_KEY", "https://api.groq.com/openai/v1", "groq"},
           {"mistral/mistral-small-latest", "MISTRAL_API_KEY", "https://api.mistral.ai/v1", "generic"},
           {"deepseek/deepseek-flash", "DEEPSEEK_API_KEY", "https://api.deepseek.com/v1", "generic"},
           {"openrouter/anthropic/claude-haiku-5.5", "OPENROUTER_API_KEY", "https://openrouter.ai/api/v1",
            "generic"},
           {"ollama/qwen3:4b", "OLLAMA_API_KEY", "http://127.0.0.1:11434/v1", "ollama"}}) {
    SCOPED_TRACE(model);
    setenv(key_variable.c_str(), model.c_str(), 1);
    configure("", {.model = model});
    EXPECT_EQ(config.pools.size(), 1);
    EXPECT_THAT(get_pool().urls, ElementsAre(url));
    EXPECT_EQ(get_pool().dialect->name(), kind);
    EXPECT_EQ(get_pool().api_key, model);
    EXPECT_EQ(get_product().home.model, model.substr(model.find('/') + 1));
    EXPECT_EQ(get_price().origin, kind == "ollama" ? PriceOrigin::example : PriceOrigin::table);
    EXPECT_EQ(config.catalog.has_example_prices, kind == "ollama");
  }
}

TEST_F(ModelSelection, ReadsOllamaHostAsItsSdkDoes) {
  for (const auto& [host, url] : {std::pair{"gpu", "http://gpu:11434/v1"},
                                  {":9", "http://127.0.0.1:9/v1"},
                                  {"[::1]", "http://[::1]:11434/v1"},
                                  {"gpu:9/path/", "http://gpu:9/path/v1"},
                                  {"https://gpu", "https://gpu/v1"}}) {
    setenv("OLLAMA_HOST", host, 1);
    configure("", {.model = "ollama/qwen3"});
    EXPECT_THAT(get_pool().urls, ElementsAre(url));
  }
}

TEST_F(ModelSelection, PassesAPrefixedNameUnchangedToAStatedUrl) {
  constexpr std::string_view local = "pools: { gpu: { url: 'http://127.0.0.1:1' } }\n";
  configure(std::string(local) + "products: { otium-small: { model: openai/gpt-oss-20b } }");
  EXPECT_EQ(get_product().home.model, "openai/gpt-oss-20b");
  EXPECT_EQ(get_pool().name, "gpu");
  EXPECT_TRUE(get_product().prices.empty());

  configure("", {.url = "http://127.0.0.1:1", .model = "openai/gpt-oss-20b"});
  EXPECT_EQ(get_product().home.model, "openai/gpt-oss-20b");
  EXPECT_EQ(get_pool().api_key, "");
}

TEST_F(ModelSelection, MixesAnOwnServerWithProviders) {
  configure(R"(
pools: { default: { url: "http://127.0.0.1:1" }, anthropic: { batch_api: { on_error: direct } } }
products:
  otium-small: { model: Qwen/Qwen3-4B, overflow: { model: openai/gpt-6-luna } }
  otium-large: { model: anthropic/claude-haiku-5-5 })");
  EXPECT_EQ(get_pool("otium-large").batch_api->on_error, BatchApi::OnError::direct);
  EXPECT_EQ(get_price("otium-large").output, Money{500'000'000});
  EXPECT_EQ(config.find_pool(get_product().overflow->pool)->api_key, "openai-key");
  EXPECT_EQ(get_price().input, Money());
  EXPECT_EQ(get_price().overflow->hosted_model, "gpt-6-luna");
}

constexpr std::string_view priced_product = R"(
pools: { a: { url: "http://127.0.0.1:1/v1", kind: openai, api_key_env: OPENAI_API_KEY, timeout: 5s } }
products: { otium-small: { model: mine, prices: { input: 7, output: 9 }, request: { set: { user: me } } } })";

TEST_F(ModelSelection, KeepsTheRequestAndFollowsTheNewModelsPrices) {
  for (const BackendFlags& flags : {BackendFlags{.model = "gpt-6.1-terra"},
                                    {.model = "openai/gpt-6.1-terra"},
                                    {.products = {"otium-small=gpt-6.1-terra"}},
                                    {.url = "http://127.0.0.1:2", .model = "gpt-6.1-terra"}}) {
    configure(priced_product, flags);
    EXPECT_EQ(get_product().home.request.set.size(), 1);
    EXPECT_EQ(get_price().output, Money{5'000'000'000});
  }
  configure(priced_product, {.model = "unlisted"});
  EXPECT_EQ(get_price().origin, PriceOrigin::unpriced);
  configure(priced_product, {.url = "http://127.0.0.1:2", .model = "qwen", .kind = "vllm"});
  EXPECT_EQ(get_price().origin, PriceOrigin::example);
}

TEST_F(ModelSelection, SendsAConfiguredKeyOnlyToItsOrigin) {
  configure(priced_product, {.url = "http://127.0.0.1:2/v1"});
  EXPECT_EQ(get_pool().api_key, "");
  EXPECT_EQ(get_pool().timeout, 5s);
  EXPECT_EQ(get_product().home.model, "mine");
  EXPECT_EQ(get_price().output, Money{9'000'000'000});
  configure(priced_product, {.url = "http://127.0.0.1:1/v2"});
  EXPECT_EQ(get_pool().api_key, "openai-key");
  configure("products: { otium-small: { model: openai/gpt-6-luna } }", {.url = "http://127.0.0.1:2"});
  EXPECT_EQ(get_pool().api_key, "");
}

TEST_F(ModelSelection, CompletesAStatedPrice) {
  configure("", {.model = "openai/gpt-6-luna", .price = "2,10"});
  EXPECT_EQ(get_price().cached_input, Money{10'000'000});
  EXPECT_EQ(get_price().cache_write, Money{2'500'000'000});
  configure("", {.model = "openai/unlisted", .price = "2,10"});
  EXPECT_EQ(get_price().cached_input, Money{2'000'000'000});
  configure("", {.model = "openai/gpt-6-luna", .price = "2,10,0"});
  EXPECT_EQ(get_price().cached_input, Money());
  configure("", {.model = "ollama/qwen3", .price = "2,10"});
  EXPECT_EQ(get_price().cached_input, Money());
}

TEST_F(ModelSelection, RejectsInvalidFlags) {
  const auto get_error = [](const BackendFlags& flags) {
    Config defaults;
    const Result<> used = use_backend(defaults, flags);
    return used ? "" : used.error().message;
  };
  EXPECT_THAT(get_error({.model = "opnai/x"}), HasSubstr("unknown provider \"opnai\""));
  EXPECT_THAT(get_error({.model = "gpt-6-luna"}), HasSubstr("PROVIDER/NAME"));
  EXPECT_THAT(get_error({.products = {"otium-small"}}), HasSubstr("PRODUCT=MODEL"));
  EXPECT_THAT(get_error({.model = "anthropic/x", .flex = true}), HasSubstr("openai and gemini"));
  EXPECT_THAT(get_error({.reasoning_effort = "lots"}), HasSubstr("none, minimal"));
  EXPECT_THAT(parse("pools: { groq: { flex: true } }", "a.yaml").error().message, HasSubstr("`flex` works"));
}

}  // namespace
}  // namespace otium::config
