#include "http/transfer.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"

namespace otium::http {
namespace {

// libcurl compares whole seconds, so this drops a connection that has been idle for 4 s. Model servers close
// theirs after 5.
constexpr long max_idle_seconds = 3;
constexpr long connect_timeout_seconds = 10;
constexpr Duration max_retry_after = 24h;

std::string_view authority_of(std::string_view origin) {
  const auto scheme_end = origin.find("://");
  if (scheme_end != std::string_view::npos) origin.remove_prefix(scheme_end + 3);
  return origin.substr(origin.rfind('@') + 1);
}

bool names_this_machine(std::string_view authority) {
  const auto host = authority.substr(0, authority.rfind(':'));
  return host == "localhost" || host == "127.0.0.1" || authority.starts_with("[::1]");
}

std::optional<Address> peer_address(const curl_sockaddr& peer) {
  Address address;
  const void* raw = &peer.addr;
  if (peer.family == AF_INET6) {
    std::memcpy(address.bytes.data(), &static_cast<const sockaddr_in6*>(raw)->sin6_addr, 16);
  } else if (peer.family == AF_INET) {
    address.bytes[10] = address.bytes[11] = 0xff;
    std::memcpy(&address.bytes[12], &static_cast<const sockaddr_in*>(raw)->sin_addr, 4);
  } else {
    return std::nullopt;
  }
  return address;
}

bool needs_json_type(const Call& call) {
  const auto is_type = [](const auto& header) {
    return header.first.size() == 12 && to_lower(header.first) == "content-type";
  };
  return !call.body.empty() && std::ranges::none_of(call.headers, is_type);
}

// Null when the variable is unset or empty.
const char* environment_path(const char* name) {
  const char* path = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any
  return path && *path ? path : nullptr;
}

std::size_t keep_reply_piece(char* data, std::size_t /*one*/, std::size_t size, void* transfer) {
  return static_cast<Transfer*>(transfer)->keep({data, size}) ? size : 0;
}

}  // namespace

void initialise_curl() {
  static const bool ready = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
  ensure(ready, "libcurl starts");
}

std::string_view origin_of(std::string_view url) {
  const auto scheme_end = url.find("://");
  return url.substr(0, url.find_first_of("/?#", scheme_end == std::string_view::npos ? 0 : scheme_end + 3));
}

Transfer::Transfer(std::string_view origin, const Egress* guard, std::size_t max_reply_bytes)
    : guard_(guard),
      max_reply_bytes_(max_reply_bytes),
      host_(excerpt(authority_of(origin))),
      handle_(curl_easy_init()) {
  ensure(handle_ != nullptr, "libcurl has memory for a handle");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  set(CURLOPT_USERAGENT, "otium");
  set(CURLOPT_MAXAGE_CONN, max_idle_seconds);
  set(CURLOPT_CONNECTTIMEOUT, connect_timeout_seconds);
  set(CURLOPT_TCP_KEEPALIVE, 1L);  // a machine that vanishes sends no reset
  set(CURLOPT_TCP_KEEPIDLE, 15L);
  set(CURLOPT_TCP_KEEPINTVL, 5L);
  // With a folder of authorities as well as the bundle, each TLS connection would load them again. So there
  // is none unless the environment names one.
  set(CURLOPT_CAPATH, environment_path("SSL_CERT_DIR"));
  if (environment_path("SSL_CERT_FILE")) trust({});
  set(CURLOPT_ERRORBUFFER, error_text_.data());
  set(CURLOPT_WRITEFUNCTION, &keep_reply_piece);
  set(CURLOPT_WRITEDATA, this);
  set(CURLOPT_HEADERFUNCTION, &read_header);
  set(CURLOPT_HEADERDATA, this);
  set(CURLOPT_OPENSOCKETFUNCTION, &open_socket);
  set(CURLOPT_OPENSOCKETDATA, this);
  set(CURLOPT_PREREQFUNCTION, &count_send);
  set(CURLOPT_PREREQDATA, this);
  // Some gateways compress a response regardless of Accept-Encoding. With this option libcurl decodes it, and
  // `keep` limits the decoded size. A server that a user chose is not trusted with that CPU time.
  if (guard_ == nullptr) set(CURLOPT_ACCEPT_ENCODING, "identity");
  // A guarded call uses no proxy, since the guard would check the proxy's address in place of the real one.
  if (guard_ != nullptr || names_this_machine(host_)) set(CURLOPT_PROXY, "");
}

curl_socket_t Transfer::open_socket(void* self, curlsocktype /*purpose*/, curl_sockaddr* peer) {
  auto& transfer = *static_cast<Transfer*>(self);
  if (transfer.guard_ != nullptr) {
    const auto address = peer_address(*peer);
    if (!address || !transfer.guard_->permits(*address)) {
      transfer.progress_.address_refused = true;
      return CURL_SOCKET_BAD;
    }
    transfer.progress_.address_permitted = true;
  }
  return ::socket(peer->family, peer->socktype | SOCK_CLOEXEC, peer->protocol);
}

// libcurl calls this before it sends a request, also when it repeats one.
int Transfer::count_send(void* self, char* /*peer_ip*/, char* /*local_ip*/, int /*peer_port*/,
                         int /*local_port*/) {
  auto& transfer = *static_cast<Transfer*>(self);
  const bool is_resend = transfer.progress_.send_count++ > 0;
  return is_resend && transfer.call_.forbids_resend ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

void Transfer::trust(const std::string& ca_file) {
  const char* bundle = ca_file.empty() ? environment_path("SSL_CERT_FILE") : ca_file.c_str();
  if (!bundle) curl_easy_getinfo(handle(), CURLINFO_CAINFO, &bundle);  // the system's
  set(CURLOPT_CAINFO, bundle);
}

void Transfer::prepare(Call call) {
  if (call.url != call_.url) set(CURLOPT_URL, call.url.c_str());
  if (call.ca_file != call_.ca_file) trust(call.ca_file);
  if (call.timeout != call_.timeout) {
    set(CURLOPT_TIMEOUT_MS, std::clamp<long>(call.timeout / 1ms, 0, std::numeric_limits<int>::max()));
  }
  if (!header_lines_ || call.headers != call_.headers || needs_json_type(call) != typed_as_json_) {
    set_headers(call);
  }
  if (call.method != call_.method) set_method(call);
  call_ = std::move(call);
  if (call_.method != "GET" && call_.method != "HEAD") {
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(call_.body.size()));
    set(CURLOPT_POSTFIELDS, call_.body.data());
  }
  progress_ = {};
}

void Transfer::set_method(const Call& call) {
  set(CURLOPT_HTTPGET, 1L);
  if (call.method == "HEAD") set(CURLOPT_NOBODY, 1L);
  set(CURLOPT_CUSTOMREQUEST, call.method == "POST" ? nullptr : call.method.c_str());
}

void Transfer::set_headers(const Call& call) {
  typed_as_json_ = needs_json_type(call);

  curl_slist* lines = nullptr;
  for (const auto& [name, value] : call.headers) {
    auto line = value.empty() ? name + ";" : fmt::format("{}: {}", name, value);
    std::ranges::replace_if(line, [](char letter) { return letter == '\r' || letter == '\n'; }, ' ');
    lines = curl_slist_append(lines, line.c_str());
  }
  if (typed_as_json_) lines = curl_slist_append(lines, "Content-Type: application/json");
  lines = curl_slist_append(lines, "Expect:");  // or a large body waits for "100 Continue"
  set(CURLOPT_HTTPHEADER, lines);
  header_lines_.reset(lines);
}

bool Transfer::keep(std::string_view piece) {
  if (call_.discards_reply_body) return true;
  progress_.too_large = piece.size() > reply_limit() - progress_.body.size();
  if (!progress_.too_large) progress_.body.append(piece);
  return !progress_.too_large;
}

long Transfer::read(CURLINFO info) const {
  long value = 0;
  curl_easy_getinfo(handle(), info, &value);
  return value;
}

int Transfer::status() const { return static_cast<int>(read(CURLINFO_RESPONSE_CODE)); }

Duration Transfer::retry_after() const {
  curl_header* header = nullptr;
  if (curl_easy_header(handle(), "retry-after-ms", 0, CURLH_HEADER, -1, &header) == CURLHE_OK) {
    const std::string_view text = header->value;
    if (const auto count = parse_integer(text.substr(0, text.find('.')))) {
      return std::clamp<std::int64_t>(*count, 0, max_retry_after / 1ms) * 1ms;
    }
  }
  curl_off_t count = 0;
  curl_easy_getinfo(handle(), CURLINFO_RETRY_AFTER, &count);
  return std::clamp<curl_off_t>(count, 0, max_retry_after / 1s) * 1s;
}

// libcurl's own walk over a reply's headers compares each with all the others.
std::size_t Transfer::read_header(char* data, std::size_t /*one*/, std::size_t size, void* self) {
  Headers& found = static_cast<Transfer*>(self)->progress_.rate_headers;
  const std::string_view line(data, size);
  if (line.starts_with("HTTP/")) found.clear();
  const std::size_t colon = line.find(':');
  const auto lower = [](char letter) { return static_cast<char>(letter | ' '); };
  const std::string_view name = line.substr(0, colon);
  const auto name_contains = [&](std::string_view text) {
    return !std::ranges::search(name, text, {}, lower).empty();
  };
  if (colon != std::string_view::npos && (name_contains("ratelimit") || name_contains("service-tier")))
    found.emplace_back(to_lower(name), trim(line.substr(colon + 1)));
  return size;
}

bool Transfer::claim_repeat(CURLcode result) {
  const bool was_cut = result == CURLE_SEND_ERROR || result == CURLE_RECV_ERROR;
  return was_cut && !call_.forbids_resend && status() == 0 && read(CURLINFO_NUM_CONNECTS) == 0 &&
         !std::exchange(progress_.repeated, true);
}

Reply Transfer::conclude(CURLcode result) {
  Reply reply{.status = status()};
  if (result == CURLE_OK) {
    reply.body = std::move(progress_.body);
    if (reply.status >= 400) reply.retry_after = retry_after();
    reply.rate_headers = std::move(progress_.rate_headers);
  } else {
    explain(result, reply);
  }
  // Swapping frees the buffers, whereas assigning an empty string would keep their memory.
  std::string().swap(call_.body);
  std::string().swap(progress_.body);
  return reply;
}

void Transfer::explain(CURLcode result, Reply& reply) const {
  using enum Reply::Trouble;
  const auto blame = [&](Reply::Trouble trouble, std::string cause) {
    reply.trouble = trouble;
    reply.cause = std::move(cause);
  };
  const auto words = excerpt(error_text_[0] != 0 ? error_text_.data() : curl_easy_strerror(result));
  const auto system_error = static_cast<int>(read(CURLINFO_OS_ERRNO));

  if (progress_.too_large) {
    const auto limit = format_bytes(static_cast<std::int64_t>(reply_limit()));
    blame(too_large, fmt::format("the reply from {} is larger than {}", host_, limit));
  } else if (progress_.address_refused && !progress_.address_permitted) {
    blame(forbidden, fmt::format("{} has a private address that egress.allow does not list", host_));
  } else if (call_.forbids_resend && progress_.send_count > 0 && reply.status == 0 &&
             result != CURLE_OPERATION_TIMEDOUT) {
    blame(broken, fmt::format("{} closed the connection without a response", host_));
  } else if (result == CURLE_ABORTED_BY_CALLBACK || result == CURLE_WRITE_ERROR) {
    blame(broken, "the call was cancelled");
  } else if (result == CURLE_COULDNT_CONNECT && system_error != 0) {
    blame(unreachable,
          fmt::format("cannot connect to {}: {}", host_, std::generic_category().message(system_error)));
  } else if (result == CURLE_PEER_FAILED_VERIFICATION) {
    blame(unreachable,
          fmt::format("cannot connect to {}: {}; name a private authority in SSL_CERT_FILE, or in "
                      "a pool's ca_file",
                      host_, words));
  } else if (read(CURLINFO_REQUEST_SIZE) == 0) {
    blame(unreachable, fmt::format("cannot connect to {}: {}", host_,
                                   result == CURLE_OPERATION_TIMEDOUT ? "no response" : words));
  } else if (result == CURLE_OPERATION_TIMEDOUT) {
    blame(timed_out, fmt::format("{} did not reply within {}", host_, format_duration(call_.timeout)));
  } else {
    blame(broken, fmt::format("the connection to {} broke: {}", host_, words));
  }
}

}  // namespace otium::http
