#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include <curl/curl.h>

#include "http/egress.h"
#include "http/message.h"

// What the client and the multiplexer share. Only their sources include this.
namespace otium::http {

template <auto release>
struct ReleaseWith {
  void operator()(auto* resource) const { release(resource); }
};

void initialise_curl();

// "https://host:port" of a URL.
std::string_view origin_of(std::string_view url);

// A libcurl handle that makes one call after another to one origin, and sets only the options that change.
class Transfer {
 public:
  // `guard` judges every address before it is connected to; null for a URL that the operator chose.
  Transfer(std::string_view origin, const Egress* guard, std::size_t max_reply_bytes);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  CURL* handle() const { return handle_.get(); }
  void set(CURLoption option, auto value) { curl_easy_setopt(handle(), option, value); }

  void prepare(Call call);
  // Whether to send the call again because it failed on a kept connection that the server had closed. This is
  // true at most once for each call. libcurl repeats such a
  // call by itself, but version 7 counts the repeats over a handle's whole life and gives up on every sixth.
  bool claim_repeat(CURLcode result);
  Reply conclude(CURLcode result);

  int status() const;
  bool keep(std::string_view piece);  // appends to the reply's body; false past the limit

 private:
  static curl_socket_t open_socket(void* self, curlsocktype purpose, curl_sockaddr* peer);
  static std::size_t read_header(char* data, std::size_t one, std::size_t size, void* self);
  static int count_send(void* self, char* peer_ip, char* local_ip, int peer_port, int local_port);
  void set_method(const Call& call);
  void trust(const std::string& ca_file);  // empty: the usual authorities
  void set_headers(const Call& call);
  void explain(CURLcode result, Reply& reply) const;
  long read(CURLINFO info) const;
  Duration retry_after() const;
  std::size_t reply_limit() const { return max_reply_bytes_ + call_.extra_reply_bytes; }

  // What is known of the call under way.
  struct Progress {
    std::string body;
    Headers rate_headers;
    int send_count = 0;
    bool repeated = false;
    bool too_large = false;
    bool address_refused = false;
    bool address_permitted = false;
  };

  const Egress* guard_;
  std::size_t max_reply_bytes_;
  std::string host_;
  Call call_{.method = {}, .timeout = {}};  // libcurl borrows its body
  bool typed_as_json_ = false;
  Progress progress_;
  std::array<char, CURL_ERROR_SIZE> error_text_{};
  std::unique_ptr<curl_slist, ReleaseWith<curl_slist_free_all>> header_lines_;
  std::unique_ptr<CURL, ReleaseWith<curl_easy_cleanup>> handle_;
};

}  // namespace otium::http
