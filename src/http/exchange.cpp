#include "http/exchange.h"

#include <sys/socket.h>

#include <utility>

#include <fmt/core.h>

#include "base/text.h"

namespace otium::http {
namespace {

constexpr std::int64_t small_body_bytes = 32 << 10;
// How much of a body is gathered before a worker takes it. No budget counts this buffer, so it is small.
constexpr std::size_t handover_bytes = 64 << 10;
constexpr std::size_t stream_block_bytes = 64 << 10;

Headers connection_values(MHD_Connection* connection, MHD_ValueKind kind) {
  Headers values;
  const auto collect = [](void* out, MHD_ValueKind, const char* name, const char* value) {
    static_cast<Headers*>(out)->emplace_back(name, value != nullptr ? value : "");
    return MHD_YES;
  };
  MHD_get_connection_values(connection, kind, collect, &values);
  return values;
}

}  // namespace

int socket_of(MHD_Connection* connection) {
  return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

Exchange::Exchange(ExchangeHost& host, MHD_Connection* connection, const char* method, const char* path,
                   const Server::Handler& handler)
    : host_(host), connection_(connection) {
  RequestHead head{.method = method,
                   .path = path,
                   .query = connection_values(connection, MHD_GET_ARGUMENT_KIND),
                   .headers = connection_values(connection, MHD_HEADER_KIND)};
  for (auto& [name, value] : head.headers) name = to_lower(name);
  if (!head.header("transfer-encoding")) {
    head.content_length = parse_integer(head.header("content-length").value_or("0"));
  }
  has_small_body_ = head.content_length && *head.content_length <= small_body_bytes;
  responder_ = handler(std::move(head));
}

bool Exchange::step(const char* piece, std::size_t& piece_size) {
  host_.note_progress(connection_);
  if (stage_ == Stage::head) return on_head();
  if (stage_ == Stage::checking_head) return on_head_checked();
  return piece_size > 0 ? on_piece(piece, piece_size) : on_end();
}

// A small body is read before the head is checked, so that a refusal need not close the connection.
bool Exchange::on_head() {
  stage_ = has_small_body_ ? Stage::body : Stage::checking_head;
  return has_small_body_ || offload(&Exchange::begin);
}

bool Exchange::on_head_checked() {
  stage_ = Stage::body;
  if (!response_) return true;
  host_.close_later(connection_);
  return queue_response();
}

bool Exchange::on_piece(const char* piece, std::size_t& piece_size) {
  if (response_) {
    piece_size = 0;
    return !interrupt_with_response();
  }
  if (buffer_.size() >= handover_bytes) return offload(&Exchange::deliver);
  buffer_.append(piece, std::exchange(piece_size, 0));
  return true;
}

bool Exchange::on_end() { return response_ ? queue_response() : offload(&Exchange::finish); }

bool Exchange::queue_response() {
  const auto read = [](void* self, std::uint64_t, char* out, std::size_t capacity) {
    return static_cast<Exchange*>(self)->copy_from_stream(out, capacity);
  };
  Response& response = *response_;
  const std::uint64_t length = response.stream_bytes ? *response.stream_bytes : MHD_SIZE_UNKNOWN;
  MHD_Response* wire =
      response.stream ? MHD_create_response_from_callback(length, stream_block_bytes, read, this, nullptr)
                      : MHD_create_response_from_buffer(response.body.size(), response.body.data(),
                                                        MHD_RESPMEM_PERSISTENT);
  if (wire == nullptr) return false;
  if (host_.draining()) response.headers.emplace_back("Connection", "close");
  for (const auto& [name, value] : response.headers)
    MHD_add_response_header(wire, name.c_str(), value.c_str());
  const MHD_Result queued = MHD_queue_response(connection_, response.status, wire);
  MHD_destroy_response(wire);
  return queued == MHD_YES;
}

// libmicrohttpd takes no response in the middle of a body, so a refusal there goes straight to the socket.
// Under TLS it cannot, and waits while the rest of the body is thrown away.
bool Exchange::interrupt_with_response() {
  if (MHD_get_connection_info(connection_, MHD_CONNECTION_INFO_GNUTLS_SESSION) != nullptr) return false;
  std::string text =
      fmt::format("HTTP/1.1 {} {}\r\nConnection: close\r\nContent-Length: {}\r\n", response_->status,
                  MHD_get_reason_phrase_for(response_->status), response_->body.size());
  for (const auto& [name, value] : response_->headers) text += fmt::format("{}: {}\r\n", name, value);
  text += "\r\n" + response_->body;
  send(socket_of(connection_), text.data(), text.size(), MSG_NOSIGNAL);
  host_.close_later(connection_);
  return true;
}

ssize_t Exchange::copy_from_stream(char* out, std::size_t capacity) {
  host_.note_progress(connection_);
  const std::size_t count = buffer_.copy(out, capacity, sent_from_buffer_);
  sent_from_buffer_ += count;
  if (count > 0) return static_cast<ssize_t>(count);
  if (stream_end_) return *stream_end_;
  return offload(&Exchange::pull_from_stream) ? 0 : MHD_CONTENT_READER_END_WITH_ERROR;
}

bool Exchange::offload(Job job) {
  if (!host_.suspend(connection_)) return false;
  post(job);
  return true;
}

// A server that is stopping skips the jobs that are still queued. The next `offload` then closes the
// connection.
void Exchange::post(Job job) {
  const WorkQueue queue = responder_->queue();
  queue.workers->post(queue.owner, [this, job] {
    if (!host_.stopping()) (this->*job)();
    if (next_job_ != nullptr) return post(std::exchange(next_job_, nullptr));
    host_.resume(connection_);
  });
}

void Exchange::begin() {
  has_begun_ = true;
  response_ = responder_->begin();
}

void Exchange::deliver() {
  if (!response_ && !buffer_.empty()) response_ = responder_->receive(buffer_);
  buffer_.clear();
}

void Exchange::finish() {
  // What the responder learns from the head decides on which queue the rest runs.
  if (!has_begun_) {
    begin();
    if (!response_) next_job_ = &Exchange::finish;
    return;
  }
  deliver();
  if (!response_) response_ = responder_->finish();
  buffer_.shrink_to_fit();
}

void Exchange::pull_from_stream() {
  std::string().swap(buffer_);  // frees the last piece before the next is made
  sent_from_buffer_ = 0;
  Result<std::string> piece = response_->stream();
  if (!piece) {
    stream_end_ = MHD_CONTENT_READER_END_WITH_ERROR;
  } else if (piece->empty()) {
    stream_end_ = MHD_CONTENT_READER_END_OF_STREAM;
  } else {
    buffer_ = *std::move(piece);
  }
}

}  // namespace otium::http
