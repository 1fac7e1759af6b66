#pragma once

#include <microhttpd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "http/server.h"

namespace otium::http {

// What an exchange needs of its server.
class ExchangeHost {
 public:
  // Keeps the connection suspended until `resume`. False when the server is stopping.
  virtual bool suspend(MHD_Connection* connection) = 0;
  virtual void resume(MHD_Connection* connection) = 0;
  virtual bool stopping() const = 0;

  virtual void note_progress(MHD_Connection* connection) = 0;
  virtual void close_later(MHD_Connection* connection) = 0;  // for one that ends with its body unread
  virtual bool draining() const = 0;

 protected:
  ~ExchangeHost() = default;
};

// One request and its response. The network thread and a worker take turns at it: a worker has it only while
// its connection is suspended.
class Exchange {
 public:
  Exchange(ExchangeHost& host, MHD_Connection* connection, const char* method, const char* path,
           const Server::Handler& handler);

  // libmicrohttpd calls once for the head, once for each piece of the body and once for the end. A call that
  // suspends the connection is repeated on resuming. False closes the connection.
  bool step(const char* piece, std::size_t& piece_size);

 private:
  enum class Stage : std::uint8_t { head, checking_head, body };
  using Job = void (Exchange::*)();

  // On the network thread.
  bool on_head();
  bool on_head_checked();
  bool on_piece(const char* piece, std::size_t& piece_size);
  bool on_end();
  bool queue_response();
  bool interrupt_with_response();
  ssize_t copy_from_stream(char* out, std::size_t capacity);
  bool offload(
      Job job);  // suspends the connection until a worker has run `job`; false when the server is stopping

  void post(Job job);

  // On a worker.
  void begin();
  void deliver();
  void finish();
  void pull_from_stream();

  ExchangeHost& host_;
  MHD_Connection* connection_;
  Stage stage_ = Stage::head;
  bool has_small_body_ = false;
  bool has_begun_ = false;
  Job next_job_ = nullptr;  // set by a job that has more to do on another queue
  std::unique_ptr<Responder> responder_;
  std::optional<Response> response_;  // its stream may refer to the responder
  std::string buffer_;                // of the request's body, then of the response's stream
  std::size_t sent_from_buffer_ = 0;
  std::optional<ssize_t> stream_end_;  // how it ended
};

int socket_of(MHD_Connection* connection);

}  // namespace otium::http
