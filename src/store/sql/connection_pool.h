#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace otium::store {

// Lends at most `limit` connections at once, first come first served, and opens them as they are needed.
template <class Connection>
class ConnectionPool {
 public:
  using Open = std::function<std::unique_ptr<Connection>()>;
  using Loan = std::unique_ptr<Connection, std::function<void(Connection*)>>;

  ConnectionPool(std::size_t limit, Open open) : admitted_(limit), open_(std::move(open)) {}

  // Waits for its turn. Throws what `open` throws.
  Loan borrow() {
    auto [connection, generation] = wait_for_turn();
    try {
      if (!connection || !connection->is_usable()) connection = open_();
    } catch (...) {
      give_back(nullptr, generation);
      throw;
    }
    return {connection.release(), [this, lent_in = generation](Connection* used) {
              give_back(std::unique_ptr<Connection>(used), lent_in);
            }};
  }

  // Closes the idle connections now, and those on loan when they come back.
  void discard_all() {
    const std::lock_guard lock(mutex_);
    idle_.clear();
    ++generation_;
  }

 private:
  // An idle connection if there is one, and the present generation.
  std::pair<std::unique_ptr<Connection>, std::size_t> wait_for_turn() {
    std::unique_lock lock(mutex_);
    const std::size_t ticket = tickets_++;
    turn_.wait(lock, [&] { return ticket < admitted_; });
    if (idle_.empty()) return {nullptr, generation_};
    std::unique_ptr<Connection> connection = std::move(idle_.back());
    idle_.pop_back();
    return {std::move(connection), generation_};
  }

  void give_back(std::unique_ptr<Connection> connection, std::size_t generation) {
    const std::lock_guard lock(mutex_);
    if (connection && generation == generation_) idle_.push_back(std::move(connection));
    ++admitted_;
    turn_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable turn_;
  std::size_t tickets_ = 0;     // given out so far, one to each borrower
  std::size_t admitted_;        // the tickets below this may borrow
  std::size_t generation_ = 0;  // counts the calls of `discard_all`
  std::vector<std::unique_ptr<Connection>> idle_;
  Open open_;
};

}  // namespace otium::store
