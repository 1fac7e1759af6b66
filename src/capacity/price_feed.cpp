#include "capacity/price_feed.h"

#include <sys/mman.h>

#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "base/files.h"
#include "base/log.h"
#include "base/text.h"
#include "capacity/child.h"
#include "http/client.h"

namespace otium::capacity {
namespace {

constexpr Duration reading_timeout = 30s;
constexpr std::size_t max_price_bytes = 4096;
constexpr int failures_until_unknown = 3;

Failure no_price(std::string why) { return fail(Fault::unavailable, "no_price", std::move(why)); }

Result<std::string> fetch_price(const std::string& url, const std::stop_token& stop) {
  http::Client client(
      {.max_reply_bytes = max_price_bytes, .is_cancelled = [&] { return stop.stop_requested(); }});
  http::Reply reply = client.send({.method = "GET", .url = url, .timeout = reading_timeout});
  if (reply.succeeded()) return std::move(reply.body);
  return no_price(reply.cause.empty() ? fmt::format("its URL answers HTTP {}", reply.status) : reply.cause);
}

Result<std::string> ask_for_price(const Arguments& command, const std::stop_token& stop) {
  const File output(fdopen(memfd_create("price", MFD_CLOEXEC), "w+"));
  if (!output) return no_price("too many files are open");
  TRY(Child::run(command, {.standard = output.get()}, reading_timeout, stop));
  if (std::fseek(output.get(), 0, SEEK_SET) != 0) return no_price("its command's output cannot be read");
  std::string text(max_price_bytes, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), output.get()));
  return text;
}

Result<Money> read_price(const config::PriceSource& source, const std::stop_token& stop) {
  if (!source.file.empty()) return read_whole_file(source.file).and_then(parse_price);
  if (!source.url.empty()) return fetch_price(source.url, stop).and_then(parse_price);
  return ask_for_price(source.command, stop).and_then(parse_price);
}

}  // namespace

Result<Money> parse_price(std::string_view text) {
  for (const std::string_view prefix : {"\uFEFF", "$"}) {
    if (text.starts_with(prefix)) text.remove_prefix(prefix.size());
    text = trim(text);
  }
  double dollars = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), dollars);
  const bool is_price = error == std::errc() && end == text.end() && dollars >= 0 && dollars <= 1e6;
  if (!is_price) return no_price("it must be one number of dollars an hour, such as 0.60, in UTF-8");
  return Money{std::llround(dollars * 1e9)};
}

void PriceFeed::observe(Instant now) {
  if (const auto reading = reading_.take()) {
    failures_ = *reading ? 0 : failures_ + 1;
    trouble_ = *reading ? "" : reading->error().message;
    if (*reading) price_ = **reading;
    if (failures_ == 1) log::warn("a price cannot be read", {{"pool", pool_}, {"cause", trouble_}});
    if (failures_ >= failures_until_unknown) price_.reset();
  }
  if (!reading_.is_under_way() && next_reading_.is_due(now)) {
    next_reading_.set(now, source_.poll);
    reading_.begin([this](const std::stop_token& stop) { return read_price(source_, stop); });
  }
}

}  // namespace otium::capacity
