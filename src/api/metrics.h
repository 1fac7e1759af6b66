#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "base/money.h"
#include "base/time.h"

// Prometheus's text format.
namespace otium::api {

enum class MetricType : std::uint8_t { counter, gauge, histogram };

// A metric with no labels. Its name gets the prefix `otium_`.
void write_metric(std::string& text, MetricType type, std::string_view name, std::string_view help,
                  std::int64_t value);
void write_metric(std::string& text, MetricType type, std::string_view name, std::string_view help,
                  Money value);

// Safe to use from any thread.
class RequestMetrics {
 public:
  // `route` is a pattern and never a path, so that the number of series is bounded.
  void record(std::string_view method, std::string_view route, int status, Duration took);
  void write(std::string& text) const;

 private:
  static constexpr std::array<Duration, 8> bucket_bounds{1ms, 5ms, 10ms, 50ms, 250ms, 1s, 5s, 30s};

  struct Series {
    std::map<int, std::int64_t> by_status;
    std::array<std::int64_t, bucket_bounds.size()> within_bound{};
    std::int64_t count = 0;
    Duration total{};
  };

  mutable std::mutex mutex_;
  std::map<std::string, Series> by_labels_;
};

}  // namespace otium::api
