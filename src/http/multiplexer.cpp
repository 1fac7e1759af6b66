#include "http/multiplexer.h"

#include <sys/resource.h>

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <utility>

#include "http/egress.h"
#include "http/poller.h"
#include "http/transfer.h"

namespace otium::http {
namespace {

using Uptime = std::chrono::time_point<std::chrono::steady_clock, Duration>;
Uptime uptime() { return std::chrono::time_point_cast<Duration>(std::chrono::steady_clock::now()); }

constexpr std::size_t calls_per_group = 32;
constexpr Duration group_idle_limit = 4s;

void raise_file_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 1 << 20));
  setrlimit(RLIMIT_NOFILE, &limit);
}

// A few calls to one origin, with a connection cache of their own. libcurl walks its whole cache as each call
// starts and ends, so one cache for thousands of calls would cost more than the calls do. Guarded calls have
// groups to themselves, because an address is judged only when its connection is made.
class CallGroup {
 public:
  struct Slot {
    explicit Slot(CallGroup& owner) : group(owner), transfer(owner.origin_, owner.guard_, max_answer_bytes) {}
    CallGroup& group;
    Transfer transfer;
    Multiplexer::Ticket ticket = 0;
  };

  CallGroup(std::string_view origin, const Egress* guard, Poller& poller)
      : origin_(origin), guard_(guard), poller_(poller), multi_(curl_multi_init()) {
    ensure(multi_ != nullptr, "libcurl has memory for a group");
    curl_multi_setopt(multi_.get(), CURLMOPT_PIPELINING, CURLPIPE_NOTHING);
    curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, long{calls_per_group});
    curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETFUNCTION, &on_socket);
    curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETDATA, this);
    curl_multi_setopt(multi_.get(), CURLMOPT_TIMERFUNCTION, &on_timer);
    curl_multi_setopt(multi_.get(), CURLMOPT_TIMERDATA, this);
  }
  CallGroup(const CallGroup&) = delete;
  CallGroup& operator=(const CallGroup&) = delete;

  bool has_room_for(std::string_view origin, const Egress* guard) const {
    return calls_ < calls_per_group && guard == guard_ && origin == origin_;
  }
  bool is_empty() const { return calls_ == 0; }

  // When libcurl wants `on_timeout` or, for an empty group, when its connections are too old to keep.
  Uptime due() const { return is_empty() ? emptied_ + group_idle_limit : timer_; }

  Slot& start(Multiplexer::Ticket ticket, Call call) {
    if (free_.empty()) add_slot();
    Slot& slot = *free_.back();
    free_.pop_back();
    ++calls_;
    slot.ticket = ticket;
    slot.transfer.prepare(std::move(call));
    curl_multi_add_handle(multi_.get(), slot.transfer.handle());
    return slot;
  }

  void release(Slot& slot) {
    curl_multi_remove_handle(multi_.get(), slot.transfer.handle());
    free_.push_back(&slot);
    if (--calls_ == 0) emptied_ = uptime();
  }

  void on_timeout(std::vector<Multiplexer::Finished>& finished) {
    timer_ = Uptime::max();
    act(CURL_SOCKET_TIMEOUT, 0, finished);
    // libcurl does not announce a timer again when it is the one that it announced last.
    long milliseconds = -1;
    curl_multi_timeout(multi_.get(), &milliseconds);
    on_timer(multi_.get(), milliseconds, this);
  }

  void handle(const epoll_event& event, std::vector<Multiplexer::Finished>& finished) {
    // A failed socket is readable, and reading it tells libcurl why.
    const bool readable = (event.events & (EPOLLIN | EPOLLHUP | EPOLLERR)) != 0;
    const bool writable = (event.events & EPOLLOUT) != 0;
    act(event.data.fd, (readable ? CURL_CSELECT_IN : 0) | (writable ? CURL_CSELECT_OUT : 0), finished);
  }

 private:
  void add_slot() {
    Slot& slot = slots_.emplace_back(*this);
    slot.transfer.set(CURLOPT_PRIVATE, &slot);
    slot.transfer.set(CURLOPT_SOCKOPTFUNCTION, &on_opened);
    slot.transfer.set(CURLOPT_SOCKOPTDATA, &poller_);
    slot.transfer.set(CURLOPT_CLOSESOCKETFUNCTION, &on_close);
    slot.transfer.set(CURLOPT_CLOSESOCKETDATA, &poller_);
    free_.push_back(&slot);
  }

  void act(curl_socket_t socket, int readiness, std::vector<Multiplexer::Finished>& finished) {
    int remaining = 0;
    curl_multi_socket_action(multi_.get(), socket, readiness, &remaining);
    while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &remaining)) {
      Slot* slot = nullptr;
      curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &slot);
      const CURLcode result = message->data.result;
      if (slot->transfer.claim_repeat(result)) {
        curl_multi_remove_handle(multi_.get(), slot->transfer.handle());
        curl_multi_add_handle(multi_.get(), slot->transfer.handle());
      } else {
        finished.push_back({slot->ticket, slot->transfer.conclude(result)});
        release(*slot);
      }
    }
  }

  static int on_socket(CURL* /*easy*/, curl_socket_t socket, int wanted, void* self, void* /*unused*/) {
    Poller& poller = static_cast<CallGroup*>(self)->poller_;
    if (wanted == CURL_POLL_REMOVE) {
      poller.unwatch(socket);
    } else {
      const auto reading = (wanted & CURL_POLL_IN) != 0 ? EPOLLIN : 0U;
      const auto writing = (wanted & CURL_POLL_OUT) != 0 ? EPOLLOUT : 0U;
      poller.watch(socket, reading | writing, self);
    }
    return 0;
  }

  static int on_timer(CURLM* /*multi*/, long milliseconds, void* self) {
    static_cast<CallGroup*>(self)->timer_ = milliseconds < 0 ? Uptime::max() : uptime() + milliseconds * 1ms;
    return 0;
  }

  static int on_opened(void* poller, curl_socket_t socket, curlsocktype /*purpose*/) {
    static_cast<Poller*>(poller)->adopt(socket);
    return CURL_SOCKOPT_OK;
  }

  static int on_close(void* poller, curl_socket_t socket) {
    static_cast<Poller*>(poller)->close(socket);
    return 0;
  }

  std::string origin_;
  const Egress* guard_;
  Poller& poller_;
  Uptime timer_ = Uptime::max();
  Uptime emptied_;
  std::size_t calls_ = 0;
  std::unique_ptr<CURLM, ReleaseWith<curl_multi_cleanup>> multi_;
  std::deque<Slot> slots_;  // they leave the multi handle as they are destroyed, so they go first
  std::vector<Slot*> free_;
};

}  // namespace

