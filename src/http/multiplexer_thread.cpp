#include "http/multiplexer_thread.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace otium::http {
namespace {

void drop_reply(std::vector<Multiplexer::Finished>& finished, Multiplexer::Ticket ticket) {
  std::erase_if(finished, [&](const auto& call) { return call.ticket == ticket; });
}

}  // namespace

MultiplexerThread::MultiplexerThread(const std::vector<std::string>& egress_allow)
    : multiplexer_(egress_allow), thread_([this](const std::stop_token& stop) { run(stop); }) {}

void MultiplexerThread::start(Ticket ticket, Call call) {
  const std::lock_guard lock(mutex_);
  orders_.push_back({ticket, std::move(call)});
}

void MultiplexerThread::abandon(Ticket ticket) {
  const std::lock_guard lock(mutex_);
  drop_reply(finished_, ticket);
  orders_.push_back({ticket, std::nullopt});
}

std::vector<MultiplexerThread::Finished> MultiplexerThread::wait(Duration timeout) {
  std::unique_lock lock(mutex_);
  if (!orders_.empty()) multiplexer_.interrupt();
  changed_.wait_for(lock, std::min<Duration>(timeout, 24h),
                    [&] { return is_interrupted_ || !finished_.empty(); });
  is_interrupted_ = false;
  return std::exchange(finished_, {});
}

void MultiplexerThread::interrupt() {
  {
    const std::lock_guard lock(mutex_);
    is_interrupted_ = true;
  }
  changed_.notify_one();
}

void MultiplexerThread::run(const std::stop_token& stop) {
  const std::stop_callback on_stop(stop, [this] { multiplexer_.interrupt(); });
  while (!stop.stop_requested()) {
    for (auto& [ticket, call] : exchange(multiplexer_.wait(Duration::max()))) {
      if (call) {
        multiplexer_.start(ticket, *std::move(call));
      } else {
        multiplexer_.abandon(ticket);
      }
    }
  }
}

std::vector<MultiplexerThread::Order> MultiplexerThread::exchange(std::vector<Finished> finished) {
  std::unique_lock lock(mutex_);
  std::vector<Order> orders = std::exchange(orders_, {});
  // A call may have finished while the order to abandon it was on its way.
  for (const Order& order : orders) {
    if (!order.call) drop_reply(finished, order.ticket);
  }
  std::ranges::move(finished, std::back_inserter(finished_));
  lock.unlock();
  if (!finished.empty()) changed_.notify_one();
  return orders;
}

}  // namespace otium::http
