#include "http/client.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include <fmt/core.h>

#include "http/egress.h"
#include "http/transfer.h"

namespace otium::http {
namespace {

using ConnectionCache = std::unique_ptr<CURLSH, ReleaseWith<curl_share_cleanup>>;

ConnectionCache make_connection_cache() {
  initialise_curl();
  ConnectionCache cache(curl_share_init());
  curl_share_setopt(cache.get(), CURLSHOPT_SHARE, CURL_LOCK_DATA_CONNECT);
  return cache;
}

// One call, with what libcurl's callbacks need to see of it.
class BlockingCall {
 public:
  BlockingCall(const Call& call, const ClientOptions& options, const Egress& egress, CURLSH* connections)
      : options_(options),
        transfer_(origin_of(call.url), call.guarded ? &egress : nullptr, options.max_reply_bytes) {
    transfer_.set(CURLOPT_SHARE, connections);
    if (!options.ca_file.empty()) transfer_.set(CURLOPT_CAINFO, options.ca_file.c_str());
    transfer_.set(CURLOPT_NOPROGRESS, 0L);
    transfer_.set(CURLOPT_XFERINFOFUNCTION, &on_progress);
    transfer_.set(CURLOPT_XFERINFODATA, this);
    transfer_.prepare(call);
  }

  void bound_only_silence(Duration timeout) {
    transfer_.set(CURLOPT_TIMEOUT_MS, 0L);
    transfer_.set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    transfer_.set(CURLOPT_LOW_SPEED_TIME, std::max<long>(timeout / 1s, 1));
  }

  void attach(const Upload& upload) {
    upload_ = &upload;
    form_.reset(curl_mime_init(transfer_.handle()));
    for (const auto& [name, value] : upload.fields)
      curl_mime_data(add_part(name), value.data(), value.size());
    curl_mimepart* file = add_part("file");
    curl_mime_filedata(file, upload.path.c_str());
    if (!upload.filename.empty()) curl_mime_filename(file, upload.filename.c_str());
    transfer_.set(CURLOPT_MIMEPOST, form_.get());
  }

  void stream_from(const StreamedBody& body) {
    body_ = &body;
    transfer_.set(CURLOPT_POSTFIELDS, static_cast<const char*>(nullptr));
    transfer_.set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.bytes));
    transfer_.set(CURLOPT_READFUNCTION, &on_room);
    transfer_.set(CURLOPT_READDATA, this);
  }

  void stream_to(const Client::Sink& sink, std::int64_t range_start) {
    sink_ = &sink;
    bytes_to_skip_ = static_cast<std::size_t>(range_start);
    transfer_.set(CURLOPT_WRITEFUNCTION, &on_piece);
    transfer_.set(CURLOPT_WRITEDATA, this);
  }

  Reply perform() { return transfer_.conclude(curl_easy_perform(transfer_.handle())); }

 private:
  curl_mimepart* add_part(const std::string& name) {
    curl_mimepart* part = curl_mime_addpart(form_.get());
    curl_mime_name(part, name.c_str());
    return part;
  }

  static int on_progress(void* self, curl_off_t /*to_receive*/, curl_off_t /*received*/, curl_off_t to_send,
                         curl_off_t sent) {
    const auto& call = *static_cast<BlockingCall*>(self);
    if (call.upload_ != nullptr && call.upload_->report && sent > 0) call.upload_->report(sent, to_send);
    return call.options_.is_cancelled && call.options_.is_cancelled() ? 1 : 0;
  }

  static std::size_t on_room(char* data, std::size_t /*one*/, std::size_t size, void* self) {
    auto& call = *static_cast<BlockingCall*>(self);
    if (call.sent_in_all_ >= call.body_->bytes) return 0;
    if (call.sent_of_piece_ == call.piece_.size()) {
      call.piece_ = call.body_->next().value_or("");
      call.sent_of_piece_ = 0;
      if (call.piece_.empty()) return CURL_READFUNC_ABORT;
    }
    const std::size_t copied = call.piece_.copy(data, size, call.sent_of_piece_);
    call.sent_of_piece_ += copied;
    call.sent_in_all_ += static_cast<std::int64_t>(copied);
    return copied;
  }

  static std::size_t on_piece(char* data, std::size_t /*one*/, std::size_t size, void* self) {
    auto& call = *static_cast<BlockingCall*>(self);
    const std::string_view piece(data, size);
    const bool taken =
        call.transfer_.status() / 100 == 2 ? call.write_to_sink(piece) : call.transfer_.keep(piece);
    return taken ? size : 0;
  }

  // A server that ignores the Range header sends the entire body, with status 200.
  bool write_to_sink(std::string_view chunk) {
    constexpr int partial_content = 206;
    const std::size_t skipped =
        transfer_.status() == partial_content ? 0 : std::min(bytes_to_skip_, chunk.size());
    bytes_to_skip_ -= skipped;
    return skipped == chunk.size() || (*sink_)(chunk.substr(skipped));
  }

  const ClientOptions& options_;
  const Upload* upload_ = nullptr;
  const Client::Sink* sink_ = nullptr;
  std::size_t bytes_to_skip_ = 0;
  const StreamedBody* body_ = nullptr;
  std::string piece_;  // of that body
  std::size_t sent_of_piece_ = 0;
  std::int64_t sent_in_all_ = 0;
  std::unique_ptr<curl_mime, ReleaseWith<curl_mime_free>> form_;
  Transfer transfer_;
};

}  // namespace

struct Client::State {
  ClientOptions options;
  Egress egress{options.egress_allow};
  // Guarded calls have their own connections, because an address is checked only when a connection is made.
  ConnectionCache guarded = make_connection_cache();
  ConnectionCache unguarded = make_connection_cache();

  BlockingCall begin(const Call& call) const {
    return {call, options, egress, (call.guarded ? guarded : unguarded).get()};
  }
};

Client::Client(ClientOptions options) : state_(new State{.options = std::move(options)}) {}
Client::Client(Client&&) noexcept = default;
Client& Client::operator=(Client&&) noexcept = default;
Client::~Client() = default;

Reply Client::send(const Call& call) { return state_->begin(call).perform(); }

Reply Client::send(const Call& call, const StreamedBody& body) {
  auto blocking = state_->begin(call);
  blocking.stream_from(body);
  return blocking.perform();
}

Reply Client::upload(const Call& call, const Upload& upload) {
  if (::access(upload.path.c_str(), R_OK) != 0) {
    return {.trouble = Reply::Trouble::broken,
            .cause = fmt::format("cannot read {}: {}", upload.path, std::generic_category().message(errno))};
  }
  // The server can then refuse a key or a size before the file is sent.
  Call announced = call;
  announced.headers.emplace_back("Expect", "100-continue");
  auto blocking = state_->begin(announced);
  blocking.bound_only_silence(call.timeout);
  blocking.attach(upload);
  return blocking.perform();
}

Reply Client::download(const Call& call, const Sink& sink) {
  Call request = call;
  if (call.range_start > 0) {
    request.headers.emplace_back("Range", fmt::format("bytes={}-", call.range_start));
    request.headers.emplace_back("Accept-Encoding", "identity");  // The offset counts uncompressed bytes.
  }
  auto blocking = state_->begin(request);
  blocking.bound_only_silence(call.timeout);
  blocking.stream_to(sink, call.range_start);
  return blocking.perform();
}

std::string url_encode(std::string_view text) {
  if (text.empty()) return {};  // libcurl reads a length of zero as "measure it"
  const std::unique_ptr<char, ReleaseWith<curl_free>> encoded(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())));
  return encoded.get();
}

}  // namespace otium::http
