#include "service/host/instance.h"

#include <optional>
#include <thread>
#include <tuple>
#include <utility>

#include "base/log.h"
#include "capacity/autoscaler.h"
#include "service/admin/accounts.h"
#include "service/host/cleanup.h"
#include "service/host/data_folder.h"
#include "service/host/retention.h"
#include "service/host/table_checker.h"
#include "service/host/webhook_sender.h"

namespace otium::service {

// Members stop in the reverse of this order: the engine drains while its pools are still up.
struct Instance::State {
  State(config::Config config, std::unique_ptr<DataFolder> folder, std::unique_ptr<store::Database> database,
        const Secrets& secrets)
      : config(std::move(config)),
        folder(std::move(folder)),
        database(std::move(database)),
        vault(secrets.master),
        admin_key(secrets.admin_key) {}

  const config::Config config;
  const std::unique_ptr<DataFolder> folder;  // claimed only with SQLite
  const std::unique_ptr<store::Database> database;
  store::Vault vault;
  const std::string admin_key;
  const Context context{config, *database, vault, system_now, [this] {
                          if (runner) runner->wake();
                        }};
  Id first_account = 0;

  std::optional<capacity::Autoscaler> autoscaler;
  std::optional<WebhookSender> webhook_sender;
  std::optional<engine::Runner> runner;
  std::jthread cleanup;
  std::jthread table_checker;
};

Result<std::unique_ptr<Instance>> Instance::open(config::Config config, store::DiskReserve reserve) {
  config.timers = TRY(config::override_timers_from_environment(config.timers));
  const bool embedded = config.database.empty();
  auto folder = std::make_unique<DataFolder>(config.data_dir);
  if (embedded) TRY(folder->claim());
  if (embedded) TRY(folder->refuse_unfinished_backup());
  // A store on a full disk must still open, so that space can be freed.
  if (const Result<> written = embedded ? folder->write_gitignore() : Result<>(); !written)
    log::warn("git may track the store's keys", {{"cause", written.error().message}});
  const Secrets secrets = TRY(embedded ? folder->secrets() : secrets_from_environment());
  auto database = TRY(embedded ? store::open_sqlite(folder->database_path(), reserve)
                               : store::open_postgres(config.database));

  auto state = std::make_unique<State>(std::move(config), std::move(folder), std::move(database), secrets);
  TRY(state->database->write([&](store::Sql& sql) { state->vault.claim(sql); }));
  state->first_account = TRY(ensure_first_account(state->context));
  // If this fails, they are removed when they time out.
  if (embedded) std::ignore = abandon_unfinished_submissions(state->context);
  return std::unique_ptr<Instance>(new Instance(std::move(state)));
}

Instance::Instance(std::unique_ptr<State> state) : state_(std::move(state)) {}

Instance::~Instance() = default;

void Instance::start() {
  State& state = *state_;
  state.autoscaler.emplace(state.config, *state.database, state.vault, state.context.now);
  state.runner.emplace(state.config, *state.database, state.vault, state.context.now);
  state.webhook_sender.emplace(state.context);
  state.cleanup = std::jthread([&state](const std::stop_token& stop) { run_cleanup(state.context, stop); });
  state.table_checker =
      std::jthread([&state](const std::stop_token& stop) { run_table_checks(state.context, stop); });
}

const Context& Instance::context() const { return state_->context; }

Id Instance::first_account() const { return state_->first_account; }

const std::string& Instance::admin_key() const { return state_->admin_key; }

Result<> Instance::health() const {
  TRY(get_account(state_->context, state_->first_account));
  return state_->runner ? state_->runner->health() : Result<>();
}

std::optional<engine::Misconfiguration> Instance::misconfiguration() const {
  return state_->runner ? state_->runner->misconfiguration() : std::nullopt;
}

engine::Statistics Instance::statistics() const {
  return state_->runner ? state_->runner->statistics() : engine::Statistics{};
}

}  // namespace otium::service
