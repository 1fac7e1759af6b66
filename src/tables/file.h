#pragma once

#include <cerrno>
#include <cstdio>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "tables/bytes.h"

namespace otium::tables {

// A buffered file. The path "-" means standard input or standard output. Errors name the file.
class File {
 public:
  static Result<File> open(const std::string& path);
  static Result<File> create(const std::string& path);
  static Result<File> temporary();                        // has no name, so it goes with the process
  static Result<File> copy_of(const ByteSource& source);  // a temporary one, to be read from its start

  // Writes a file's content to the sink. It may be called twice, and must write the same each time.
  using Content = std::function<Result<>(const ByteSink&)>;

  // Leaves at `path` either what was there or all of `content`, synced, however the process ends. A symbolic
  // link is followed, and the old file's permissions are kept. What cannot be replaced is written in place: a
  // pipe, a device, a file that is a mount point, or one in a folder that the user may not change.
  static Result<> replace(const std::string& path, const Content& content);

  const std::string& name() const { return name_; }
  std::string path_while_open() const;  // a path that opens it again, even if it has no name
  int descriptor() const { return fileno(stream_.get()); }

  // The next piece of the file, valid until the next read; empty at the end.
  Result<std::string_view> read();
  Result<> write(std::string_view bytes);
  Result<> flush();
  Result<> sync();    // flushes, and waits for the disk
  Result<> rewind();  // also between writing and reading

  // These refer to the file, which must stay where it is while they are used.
  ByteSource source();
  Result<ByteSource> source_from_start();
  ByteSink sink();

  Result<> copy_to(const ByteSink& sink);                // what is left to read
  Result<std::string> read_rest(std::size_t max_bytes);  // stops one byte past them

 private:
  using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
  File(Stream stream, std::string name) : stream_(std::move(stream)), name_(std::move(name)) {}

  // False, with nothing changed, when `target` can only be written in place.
  static Result<bool> rename_draft_over(const std::string& target, const std::string& name,
                                        const Content& content);

  Stream stream_;
  std::string name_;
  std::string piece_;
};

// "cannot read x.csv: No such file or directory"
Failure file_failure(std::string_view action, std::string_view name, int cause = errno);

std::string temporary_folder();  // TMPDIR, or /tmp

}  // namespace otium::tables
