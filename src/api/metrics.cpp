#include "api/metrics.h"

#include <fmt/core.h>

namespace otium::api {
namespace {

void declare_metric(std::string& text, MetricType type, std::string_view name, std::string_view help) {
  constexpr std::array type_names{"counter", "gauge", "histogram"};
  text += fmt::format("# HELP otium_{0} {1}\n# TYPE otium_{0} {2}\n", name, help,
                      type_names.at(static_cast<std::size_t>(type)));
}

}  // namespace

void write_metric(std::string& text, MetricType type, std::string_view name, std::string_view help,
                  std::int64_t value) {
  declare_metric(text, type, name, help);
  text += fmt::format("otium_{} {}\n", name, value);
}

void write_metric(std::string& text, MetricType type, std::string_view name, std::string_view help,
                  Money value) {
  declare_metric(text, type, name, help);
  text += fmt::format("otium_{} {}\n", name, value.dollars());
}

void RequestMetrics::record(std::string_view method, std::string_view route, int status, Duration took) {
  const std::string labels = fmt::format(R"(method="{}",route="{}")", method, route);
  const std::lock_guard lock(mutex_);
  Series& series = by_labels_[labels];
  ++series.by_status[status];
  ++series.count;
  series.total += took;
  for (std::size_t bucket = 0; bucket < bucket_bounds.size(); ++bucket) {
    if (took <= bucket_bounds.at(bucket)) ++series.within_bound.at(bucket);
  }
}

void RequestMetrics::write(std::string& text) const {
  const std::lock_guard lock(mutex_);
  declare_metric(text, MetricType::counter, "http_requests_total", "Requests answered.");
  for (const auto& [labels, series] : by_labels_) {
    for (const auto& [status, count] : series.by_status) {
      text += fmt::format("otium_http_requests_total{{{},status=\"{}\"}} {}\n", labels, status, count);
    }
  }
  constexpr std::string_view name = "http_request_duration_seconds";
  declare_metric(text, MetricType::histogram, name, "Time until a response begins.");
  for (const auto& [labels, series] : by_labels_) {
    for (std::size_t bucket = 0; bucket < bucket_bounds.size(); ++bucket) {
      text += fmt::format("otium_{}_bucket{{{},le=\"{}\"}} {}\n", name, labels,
                          seconds(bucket_bounds.at(bucket)), series.within_bound.at(bucket));
    }
    text += fmt::format("otium_{}_bucket{{{},le=\"+Inf\"}} {}\n", name, labels, series.count);
    text += fmt::format("otium_{}_sum{{{}}} {}\n", name, labels, seconds(series.total));
    text += fmt::format("otium_{}_count{{{}}} {}\n", name, labels, series.count);
  }
}

}  // namespace otium::api
