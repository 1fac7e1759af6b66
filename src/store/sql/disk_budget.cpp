#include "store/sql/disk_budget.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

namespace otium::store {
namespace {

constexpr std::int64_t smallest_disk_unit = std::int64_t{4} << 20;
constexpr std::int64_t largest_disk_unit = std::int64_t{32} << 20;
constexpr std::int64_t units_in_small_disk = 16;

struct DiskSpace {
  std::int64_t capacity;
  std::int64_t available;
};

// A file system that does not tell its size is taken to be very large.
DiskSpace disk_space(const std::string& folder) {
  constexpr std::uintmax_t very_large = std::uintmax_t{1} << 44;
  std::error_code problem;
  const std::filesystem::space_info space = std::filesystem::space(folder, problem);
  if (problem || space.capacity == 0) return {very_large, very_large};
  return {static_cast<std::int64_t>(std::min(space.capacity, very_large)),
          static_cast<std::int64_t>(std::min(space.available, very_large))};
}

std::int64_t size_or_zero(const std::string& path) {
  struct stat file = {};
  return stat(path.c_str(), &file) == 0 ? file.st_size : 0;
}

}  // namespace

DiskBudget::DiskBudget(std::string database_path)
    : path_(std::move(database_path)),
      folder_(std::filesystem::path(path_).parent_path() / "."),
      unit_(std::clamp(disk_space(folder_).capacity / units_in_small_disk, smallest_disk_unit,
                       largest_disk_unit)) {}

std::int64_t DiskBudget::room_for_log() const {
  return size_or_zero(path_ + "-wal") + disk_space(folder_).available;
}

// Room for a reserve that is not held is left free, so that it can be taken again.
std::int64_t DiskBudget::file_limit() const {
  const std::int64_t log_may_grow = std::max<std::int64_t>(log_room() - size_or_zero(path_ + "-wal"), 0);
  const std::int64_t set_aside = log_may_grow + (reserve_ < 0 ? reserve_bytes() : 0);
  return size_or_zero(path_) + disk_space(folder_).available - set_aside;
}

void DiskBudget::take_reserve_if_there_is_room() {
  if (reserve_ >= 0 || file_limit() < size_or_zero(path_) + unit_) return;
  reserve_ = open(folder_.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (reserve_ >= 0 && fallocate(reserve_, 0, 0, reserve_bytes()) != 0) release_reserve();
}

void DiskBudget::release_reserve() {
  if (reserve_ >= 0) close(std::exchange(reserve_, -1));
}

}  // namespace otium::store
