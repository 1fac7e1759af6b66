#include "otiumd/copy_commands.h"

#include <filesystem>
#include <system_error>

#include <fmt/core.h>

#include "service/host/data_folder.h"
#include "store/sql/store_copy.h"

namespace otium::otiumd {
namespace {

Failure no_store_in(const std::string& folder) {
  return fail(Fault::not_found, "no_store",
              fmt::format("{} holds no store; name the server's folder with --data-dir", folder));
}

}  // namespace

Result<> back_up(const config::Config& config, const std::string& destination, bool with_keys) {
  if (!config.database.empty())
    return fail(Fault::invalid, "usage", "this store is in PostgreSQL; back it up with pg_dump");
  const service::DataFolder source(config.data_dir);
  if (!source.has_database()) return no_store_in(config.data_dir);

  service::DataFolder backup(destination);
  std::error_code absent;
  if (!std::filesystem::is_empty(destination, absent) && !absent && !backup.is_unfinished_backup()) {
    return fail(Fault::conflict, "destination_exists",
                fmt::format("{} is not empty; a backup goes into a new folder", destination));
  }
  TRY(backup.claim());
  TRY(backup.begin_backup());
  if (with_keys) TRY(source.copy_secrets_to(backup));
  if (Result<> written = backup.finish_backup(
          [&](const std::string& path) { return store::back_up_sqlite(source.database_path(), path); });
      !written) {
    if (written.error().code != "disk_full") return written;
    return fail(Fault::unavailable, "disk_full", fmt::format("{} has no room for the backup", destination));
  }
  fmt::print("Backed up {0} to {1}. To restore it: otiumd serve --data-dir {1}\n", config.data_dir,
             destination);
  return {};
}

Result<> copy(const config::Config& config, const std::string& url) {
  service::DataFolder source(config.data_dir);
  if (!source.has_database()) return no_store_in(config.data_dir);
  if (Result<> claimed = source.claim(); !claimed) {
    if (claimed.error().fault != Fault::conflict) return claimed;
    return fail(Fault::conflict, claimed.error().code,
                fmt::format("{} is in use; stop its server before you copy it", config.data_dir));
  }
  const auto sqlite = TRY(store::open_sqlite(source.database_path()));
  const auto postgres = TRY(store::open_postgres(url));
  const std::int64_t rows = TRY(store::copy_to_postgres(*sqlite, *postgres));
  fmt::print(
      "Copied {0} rows. Now set `database` to that URL, and OTIUM_MASTER_KEY and OTIUM_ADMIN_KEY to the "
      "contents of master.key and admin.key in {1}.\n",
      rows, config.data_dir);
  return {};
}

}  // namespace otium::otiumd