struct Multiplexer::State {
  Egress egress;
  Poller poller;
  std::vector<std::unique_ptr<CallGroup>> groups;
  std::unordered_map<Ticket, CallGroup::Slot*> slots;

  // Picks the first group with room, so that the later ones drain and close when the load falls.
  CallGroup& group_for(const Call& call) {
    const auto origin = origin_of(call.url);
    const Egress* guard = call.guarded ? &egress : nullptr;
    for (const auto& group : groups) {
      if (group->has_room_for(origin, guard)) return *group;
    }
    return *groups.emplace_back(std::make_unique<CallGroup>(origin, guard, poller));
  }

  // Closes idle groups and runs the timers that are due. Returns the time at which the next group is due.
  Uptime run_timers(Uptime now, std::vector<Finished>& finished) {
    std::erase_if(groups, [&](const auto& group) { return group->is_empty() && group->due() <= now; });
    Uptime next = Uptime::max();
    for (const auto& group : groups) {
      if (group->due() <= now) group->on_timeout(finished);
      next = std::min(next, group->due());
    }
    return next;
  }

  // False when interrupted.
  bool poll(Duration timeout, std::vector<Finished>& finished) {
    bool interrupted = false;
    for (const epoll_event& event : poller.wait(timeout)) {
      interrupted |= poller.is_interrupt(event);
      if (void* group = poller.watcher_of(event)) static_cast<CallGroup*>(group)->handle(event, finished);
    }
    return !interrupted;
  }
};

Multiplexer::Multiplexer(const std::vector<std::string>& egress_allow)
    : state_(new State{.egress = Egress(egress_allow)}) {
  initialise_curl();
  raise_file_limit();
}

Multiplexer::~Multiplexer() = default;

void Multiplexer::start(Ticket ticket, Call call) {
  CallGroup& group = state_->group_for(call);
  const bool is_new = state_->slots.emplace(ticket, &group.start(ticket, std::move(call))).second;
  ensure(is_new, "a ticket names one call at a time");
}

void Multiplexer::abandon(Ticket ticket) {
  if (const auto found = state_->slots.extract(ticket)) found.mapped()->group.release(*found.mapped());
}

std::vector<Multiplexer::Finished> Multiplexer::wait(Duration timeout) {
  std::vector<Finished> finished;
  const Uptime deadline = uptime() + std::min<Duration>(timeout, 24h);
  for (bool again = true; again;) {
    const Uptime next = std::min(deadline, state_->run_timers(uptime(), finished));
    const bool undisturbed = state_->poll(finished.empty() ? next - uptime() : 0s, finished);
    again = undisturbed && finished.empty() && uptime() < deadline;
  }
  for (const Finished& call : finished) state_->slots.erase(call.ticket);
  return finished;
}

void Multiplexer::interrupt() { state_->poller.interrupt(); }

}  // namespace otium::http
