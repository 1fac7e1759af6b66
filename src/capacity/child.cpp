#include "capacity/child.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <system_error>
#include <thread>

#include <fmt/core.h>

namespace otium::capacity {
namespace {

constexpr Duration grace_after_sigterm = 10s;

// The watchdog reads a pipe that closes when this process ends, and then ends the process group.
// PR_SET_PDEATHSIG would not reach the program's own children.
constexpr const char* watchdog_script = "trap '' TERM; read -r _; kill -TERM 0; sleep 3; kill -KILL 0";

Failure cannot_run(std::string_view name, int error) {
  return fail(Fault::unavailable, "command_failed",
              fmt::format("`{}` cannot be run: {}", name, std::generic_category().message(error)));
}

std::vector<char*> environment_without_our_keys() {
  std::vector<char*> kept;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!text.starts_with("OTIUM_MASTER_KEY=") && !text.starts_with("OTIUM_ADMIN_KEY="))
      kept.push_back(*entry);
  }
  kept.push_back(nullptr);
  return kept;
}

// Gives the process id or an errno. `streams` become its three standard ones; -1 stands for /dev/null.
std::expected<pid_t, int> launch(Arguments arguments, std::array<int, 3> streams, pid_t group) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (int target = 0; const int source : streams) {
    if (source < 0) posix_spawn_file_actions_addopen(&files, target, "/dev/null", O_RDWR, 0);
    if (source >= 0) posix_spawn_file_actions_adddup2(&files, source, target);
    ++target;
  }
  posix_spawn_file_actions_addclosefrom_np(&files, streams.size());

  // It must not inherit the signals that the server blocks or ignores.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setpgroup(&attributes, group);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  std::vector<char*> words;
  for (std::string& word : arguments) words.push_back(word.data());
  words.push_back(nullptr);
  pid_t process = 0;
  const int error = posix_spawnp(&process, words[0], &files, &attributes, words.data(),
                                 environment_without_our_keys().data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) return std::unexpected(error);
  return process;
}

int descriptor_of(std::FILE* file) { return file != nullptr ? fileno(file) : -1; }

}  // namespace

Result<std::unique_ptr<Child>> Child::spawn(const Arguments& arguments, Outputs outputs) {
  std::unique_ptr<Child> child(new Child(std::filesystem::path(arguments.at(0)).filename()));
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return cannot_run(child->name_, errno);
  child->lifeline_ = ends[1];
  const auto watchdog = launch({"/bin/sh", "-c", watchdog_script, "otium-watchdog"}, {ends[0], -1, -1}, 0);
  close(ends[0]);
  if (!watchdog) return cannot_run("/bin/sh", watchdog.error());
  child->watchdog_ = *watchdog;

  const auto program =
      launch(arguments, {-1, descriptor_of(outputs.standard), descriptor_of(outputs.errors)}, *watchdog);
  if (!program) return cannot_run(child->name_, program.error());
  child->program_ = *program;
  return child;
}

Child::~Child() {
  if (program_ != 0 && !ending()) {
    kill(-watchdog_, SIGTERM);
    wait(grace_after_sigterm);
  }
  if (watchdog_ != 0) {
    kill(spares_group_ ? watchdog_ : -watchdog_, SIGKILL);
    waitpid(watchdog_, nullptr, 0);
  }
  if (program_ != 0 && !status_) {
    kill(program_, SIGKILL);  // it may have left the group
    waitpid(program_, nullptr, 0);
  }
  if (lifeline_ >= 0) close(lifeline_);
}

Result<> Child::run(const Arguments& arguments, Outputs outputs, Duration timeout,
                    const std::stop_token& stop) {
  const auto child = TRY(spawn(arguments, outputs));
  child->wait(timeout, stop);
  child->spares_group_ = child->status_ == 0;
  if (child->spares_group_) return {};
  const auto unfinished =
      fmt::format("`{}` did not finish within {}", child->name_, format_duration(timeout));
  return fail(Fault::unavailable, "command_failed", child->ending().value_or(unfinished));
}

std::optional<std::string> Child::ending() {
  if (int status = 0; !status_ && waitpid(program_, &status, WNOHANG) == program_) status_ = status;
  if (!status_) return std::nullopt;
  if (WIFSIGNALED(*status_)) return fmt::format("`{}` was killed by signal {}", name_, WTERMSIG(*status_));
  return fmt::format("`{}` exited with status {}", name_, WEXITSTATUS(*status_));
}

void Child::wait(Duration timeout, const std::stop_token& stop) {
  constexpr Duration pause = 20ms;
  for (; !ending() && timeout > 0s && !stop.stop_requested(); timeout -= pause)
    std::this_thread::sleep_for(pause);
}

}  // namespace otium::capacity
