#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/crypto.h"
#include "base/result.h"

namespace otium::service {

struct Secrets {
  Key master;
  std::string admin_key;
};

// From OTIUM_MASTER_KEY and OTIUM_ADMIN_KEY, for a store that has no folder.
Result<Secrets> secrets_from_environment();

// The folder of a SQLite store: otium.db, master.key and admin.key.
class DataFolder {
 public:
  explicit DataFolder(std::string path) : path_(std::move(path)) {}
  DataFolder(const DataFolder&) = delete;
  DataFolder& operator=(const DataFolder&) = delete;
  ~DataFolder();

  // Makes the folder if need be, and keeps other processes from claiming it until this object goes.
  Result<> claim();

  // Keeps the store and its keys out of a git repository that contains the directory.
  Result<> write_gitignore() const;

  std::string database_path() const { return path_ + "/otium.db"; }
  bool has_database() const;

  // Each secret comes from the environment, or else from its file. A missing one is made and written.
  Result<Secrets> secrets() const;

  // A backup begins with an empty draft of its database, and ends by giving the draft its name. So whatever
  // stops it in between leaves a folder that can be told from a new one.
  bool is_unfinished_backup() const;
  Result<> refuse_unfinished_backup() const;
  Result<> begin_backup() const;  // also removes what an unfinished one left
  Result<> copy_secrets_to(const DataFolder& other) const;
  // `write` fills the empty file at the path that it is given.
  Result<> finish_backup(const std::function<Result<>(const std::string&)>& write) const;

 private:
  std::string draft_path() const { return database_path() + ".new"; }
  Result<Key> master_key() const;
  Result<std::string> admin_key() const;
  Result<> write_secret(std::string_view name, std::string_view secret) const;

  std::string path_;
  int descriptor_ = -1;  // while it is claimed
};

}  // namespace otium::service
