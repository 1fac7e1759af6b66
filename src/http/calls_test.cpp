#include <arpa/inet.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <thread>

#include <gmock/gmock.h>

#include "base/text.h"
#include "http/client.h"
#include "http/multiplexer.h"
#include "http/multiplexer_thread.h"

namespace otium::http {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using enum Reply::Trouble;

std::string wire_reply(std::string_view status, const std::string& body, const std::string& headers = {}) {
  return "HTTP/1.1 " + std::string(status) + "\r\n" + headers +
         "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
}

// A server on bare sockets, so that it can misbehave. Most paths echo the request as it arrived.
class WireServer {
 public:
  WireServer() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    EXPECT_EQ(bind(listener_, reinterpret_cast<sockaddr*>(&address), size), 0);
    getsockname(listener_, reinterpret_cast<sockaddr*>(&address), &size);
    origin_ = "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port));
  }
  ~WireServer() {
    shutdown(listener_, SHUT_RDWR);
    if (acceptor_.joinable()) acceptor_.join();
    close(listener_);
  }

  void listen() {
    ::listen(listener_, 512);
    acceptor_ = std::thread([this] {
      std::vector<std::jthread> connections;
      for (int peer = 0; (peer = accept(listener_, nullptr, nullptr)) >= 0;) {
        ++accepted;
        connections.emplace_back([peer] {
          while (serve(peer)) {
          }
          close(peer);
        });
      }
    });
  }

  Call call(const std::string& path, std::string body = {}) const {
    return {.url = origin_ + path, .body = std::move(body)};
  }

  std::atomic<int> accepted = 0;

 private:
  static bool is_whole(std::string_view request) {
    const auto head_end = request.find("\r\n\r\n");
    if (head_end == std::string::npos) return false;
    const auto field = request.find("Content-Length: ");
    if (field > head_end) return true;
    const auto digits = request.substr(field + 16, request.find('\r', field) - field - 16);
    return std::ssize(request.substr(head_end + 4)) >= parse_integer(digits).value();
  }

  static std::string reply_to(const std::string& path, const std::string& request) {
    if (path == "/silent") return "";
    if (path == "/cut") return "HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\nshort";
    if (path == "/huge") return wire_reply("200 OK", std::string(max_answer_bytes + 1, 'x'));
    if (path == "/moved") return wire_reply("302 Found", "", "Location: /\r\n");
    if (path == "/busy") return wire_reply("429 Slow", "later", "Retry-After: 20\r\n");
    if (path == "/busy-ms") return wire_reply("429 Slow", "", "Retry-After: 20\r\nretry-after-ms: 250.5\r\n");
    return wire_reply("200 OK", request);
  }

  static bool serve(int peer) {
    std::string request;
    while (!is_whole(request)) {
      std::array<char, 4096> buffer{};
      const auto count = read(peer, buffer.data(), buffer.size());
      if (count <= 0) return false;
      request.append(buffer.data(), count);
    }
    const auto start = request.find(' ') + 1;
    const auto path = request.substr(start, request.find(' ', start) - start);
    const auto reply = reply_to(path, request);
    send(peer, reply.data(), reply.size(), MSG_NOSIGNAL);
    return path != "/cut" && path != "/then-close";
  }

  int listener_ = socket(AF_INET, SOCK_STREAM, 0);
  std::string origin_;
  std::thread acceptor_;
};

// What the blocking client and the multiplexer must do alike.
class Calls : public testing::TestWithParam<bool> {
 protected:
  Reply make(Call call) {
    if (GetParam()) return client.send(call);
    multiplexer->start(1, std::move(call));
    return std::move(multiplexer->wait(1min).at(0).reply);
  }
  void allow(const std::vector<std::string>& ranges) {
    client = Client({.egress_allow = ranges});
    multiplexer.emplace(ranges);
  }
  void SetUp() override {
    server.listen();
    allow({});
  }

  WireServer server;
  Client client;
  std::optional<Multiplexer> multiplexer;
};
INSTANTIATE_TEST_SUITE_P(Both, Calls, testing::Bool(),
                         [](const auto& blocking) { return blocking.param ? "Client" : "Multiplexer"; });

TEST_P(Calls, EachGoesAsGivenOverOneConnection) {
  Call patch = server.call("/a", "{}");
  patch.method = "PATCH";
  patch.headers = {{"Content-Type", "text/plain"}, {"X-Note", "one\r\nX-Evil: two"}};
  const auto first = make(patch).body;
  EXPECT_THAT(first,
              AllOf(StartsWith("PATCH /a "), HasSubstr("X-Note: one  X-Evil"), Not(HasSubstr("json"))));

  Call get = server.call("/b");
  get.method = "GET";
  EXPECT_THAT(make(get).body, AllOf(StartsWith("GET /b "), Not(HasSubstr("X-Note")), EndsWith("\r\n\r\n")));

  const std::string large(2'000'000, 'x');
  const auto third = make(server.call("/c", large)).body;
  EXPECT_THAT(third.substr(0, 300),
              AllOf(StartsWith("POST /c "), HasSubstr("application/json"), Not(HasSubstr("Expect"))));
  EXPECT_TRUE(third.ends_with(large));
  EXPECT_EQ(server.accepted, 1);
}

TEST_P(Calls, SurviveAConnectionThatTheServerClosed) {
  for (int round = 0; round < 200; ++round) EXPECT_EQ(make(server.call("/then-close", "{}")).cause, "");
}

