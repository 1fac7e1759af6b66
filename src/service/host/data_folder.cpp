#include "service/host/data_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <system_error>
#include <tuple>

#include <fmt/format.h>

#include "base/files.h"
#include "base/text.h"
#include "service/admin/api_keys.h"

namespace otium::service {
namespace {

constexpr std::string_view master_key_file = "master.key";
constexpr std::string_view admin_key_file = "admin.key";
// Temporary files and SQLite's logs have these names with a suffix.
constexpr auto store_file_prefixes =
    std::to_array<std::string_view>({"otium.db", master_key_file, admin_key_file});

Failure folder_failure(std::string_view action, std::string_view path, int cause = errno) {
  return fail(Fault::unavailable, "data_dir_unusable",
              fmt::format("cannot {} {}: {}", action, path, std::generic_category().message(cause)));
}

std::optional<std::string> secret_variable(const char* name) {
  const char* value = secure_getenv(name);
  if (value == nullptr || trim(value).empty()) return std::nullopt;
  return std::string(trim(value));
}

// Nullopt when there is no such file.
Result<std::optional<std::string>> read_secret(std::string_view folder, std::string_view name) {
  const std::string path = fmt::format("{}/{}", folder, name);
  if (access(path.c_str(), F_OK) != 0) return std::nullopt;
  const std::string content = TRY(read_whole_file(path));
  if (trim(content).empty()) return fail(Fault::invalid, "data_dir_unusable", path + " is empty");
  return std::string(trim(content));
}

Result<Key> parse_master_key(std::string_view text, std::string_view source) {
  if (const auto key = Key::from_bytes(from_base64(text).value_or(""))) return *key;
  return fail(
      Fault::invalid, "invalid_master_key",
      fmt::format("{} must hold 32 bytes in base64, as `openssl rand -base64 32` prints them", source));
}

}  // namespace

Result<Secrets> secrets_from_environment() {
  const auto master = secret_variable("OTIUM_MASTER_KEY");
  const auto admin = secret_variable("OTIUM_ADMIN_KEY");
  if (!master || !admin) {
    return fail(Fault::invalid, "missing_secret",
                fmt::format("{} is not set. With PostgreSQL, every replica needs the same OTIUM_MASTER_KEY "
                            "(32 bytes in base64) and OTIUM_ADMIN_KEY",
                            master ? "OTIUM_ADMIN_KEY" : "OTIUM_MASTER_KEY"));
  }
  const Key key = TRY(parse_master_key(*master, "OTIUM_MASTER_KEY"));
  return Secrets{key, *admin};
}

DataFolder::~DataFolder() {
  if (descriptor_ >= 0) close(descriptor_);
}

Result<> DataFolder::claim() {
  std::error_code problem;
  if (std::filesystem::create_directories(path_, problem)) chmod(path_.c_str(), S_IRWXU);
  if (problem) return folder_failure("make the folder", path_, problem.value());
  descriptor_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor_ < 0) return folder_failure("open the folder", path_);
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return {};
  if (errno != EWOULDBLOCK) return folder_failure("lock the folder", path_);
  return fail(
      Fault::conflict, "data_dir_in_use",
      fmt::format("{} is already in use by another process. A SQLite store has one server; for several, "
                  "set `database` to PostgreSQL",
                  path_));
}

// A directory that also has the user's files, such as a repository's root, ignores only the store's files.
Result<> DataFolder::write_gitignore() const {
  const std::string path = path_ + "/.gitignore";
  const std::string existing = read_whole_file(path).value_or("");
  const std::string store_patterns = fmt::format("/{}*\n", fmt::join(store_file_prefixes, "*\n/"));
  if (trim(existing) == "*" || existing.contains(store_patterns)) return {};

  const auto is_store_file = [](const std::filesystem::directory_entry& entry) {
    const std::string name = entry.path().filename();
    return std::ranges::any_of(store_file_prefixes,
                               [&](std::string_view prefix) { return name.starts_with(prefix); });
  };
  std::error_code error;
  const bool has_only_store_files =
      std::ranges::all_of(std::filesystem::directory_iterator(path_, error), is_store_file);
  std::ofstream file(path, std::ios::app);
  if (!existing.empty() && !existing.ends_with('\n')) file << '\n';
  file << (has_only_store_files ? "*\n" : store_patterns) << std::flush;
  if (!file) return folder_failure("write", path);
  return {};
}

