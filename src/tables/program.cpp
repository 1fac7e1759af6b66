#include "tables/program.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include <fmt/core.h>

#include "base/text.h"

namespace otium::tables {
namespace {

Result<pid_t> start_program(std::vector<std::string>& command, File& input, File& output, File& errors) {
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // Opened again, so that it starts at the beginning whatever this process has buffered.
  const std::string input_path = input.path_while_open();
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, input_path.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors.descriptor(), STDERR_FILENO);
  pid_t child = 0;
  const int cause = posix_spawnp(&child, arguments.front(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (cause == ENOENT)
    return fail(Fault::invalid, std::string(program_missing), command.front() + " is not installed");
  if (cause != 0) return file_failure("run", command.front(), cause);
  return child;
}

// Nullopt when it had to be killed.
std::optional<int> await_status(pid_t child, Instant deadline) {
  int status = 0;
  for (Duration pause = 1ms; waitpid(child, &status, WNOHANG) == 0;
       pause = std::min<Duration>(pause * 5 / 4, 50ms)) {
    if (system_now() > deadline) {
      kill(child, SIGKILL);
      waitpid(child, &status, 0);
      return std::nullopt;
    }
    std::this_thread::sleep_for(pause);
  }
  return status;
}

}  // namespace

Result<File> convert_with(std::vector<std::string> command, File& input, std::optional<Duration> time_limit) {
  constexpr std::size_t most_error_bytes = 64 << 10;
  File output = TRY(File::temporary());
  File errors = TRY(File::temporary());
  TRY(input.rewind());
  const pid_t child = TRY(start_program(command, input, output, errors));
  const std::optional<int> status = await_status(child, time_limit ? system_now() + *time_limit : never);
  TRY(output.rewind());
  if (status == 0) return output;

  TRY(errors.rewind());
  const std::string said = TRY(errors.read_rest(most_error_bytes));
  const std::string_view last_line = trim(said).substr(trim(said).rfind('\n') + 1);
  return fail(Fault::invalid, "conversion_failed",
              !status             ? fmt::format("{} did not finish in time", command.front())
              : last_line.empty() ? fmt::format("{} failed", command.front())
                                  : excerpt(last_line, 400));
}

}  // namespace otium::tables