TEST_P(Calls, ReadRetryAfterAndFollowNoRedirect) {
  EXPECT_EQ(make(server.call("/busy")).retry_after, 20s);
  EXPECT_EQ(make(server.call("/busy-ms")).retry_after, 250ms);
  EXPECT_EQ(make(server.call("/moved")).status, 302);
}

TEST_P(Calls, NameTheirTrouble) {
  EXPECT_EQ(make(server.call("/cut")).trouble, broken);
  EXPECT_EQ(make(server.call("/huge")).trouble, too_large);
  Call for_status = server.call("/huge");
  for_status.discards_reply_body = true;
  const Reply status_only = make(for_status);
  EXPECT_TRUE(status_only.succeeded());
  EXPECT_EQ(status_only.body.size(), 0);

  ASSERT_TRUE(make(server.call("/")).succeeded());
  Call silent = server.call("/silent");
  silent.timeout = 500ms;
  EXPECT_EQ(make(silent).trouble, timed_out);

  const WireServer deaf;
  const Reply refused = make(deaf.call("/"));
  EXPECT_EQ(refused.trouble, unreachable);
  EXPECT_THAT(refused.cause, HasSubstr("Connection refused"));
  EXPECT_EQ(make({.url = "file:///dev/null"}).trouble, unreachable);
}

TEST_P(Calls, AGuardedOneNeverRidesAnUnguardedConnection) {
  Call call = server.call("/");
  ASSERT_TRUE(make(call).succeeded());
  call.guarded = true;
  EXPECT_EQ(make(call).trouble, forbidden);
  EXPECT_EQ(server.accepted, 1);

  allow({"127.0.0.1"});
  EXPECT_TRUE(make(call).succeeded());
}

template <class>
class Multiplexers : public testing::Test {};
using BothMultiplexers = testing::Types<Multiplexer, MultiplexerThread>;
TYPED_TEST_SUITE(Multiplexers, BothMultiplexers);

TYPED_TEST(Multiplexers, MatchRepliesToTicketsAcrossGroups) {
  WireServer server;
  server.listen();
  TypeParam multiplexer({});
  const auto start = [&](std::uint64_t ticket) {
    multiplexer.start(ticket, server.call("/", "#" + std::to_string(ticket)));
  };
  std::uint64_t started = 0;
  while (started < 100) start(started++);
  multiplexer.start(5000, server.call("/"));
  multiplexer.abandon(5000);

  for (int left = 1000; left > 0;) {
    for (const auto& [ticket, reply] : multiplexer.wait(1min)) {
      ASSERT_LT(ticket, 1000U);
      ASSERT_THAT(reply.body, EndsWith("#" + std::to_string(ticket))) << reply.cause;
      --left;
      if (started < 1000) start(started++);
    }
  }
  EXPECT_LE(server.accepted, 128);
}

TYPED_TEST(Multiplexers, NeverReturnAnAbandonedCallForTheNextWithItsTicket) {
  WireServer server;
  server.listen();
  TypeParam multiplexer({});
  for (int round = 0; round < 200; ++round) {
    multiplexer.start(1, server.call("/", "abandoned"));
    multiplexer.wait(round * 5us);  // so that it is abandoned at every stage of its way
    multiplexer.abandon(1);
    multiplexer.start(1, server.call("/", "wanted"));
    EXPECT_THAT(multiplexer.wait(1min).at(0).reply.body, EndsWith("wanted"));
  }
}

TYPED_TEST(Multiplexers, EndOneWaitForAnInterrupt) {
  TypeParam multiplexer({});
  for (int round = 0; round < 3; ++round) {
    const std::jthread other([&] { multiplexer.interrupt(); });
    EXPECT_TRUE(multiplexer.wait(Duration::max()).empty());
  }
}

TEST(Client, UploadsAFileAfterItsFields) {
  WireServer server;
  server.listen();
  const auto path = testing::TempDir() + "upload-" + std::to_string(getpid());
  std::ofstream(path) << "the content";
  const Upload upload{.path = path, .filename = "items.jsonl", .fields = {{"purpose", "batch"}}};
  Client client;
  EXPECT_THAT(client.upload(server.call("/"), upload).body,
              testing::ContainsRegex("multipart/form-data.*purpose.*batch.*items.jsonl.*the content"));
  unlink(path.c_str());
  EXPECT_THAT(client.upload(server.call("/"), upload).cause, HasSubstr("No such file"));
}

TEST(Client, StreamsOnlyASuccessfulBody) {
  WireServer server;
  server.listen();
  Client client;
  std::size_t received = 0;
  const auto count = [&](std::string_view piece) { return (received += piece.size()) > 0; };
  EXPECT_EQ(client.download(server.call("/busy"), count).body, "later");
  EXPECT_TRUE(client.download(server.call("/huge"), count).succeeded());
  EXPECT_EQ(received, max_answer_bytes + 1);
}

TEST(Client, CanBeCancelled) {
  WireServer server;
  server.listen();
  EXPECT_EQ(Client({.is_cancelled = [] { return true; }}).send(server.call("/silent")).trouble, broken);
}

TEST(UrlEncode, LeavesOnlyUnreservedCharacters) { EXPECT_EQ(url_encode("a b/c?é~"), "a%20b%2Fc%3F%C3%A9~"); }

}  // namespace
}  // namespace otium::http
