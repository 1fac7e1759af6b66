#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace otium::http {

// Closing a socket with unread data resets it, and a client that is still sending would see the reset instead
// of our refusal. This keeps such sockets open a little longer, and throws away what arrives.
class DelayedCloser {
 public:
  DelayedCloser();
  ~DelayedCloser();

  void hold(int socket);  // takes a duplicate; the caller closes its own as usual

 private:
  struct Held {
    int socket = -1;
    std::chrono::steady_clock::time_point until;
  };

  void run(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<Held> held_;
  std::jthread thread_;
};

}  // namespace otium::http