bool DataFolder::has_database() const { return access(database_path().c_str(), F_OK) == 0; }

Result<Secrets> DataFolder::secrets() const {
  const Key master = TRY(master_key());
  const std::string admin = TRY(admin_key());
  return Secrets{master, admin};
}

Result<Key> DataFolder::master_key() const {
  if (const auto given = secret_variable("OTIUM_MASTER_KEY"))
    return parse_master_key(*given, "OTIUM_MASTER_KEY");
  if (const auto stored = TRY(read_secret(path_, master_key_file)))
    return parse_master_key(*stored, master_key_file);
  if (has_database()) {
    return fail(Fault::invalid, "missing_secret",
                fmt::format("{} holds a store but not its {}. Put the file back, or set OTIUM_MASTER_KEY",
                            path_, master_key_file));
  }
  const Key key = Key::generate();
  TRY(write_secret(master_key_file, to_base64(key.bytes())));
  return key;
}

Result<std::string> DataFolder::admin_key() const {
  if (const auto given = secret_variable("OTIUM_ADMIN_KEY")) return *given;
  if (const auto stored = TRY(read_secret(path_, admin_key_file))) return *stored;
  std::string key = generate_api_key();
  TRY(write_secret(admin_key_file, key));
  return key;
}

bool DataFolder::is_unfinished_backup() const {
  return !has_database() && access(draft_path().c_str(), F_OK) == 0;
}

Result<> DataFolder::refuse_unfinished_backup() const {
  if (!is_unfinished_backup()) return {};
  return fail(Fault::invalid, "unfinished_backup",
              fmt::format("{} is a backup that was not finished, and cannot be restored. Use another backup, "
                          "or run `otiumd backup` again",
                          path_));
}

Result<> DataFolder::begin_backup() const {
  const int draft = open(draft_path().c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (draft < 0 || close(draft) != 0 || fsync(descriptor_) != 0) return folder_failure("write", draft_path());
  unlink((draft_path() + "-journal").c_str());
  for (const std::string_view name : {master_key_file, admin_key_file}) {
    for (const std::string_view suffix : {"", ".new"})
      unlink(fmt::format("{}/{}{}", path_, name, suffix).c_str());
  }
  return write_gitignore();
}

Result<> DataFolder::finish_backup(const std::function<Result<>(const std::string&)>& write) const {
  if (Result<> written = write(draft_path()); !written) {
    std::ignore = begin_backup();  // gives the space back, and leaves the folder marked
    return written;
  }
  const int draft = open(draft_path().c_str(), O_RDONLY | O_CLOEXEC);
  if (draft < 0) return folder_failure("write", database_path());
  const bool stored = fsync(draft) == 0 && rename(draft_path().c_str(), database_path().c_str()) == 0 &&
                      fsync(descriptor_) == 0;
  const int cause = errno;
  close(draft);
  if (!stored) return folder_failure("write", database_path(), cause);
  return {};
}

Result<> DataFolder::copy_secrets_to(const DataFolder& other) const {
  for (const std::string_view name : {master_key_file, admin_key_file}) {
    if (const auto secret = TRY(read_secret(path_, name))) TRY(other.write_secret(name, *secret));
  }
  return {};
}

// The file appears whole or not at all, and is on disk before anything is encrypted with the secret.
Result<> DataFolder::write_secret(std::string_view name, std::string_view secret) const {
  const std::string path = fmt::format("{}/{}", path_, name);
  const std::string draft = path + ".new";
  const std::string line = fmt::format("{}\n", secret);
  const int file = open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return folder_failure("write", path);
  const bool stored = write(file, line.data(), line.size()) == std::ssize(line) && fsync(file) == 0 &&
                      rename(draft.c_str(), path.c_str()) == 0 && fsync(descriptor_) == 0;
  const int cause = errno;
  close(file);
  if (!stored) return folder_failure("write", path, cause);
  return {};
}

}  // namespace otium::service
