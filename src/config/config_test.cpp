#include "config/config.h"

#include <cstdlib>

#include <gmock/gmock.h>

#include "base/files.h"
#include "config/backend_flags.h"

namespace otium::config {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Config parsed(std::string_view source) {
  Result<Config> config = parse(source, "etc/otium.yaml");
  if (!config) throw std::runtime_error(config.error().message);
  return *config;
}

std::string refusal(std::string_view source) {
  const Result<Config> config = parse(source, "otium.yaml");
  return config ? "" : config.error().message;
}

TEST(Config, HasADefaultForEveryKey) {
  const Config config = parsed("# nothing\n");
  EXPECT_EQ(config.listen, "127.0.0.1:8420");
  EXPECT_EQ(config.retention, 30 * 24h);
  EXPECT_TRUE(config.catalog.has_example_prices);
  EXPECT_EQ(config.catalog.prices("7d").at("otium-large").output,
            plan::example_catalog().prices("7d").at("otium-large").output);
  EXPECT_TRUE(config.find_pool("default")->urls.empty());
}

TEST(Config, ReadsEveryKey) {
  setenv("OTIUM_TEST_KEY", "sk-1\n", 1);
  setenv("OTIUM_TEST_DATABASE", "postgresql:///otium", 1);
  const Config config = parsed(R"(
listen: "[::1]:0"
data_dir: data
database_env: OTIUM_TEST_DATABASE
retention: 2d
windows: { 3d: { tier: remnant }, 1h: }
egress: { allow: [127.0.0.1, fd00::/8] }
tls: { certificate_file: /tls/a.crt, key_file: a.key }
pools:
  spot:
    url: [http://127.0.0.1:1/v1/, http://127.0.0.1:2/v1/chat/completions]
    kind: llama.cpp
    api_key_env: OTIUM_TEST_KEY
    max_in_flight: 8
    timeout: 1m
    capacity:
      start: [./up, -n, 08, null]
      stop: [down]
      startup: 5m
      gather: 0
      price: { file: price.txt, max: 0.60 }
  cluster:
    url: http://127.0.0.1:3
    capacity: { driver: kubernetes, kubernetes: { deployment: vllm, namespace: ai, replicas: 2 } }
products:
  quick:
    pool: spot
    model: m
    prices: { 1h: { input: 0.1, output: 1 }, 3d: { input: 0, output: 0.5 } }
    overflow: { pool: cluster }
    output_tokens_per_second: 75
  gratis: { pool: cluster }
)");
  EXPECT_EQ(config.data_dir, "etc/data");
  EXPECT_EQ(config.database, "postgresql:///otium");
  EXPECT_EQ(config.tls->certificate_file + " " + config.tls->key_file, "/tls/a.crt etc/a.key");
  EXPECT_EQ(config.catalog.default_window().name, "1h");

  const Pool& spot = *config.find_pool("spot");
  EXPECT_THAT(spot.urls, ElementsAre("http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"));
  EXPECT_EQ(spot.dialect, &backend::llama_cpp_dialect());
  EXPECT_EQ(spot.api_key, "sk-1");
  EXPECT_THAT(spot.capacity->start, ElementsAre("etc/./up", "-n", "08", "null"));
  EXPECT_THAT(spot.capacity->stop, ElementsAre("down"));
  EXPECT_EQ(spot.capacity->price->max, Money{600'000'000});
  EXPECT_EQ(config.find_pool("cluster")->capacity->driver, DriverKind::kubernetes);
  EXPECT_EQ(config.find_pool("cluster")->capacity->kubernetes.namespace_name, "ai");

  const plan::Product& quick = *config.catalog.find_product("quick");
  EXPECT_EQ(quick.startup, 5min);
  EXPECT_EQ(quick.overflow->model, "m");
  EXPECT_EQ(quick.prices.at("3d").output, Money{500'000'000});
  EXPECT_EQ(quick.output_tokens_per_second, 75);
  EXPECT_EQ(config.catalog.find_product("gratis")->home.model, "gratis");
  EXPECT_FALSE(config.catalog.has_example_prices);
}

TEST(Config, SellsTheExampleProductsOnTheOperatorsPoolAndWindows) {
  const Config config = parsed("pools: { gpu: { kind: simulated } }\nwindows: { 2s: { tier: rush } }");
  EXPECT_EQ(config.catalog.products[0].home.pool, "gpu");
  EXPECT_EQ(config.catalog.prices("2s").size(), 3);
}

TEST(Config, ShowsEveryFindingInOrderWithACaret) {
  EXPECT_EQ(
      refusal("retention: 30\nlisen: x\n"),
      "otium.yaml:1:12: error[bad_value]: `retention` must be a duration of at least 1ms with its unit, "
      "such as 90s, 10m, 12h or 30d\n"
      " 1 | retention: 30\n"
      "   |            ^\n"
      "otium.yaml:2:1: error[unknown_key]: `lisen` is not known here; did you mean `listen`?\n"
      " 2 | lisen: x\n"
      "   | ^");
}

TEST(Config, GivesOneFindingForOneMistake) {
  const std::string pool = "pools:\n  p:\n    url: http://127.0.0.1:1\n    ";
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"[a]", "the file must be a mapping"},
      {"listen: 8420", "HOST:PORT"},
      {"database: otium.db", "postgresql://"},
      {"data_dir: ~/otium", "not expanded"},
      {"egress: { allow: [localhost] }", "an IP address"},
      {"windows: { day: {} }", "named by its length"},
      {"windows: { 24h: {}, 1d: {} }", "as long as"},
      {"tls: { key_file: k }", "needs `certificate_file`"},
      {"pools: { p: }", "needs `url`"},
      {"pools: { p: { urls: x } }", "did you mean `url`"},
      {"pools: { p: { url: 'localhost:8000' } }", "a URL such as"},
      {pool + "kind: llamacpp", "did you mean `llama.cpp`"},
      {pool + "max_in_flight: 0", "from 1 to"},
      {pool + "api_key_env: OTIUM_TEST_UNSET", "OTIUM_TEST_UNSET is not set"},
      {pool + "capacity: { start: [up] }", "needs `stop`"},
      {pool + "capacity: { driver: proces, start: [up] }", "did you mean `process`"},
      {pool + "capacity: { driver: process, start: serve -m x }", "no shell"},
      {pool + "capacity: { driver: process, start: [a], stop: [b] }", "means nothing"},
      {pool + "capacity: { start: [a], stop: [b], price: { max: 1 } }", "exactly one of"},
      {"products: { a: { pool: defualt } }", "did you mean `default`"},
      {"products: { a: { overflow: { pool: default } } }", "another pool"},
      {"products: { a: { request: { set: { model: x } } } }", "cannot be set or dropped"},
      {"products: { a: { request: { set: { seed: 1 }, drop: seed } } }", "both set and dropped"},
      {"products: { a: { prices: { input: 1, output: 1, batch_factor: 50 } } }", "at most 1"},
      {pool + "ca_file: no/such.pem", "no/such.pem"},
      {"products: { a: { prices: { 24h: { input: 1, output: 1 } } } }", "no price for the window `7d`"},
      {"windows: { 1h: }\nproducts: { a: { prices: { 1h: { input: $1, output: 1 } } } }", "plain number"},
      {"windows: { 1h: }\nproducts: { a: { prices: { 2h: { input: 1, output: 1 } } } }", "unknown_window"},
  };
  for (const auto& [source, cause] : mistakes) {
    const std::string message = refusal(source);
    EXPECT_THAT(message, HasSubstr(cause)) << source;
    EXPECT_EQ(message.find("error["), message.rfind("error[")) << message;
  }
}

