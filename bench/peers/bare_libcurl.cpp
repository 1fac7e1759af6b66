// bare_libcurl URL REQUESTS IN_FLIGHT posts one fixed 1.5 KB body again and again, and reads no answer.
// That is about the limit for any program on libcurl.

#include <curl/curl.h>
#include <sys/epoll.h>

#include <algorithm>
#include <array>
#include <iostream>
#include <span>
#include <string>

namespace {

int watch(CURL* /*transfer*/, curl_socket_t socket, int wanted, void* poller, void* /*socket_data*/) {
  const int epoll = *static_cast<int*>(poller);
  epoll_event event{.data = {.fd = socket}};
  if (wanted == CURL_POLL_REMOVE) return epoll_ctl(epoll, EPOLL_CTL_DEL, socket, &event);
  if (wanted & CURL_POLL_IN) event.events |= EPOLLIN;
  if (wanted & CURL_POLL_OUT) event.events |= EPOLLOUT;
  return epoll_ctl(epoll, EPOLL_CTL_ADD, socket, &event) == 0
             ? 0
             : epoll_ctl(epoll, EPOLL_CTL_MOD, socket, &event);
}

size_t discard(char* /*data*/, size_t size, size_t count, void* /*sink*/) { return size * count; }

void drive(CURLM* multi, int epoll) {
  int running = 0;
  curl_multi_socket_action(multi, CURL_SOCKET_TIMEOUT, 0, &running);
  std::array<epoll_event, 256> events{};
  const int count = epoll_wait(epoll, events.data(), events.size(), 1);
  for (const epoll_event& event : std::span(events).first(std::max(count, 0))) {
    curl_multi_socket_action(multi, event.data.fd, 0, &running);
  }
}

}  // namespace

int main(int /*count*/, char** arguments) {
  const std::string url = std::string(arguments[1]) + "/chat/completions";
  const std::string body(1500, 'x');
  const long requests = std::stol(arguments[2]);
  const long in_flight = std::min(requests, std::stol(arguments[3]));

  int epoll = epoll_create1(0);
  CURLM* multi = curl_multi_init();
  curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, watch);
  curl_multi_setopt(multi, CURLMOPT_SOCKETDATA, &epoll);

  std::cout << "@start\n" << std::flush;
  long started = 0;
  for (; started < in_flight; ++started) {
    CURL* transfer = curl_easy_init();
    curl_easy_setopt(transfer, CURLOPT_URL, url.c_str());
    curl_easy_setopt(transfer, CURLOPT_POSTFIELDS, body.c_str());
    curl_easy_setopt(transfer, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(transfer, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(transfer, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(transfer, CURLOPT_PROXY, "");
    curl_multi_add_handle(multi, transfer);
  }

  for (long answered = 0; answered < requests;) {
    drive(multi, epoll);
    int queued = 0;
    while (const CURLMsg* message = curl_multi_info_read(multi, &queued)) {
      if (message->data.result != CURLE_OK) return 1;
      CURL* transfer = message->easy_handle;
      curl_multi_remove_handle(multi, transfer);
      ++answered;
      if (started++ < requests) curl_multi_add_handle(multi, transfer);
    }
  }
  std::cout << "@done " << requests << '\n' << std::flush;
  std::cin.get();
}
