#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/dialects/table.h"
#include "base/money.h"
#include "base/result.h"
#include "base/time.h"
#include "config/timers.h"
#include "plan/catalog.h"

namespace otium::config {

// config/pools.cpp lists their names in this order.
enum class DriverKind : std::uint8_t { process, command, kubernetes };

// Where a pool's price in dollars an hour comes from: one of a file, a URL or a command.
struct PriceSource {
  std::string file;
  std::string url;
  std::vector<std::string> command;
  std::optional<Money> max;
  Duration poll = 1min;
};

struct Kubernetes {
  std::string deployment;
  std::string namespace_name = "default";
  int replicas = 1;
  std::string server;  // this and the two files default to the pod's service account
  std::string token_file;
  std::string ca_file;
};

struct Capacity {
  DriverKind driver = DriverKind::command;
  std::vector<std::string> start;
  std::vector<std::string> stop;
  Kubernetes kubernetes;
  Duration startup = 90s;
  Duration idle_stop = 2min;
  Duration gather{};
  std::optional<PriceSource> price;
};

// How a pool's calls are gathered into its provider's batches.
struct BatchApi {
  // What follows when the provider rejects a whole batch: the work is held, or sent at the full price.
  enum class OnError : std::uint8_t { hold, direct };

  OnError on_error = OnError::hold;
  Duration poll = 1min;
  Duration gather = 1min;
  std::int64_t max_requests = 50'000;
  std::int64_t max_bytes = 200'000'000;
  // The name that a model has in a batch, where that is another. Azure has separate deployments for batches.
  std::map<std::string, std::string> models;
};

inline constexpr int most_in_flight = 100'000;

struct Provider;

struct Pool {
  std::string name;
  const Provider* provider = nullptr;  // supplies its URL, kind and key; null if its URL is stated
  std::vector<std::string> urls;       // without a trailing slash; empty when none is configured
  const backend::Dialect* dialect = &backend::generic_dialect();  // its `kind`; never null
  bool states_kind = false;                                       // otherwise it is detected
  std::string api_key;
  std::string ca_file;
  int max_in_flight = 256;            // for each URL
  bool states_max_in_flight = false;  // otherwise its server's slots replace that, if it tells them
  backend::ServerLimits limits;       // as its first server has told them
  Duration timeout = 10min;
  bool flex = false;                  // Calls request `service_tier: flex`.
  std::optional<Capacity> capacity;   // absent: always on
  std::optional<BatchApi> batch_api;  // absent: every call is sent directly

  bool is_simulated() const { return dialect->is_simulated(); }
  bool supports_flex() const { return dialect->name() == "openai" || dialect->name() == "gemini"; }
  backend::Server server(std::size_t index) const { return {urls.at(index), api_key, timeout, ca_file}; }
};

// The pool named "default", or else the first.
const Pool& get_default_pool(const std::vector<Pool>& pools);

// Appends it, with a suffix to its name if another pool has that.
const Pool& add_pool(std::vector<Pool>& pools, Pool pool);

struct Tls {
  std::string certificate_file;
  std::string key_file;
};

struct Config {
  std::string listen = "127.0.0.1:8420";
  std::string data_dir = "./otium-data";
  std::string database;  // a PostgreSQL URL; empty for SQLite
  Duration retention = 30 * 24h;
  std::vector<std::string> egress_allow;  // addresses and CIDR ranges
  std::optional<Tls> tls;
  std::vector<Pool> pools = {Pool{.name = "default"}};
  plan::Catalog catalog = plan::example_catalog();
  Timers timers;
  // Set by `exec`: no call is sent while a run set has answers of two models for one requested name. A server
  // supersedes the previous model instead. See store/resolved_models.h.
  bool stops_on_model_change = false;

  const Pool* find_pool(std::string_view name) const;
};

// The error's message holds every finding, formatted for a terminal. Offline commands, which only want the
// catalog, pass `with_secrets` false so that an unset `api_key_env` is no mistake.
Result<Config> load(const std::string& path, bool with_secrets = true);
Result<Config> parse(std::string_view source, const std::string& path, bool with_secrets = true);

}  // namespace otium::config