TEST(Config, ReadsAHostedProduct) {
  const Config config = parsed(R"(
pools: { default: { url: "https://r.openai.azure.com/?api-version=1" }, other: { url: "https://api.anthropic.com/v1/messages" } }
products:
  a:
    prices: { input: 4, cached_input: 1, output: 16, batch_factor: 0.25 }
    limits: { tokens_per_minute: 9 }
    overflow: { pool: other, prices: { input: 1, cache_write: 2, output: 3 } })");
  EXPECT_THAT(config.pools[0].urls, ElementsAre("https://r.openai.azure.com?api-version=1"));
  EXPECT_THAT(config.pools[1].urls, ElementsAre("https://api.anthropic.com/v1"));
  EXPECT_EQ(config.pools[0].dialect, &backend::azure_dialect());
  EXPECT_EQ(config.catalog.products[0].home.limits.tokens_per_minute, 9);
  const plan::Price price = config.catalog.prices("7d").at("a");
  EXPECT_EQ(price.batch_factor, 0.25);
  EXPECT_EQ(price.of(1, 10, 100, 1000), Money{4'264'000});
  EXPECT_EQ(price.overflow->of(1, 10, 100, 1000),
            Money{2'131'000});  // hosted, so cached input costs as `input`
}

TEST(Config, KeepsSecretsOutOfItsReport) {
  EXPECT_THAT(refusal("database: mysql://me:hunter2@db\npools: { p: { kind: simulated,\n api_key: hunter2,\n"
                      " api_key_env: sk-hunter2 } }"),
              AllOf(HasSubstr(":3:2:"), HasSubstr(":4:15:"), Not(HasSubstr("hunter2"))));
  EXPECT_TRUE(parse("pools: { p: { kind: simulated, api_key_env: OTIUM_TEST_UNSET } }", "a.yaml", false));
}

