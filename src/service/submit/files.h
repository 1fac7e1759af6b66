#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "service/context.h"
#include "service/paging.h"
#include "store/tables/files.h"

namespace otium::service {

inline constexpr std::int64_t max_file_bytes = std::int64_t{2} << 30;

// Stores a file of any size in bounded memory. Nobody sees it before `finish`, and without `finish` nothing
// stays.
class FileWriter {
 public:
  FileWriter(const Context& context, Id account) : context_(context), account_(account) {}
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;
  ~FileWriter();

  Result<> write(std::string_view bytes);

  // Without a lifetime, a batch file is kept for the retention period and any other until it is deleted.
  Result<store::FileRecord> finish(std::string_view filename, std::string_view purpose,
                                   std::optional<Duration> lifetime = std::nullopt);

 private:
  Result<> store_pending(store::FileRecord* finished);  // the last chunk completes `finished`

  const Context& context_;
  Id account_;
  std::optional<Id> unfinished_;
  std::string pending_;
  std::int64_t chunks_ = 0;
  std::int64_t bytes_ = 0;
};

// Fails with `file_not_found` (Fault::not_found).
Result<store::FileRecord> find_file(const Context& context, Id account, Id file);

// An uploaded file's content: each call reads the next piece in a transaction of its own, and an empty piece
// is the end. It fails if the file is deleted meanwhile.
std::function<Result<std::string>()> read_file(const Context& context, const store::FileRecord& file);

Result<Listing<store::FileRecord>> list_files(const Context& context, Id account, const Page& page,
                                              std::optional<std::string_view> purpose, bool oldest_first);
Result<> delete_file(const Context& context, Id account, Id file);

// Frees a little of what deleted, expired and abandoned files hold. True when there may be more to free.
Result<bool> sweep_files(const Context& context);

}  // namespace otium::service
