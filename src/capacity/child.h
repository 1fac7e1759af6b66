#pragma once

#include <sys/types.h>

#include <cstdio>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace otium::capacity {

using Arguments = std::vector<std::string>;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

// Where a program writes. Null discards.
struct Outputs {
  std::FILE* standard = nullptr;
  std::FILE* errors = nullptr;
};

// A program in a process group of its own. The group ends with this object, or with this process, however
// that dies: first by SIGTERM, and a few seconds later by SIGKILL.
class Child {
 public:
  static Result<std::unique_ptr<Child>> spawn(const Arguments& arguments, Outputs outputs);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  // Runs a program to its end, and fails unless that is a success. What it leaves running stays running.
  static Result<> run(const Arguments& arguments, Outputs outputs, Duration timeout,
                      const std::stop_token& stop);

  // Once it has ended, how: "`sky` exited with status 1".
  std::optional<std::string> ending();

 private:
  explicit Child(std::string name) : name_(std::move(name)) {}
  void wait(Duration timeout, const std::stop_token& stop = {});

  std::string name_;
  int lifeline_ = -1;   // the watchdog reads the other end
  pid_t watchdog_ = 0;  // leads the group, whose id therefore cannot pass to a stranger
  pid_t program_ = 0;
  std::optional<int> status_;
  bool spares_group_ = false;
};

}  // namespace otium::capacity
