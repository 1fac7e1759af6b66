#pragma once

#include <cstdint>
#include <string>

namespace otium::store {

// Divides the disk of a SQLite store so that the store can always be emptied.
//
// Even a deletion needs room: it is appended to the write-ahead log, and the log can be reused only once its
// pages have been copied into the database file. A store that grew to the last byte could do neither. So the
// file stops growing while the log still has room. In case another program fills the disk, a reserve is also
// held, as a file without a name, and is released when it is needed.
//
// For one thread at a time.
class DiskBudget {
 public:
  explicit DiskBudget(std::string database_path);
  DiskBudget(const DiskBudget&) = delete;
  DiskBudget& operator=(const DiskBudget&) = delete;
  ~DiskBudget() { release_reserve(); }

  // The measure of all the margins: a sixteenth of the disk, between 4 and 32 MiB. The log is to be copied
  // into the file whenever it reaches this size.
  std::int64_t unit() const { return unit_; }
  std::int64_t log_room() const { return 2 * unit_; }

  // The size to which the database file may grow just now. It may be less than the file's present size.
  std::int64_t file_limit() const;

  bool is_log_short_of_room() const { return room_for_log() < log_room(); }

  void take_reserve_if_there_is_room();
  void release_reserve();

 private:
  std::int64_t reserve_bytes() const { return 2 * unit_; }
  std::int64_t room_for_log() const;  // what the log has, and what is free

  std::string path_;
  std::string folder_;
  std::int64_t unit_;
  int reserve_ = -1;  // a descriptor, while the reserve is held
};

}  // namespace otium::store