TEST(Config, NamesAFileThatCannotBeRead) {
  EXPECT_THAT(load("no/such.yaml").error().message,
              AllOf(HasSubstr("no/such.yaml"), HasSubstr("No such file")));
}

TEST(Config, PutsEveryProductOnOneBackend) {
  setenv("OTIUM_BACKEND_API_KEY", "sk-2", 1);
  Config config;
  ASSERT_TRUE(use_backend(config, {.url = "http://127.0.0.1:1/", .model = "tiny"}));
  EXPECT_THAT(config.pools[0].urls, ElementsAre("http://127.0.0.1:1"));
  EXPECT_EQ(config.pools[0].api_key, "sk-2");
  EXPECT_EQ(config.catalog.products[2].home.model, "tiny");
  ASSERT_TRUE(use_backend(config, {.url = "simulated"}));
  EXPECT_EQ(config.pools[0].dialect, &backend::simulated_dialect());
  EXPECT_EQ(config.catalog.products[2].home.model, "tiny");
  EXPECT_EQ(use_backend(config, {.url = "localhost:8000"}).error().code, "invalid_backend");
  EXPECT_EQ(use_backend(config, {.url = "http://127.0.0.1:1", .kind = "claude"}).error().code,
            "invalid_backend");
  for (const auto* price : {"1", "1,", "1,-2", "$1,$2", "1,2,3,4,5"})
    EXPECT_EQ(use_backend(config, {.price = price}).error().code, "invalid_price") << price;
}

TEST(Config, AcceptsEveryExampleInItsManual) {
  std::string page;
  for (const char* path :
       {"docs/configuration.md", "docs/backends.md", "docs/capacity.md", "docs/hosted-providers.md"}) {
    page += read_whole_file(path).value();
  }
  int examples = 0;
  for (auto start = page.find("```yaml\n"); start != std::string::npos;
       start = page.find("```yaml\n", start)) {
    start += 8;
    const auto config = parse(page.substr(start, page.find("```", start) - start), "example", false);
    EXPECT_EQ(config ? "" : config.error().message, "");
    ++examples;
  }
  EXPECT_GT(examples, 1);
}

}  // namespace
}  // namespace otium::config
