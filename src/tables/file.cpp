#include "tables/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <system_error>
#include <tuple>

#include <fmt/core.h>

#include "base/crypto.h"

namespace otium::tables {
namespace {

int close_stream(std::FILE* stream) { return std::fclose(stream); }
int leave_stream_open(std::FILE* /*stream*/) { return 0; }

// The regular file that `path` leads to, or would make. Nullopt for anything else, and for a name of an open
// descriptor such as /dev/stdout, whose holder would not see a new file.
std::optional<std::string> replaceable_file(std::filesystem::path path) {
  namespace fs = std::filesystem;
  constexpr int most_links = 40;  // as in Linux
  std::error_code ignored;
  for (int links = 0; links < most_links && fs::is_symlink(path, ignored); ++links) {
    const fs::path folder = fs::canonical(path.parent_path() / ".", ignored);
    if (folder.native().starts_with("/proc/")) return std::nullopt;
    path = folder / fs::read_symlink(path, ignored);
  }
  const fs::file_type type = fs::symlink_status(path, ignored).type();
  if (type == fs::file_type::not_found) return path;
  if (type == fs::file_type::regular && access(path.c_str(), W_OK) == 0) return path;
  return std::nullopt;
}

bool forbids_replacing(int cause) {
  return cause == EACCES || cause == EPERM || cause == EROFS || cause == EBUSY;
}

// Only root may give a file away, and some file systems have no permissions, so a failure is no error.
void copy_permissions(const std::string& from, int descriptor) {
  struct stat old = {};
  if (stat(from.c_str(), &old) != 0) return;
  if (fchown(descriptor, old.st_uid, old.st_gid) != 0)
    std::ignore = fchown(descriptor, static_cast<uid_t>(-1), old.st_gid);
  fchmod(descriptor, old.st_mode & ACCESSPERMS);
}

}  // namespace

Failure file_failure(std::string_view action, std::string_view name, int cause) {
  return fail(Fault::invalid, "file_error",
              fmt::format("cannot {} {}: {}", action, name, std::generic_category().message(cause)));
}

std::string temporary_folder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != 0 ? chosen : "/tmp";
}

Result<File> File::open(const std::string& path) {
  if (path == "-") return File(Stream(stdin, leave_stream_open), "standard input");
  Stream stream(std::fopen(path.c_str(), "rbe"), close_stream);
  if (!stream) return file_failure("read", path);
  return File(std::move(stream), path);
}

Result<File> File::create(const std::string& path) {
  if (path == "-") return File(Stream(stdout, leave_stream_open), "standard output");
  Stream stream(std::fopen(path.c_str(), "wbe"), close_stream);
  if (!stream) return file_failure("write", path);
  return File(std::move(stream), path);
}

// Not tmpfile, which ignores TMPDIR.
Result<File> File::temporary() {
  const std::string folder = temporary_folder();
  std::string name = "a temporary file in " + folder;
  std::string path = folder + "/otiumctl-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) return file_failure("create", name);
  unlink(path.c_str());
  Stream stream(fdopen(descriptor, "w+b"), close_stream);
  if (!stream) return file_failure("create", name);
  return File(std::move(stream), std::move(name));
}

Result<> File::copy_to(const ByteSink& sink) {
  while (true) {
    const std::string_view piece = TRY(read());
    if (piece.empty()) return {};
    TRY(sink(piece));
  }
}

Result<File> File::copy_of(const ByteSource& source) {
  File copy = TRY(temporary());
  while (true) {
    const std::string piece = TRY(source());
    if (piece.empty()) break;
    TRY(copy.write(piece));
  }
  TRY(copy.rewind());
  return copy;
}

Result<std::string> File::read_rest(std::size_t max_bytes) {
  std::string content;
  while (content.size() <= max_bytes) {
    const std::string_view piece = TRY(read());
    if (piece.empty()) break;
    content += piece.substr(0, max_bytes + 1 - content.size());
  }
  return content;
}

Result<> File::replace(const std::string& path, const Content& content) {
  const std::optional<std::string> target = path == "-" ? std::nullopt : replaceable_file(path);
  if (target && TRY(rename_draft_over(*target, path, content))) return {};
  File file = TRY(create(path));
  TRY(content(file.sink()));
  return file.flush();
}

// Where the file system allows it, the draft has no name until it is whole, so that a kill leaves nothing.
Result<bool> File::rename_draft_over(const std::string& target, const std::string& name,
                                     const Content& content) {
  const std::filesystem::path folder = std::filesystem::path(target).parent_path() / ".";
  const std::string draft_path = folder / (".otiumctl-" + to_hex(random_bytes(8)));
  const auto remove = [](const std::string* path) { unlink(path->c_str()); };
  const std::unique_ptr<const std::string, decltype(remove)> remove_at_exit(&draft_path, remove);

  int descriptor = ::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
  const bool is_named = descriptor < 0;
  if (is_named) descriptor = ::open(draft_path.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
  if (descriptor < 0 && forbids_replacing(errno)) return false;
  if (descriptor < 0) return file_failure("write", name);
  File draft(Stream(fdopen(descriptor, "wb"), close_stream), name);
  if (!draft.stream_) return file_failure("write", name);

  copy_permissions(target, descriptor);
  TRY(content(draft.sink()));
  TRY(draft.sync());
  const bool is_linked = is_named || linkat(AT_FDCWD, draft.path_while_open().c_str(), AT_FDCWD,
                                            draft_path.c_str(), AT_SYMLINK_FOLLOW) == 0;
  if (is_linked && std::rename(draft_path.c_str(), target.c_str()) == 0) return true;
  if (forbids_replacing(errno)) return false;
  return file_failure("write", name);
}

std::string File::path_while_open() const { return fmt::format("/dev/fd/{}", descriptor()); }

Result<std::string_view> File::read() {
  piece_.resize(std::size_t{64} << 10);
  const std::size_t count = std::fread(piece_.data(), 1, piece_.size(), stream_.get());
  if (std::ferror(stream_.get()) != 0) return file_failure("read", name_);
  return std::string_view(piece_).substr(0, count);
}

ByteSource File::source() {
  return [this]() -> Result<std::string> { return std::string(TRY(read())); };
}

Result<ByteSource> File::source_from_start() {
  TRY(rewind());
  return source();
}

ByteSink File::sink() {
  return [this](std::string_view piece) { return write(piece); };
}

Result<> File::write(std::string_view bytes) {
  if (bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, stream_.get()) == 1) return {};
  return file_failure("write", name_);
}

Result<> File::flush() {
  if (std::fflush(stream_.get()) != 0) return file_failure("write", name_);
  return {};
}

Result<> File::sync() {
  TRY(flush());
  if (fsync(fileno(stream_.get())) != 0) return file_failure("write", name_);
  return {};
}

Result<> File::rewind() {
  if (std::fseek(stream_.get(), 0, SEEK_SET) != 0) return file_failure("write", name_);
  return {};
}

}  // namespace otium::tables
