#include "cli/progress.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <thread>

#include <fmt/core.h>

#include "base/text.h"
#include "cli/display.h"
#include "cli/engine_warnings.h"
#include "cli/terminal.h"

namespace otium::cli {
namespace {

std::atomic<bool> interrupt_requested = false;

// While one exists, Ctrl-C and SIGTERM set `interrupt_requested` and do not end the process.
class InterruptGuard {
 public:
  InterruptGuard() {
    handle_with([](int) { interrupt_requested = true; });
  }
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;
  ~InterruptGuard() { handle_with(SIG_DFL); }

 private:
  static void handle_with(void (*handler)(int)) {
    std::signal(SIGINT, handler);
    std::signal(SIGTERM, handler);
  }
};

std::string draw_bar(const RunSetReport& report, std::size_t width) {
  const auto filled = static_cast<std::size_t>(report.ended()) * width /
                      static_cast<std::size_t>(std::max<std::int64_t>(report.total, 1));
  std::string bar;
  for (std::size_t i = 0; i < width; ++i) bar += i < filled ? "█" : "░";
  return bar;
}

// On a terminal it redraws its lines. Elsewhere it prints a line now and then, and sooner for a new remark.
// Under OTIUM_PROGRESS=json it prints a line of JSON each time, for the Python package.
class ProgressDisplay {
 public:
  ProgressDisplay() = default;
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay() { erase_lines(lines_drawn_); }

  void show(const RunSetReport& report, const std::vector<std::string>& remarks) {
    const Instant now = system_now();
    rate_.record(now, report.ended());
    for (const std::string& warning : take_engine_warnings()) {
      erase_lines(std::exchange(lines_drawn_, 0));
      warn(warning);
    }
    if (is_for_program_) return report_to_program(report, remarks);
    const std::string progress = describe_progress(report, rate_.per_second());
    if (is_terminal(Stream::err)) {
      redraw(report, progress, remarks);
      return;
    }
    const bool has_news = !remarks.empty() && remarks != logged_remarks_;
    const Duration quiet = now - logged_at_;
    if (quiet < (has_news ? 1s : 10s) || (!has_news && progress == logged_progress_ && quiet < 5min)) return;
    note(progress);
    for (const std::string& remark : remarks) note("  " + remark);
    logged_at_ = now;
    logged_progress_ = progress;
    logged_remarks_ = remarks;
  }

 private:
  static void report_to_program(const RunSetReport& report, const std::vector<std::string>& remarks) {
    const Json event = Json::object({{"event", "progress"},
                                     {"total", report.total},
                                     {"ended", report.ended()},
                                     {"failed", report.failed()},
                                     {"cost_usd", report.serialize_cost(report.cost)},
                                     {"remarks", Json::Array(remarks.begin(), remarks.end())}});
    put(Stream::err, event.dump() + '\n');
  }

  static bool is_json_wanted() {
    const char* form = std::getenv("OTIUM_PROGRESS");
    return form != nullptr && std::string_view(form) == "json";
  }

  void redraw(const RunSetReport& report, const std::string& progress,
              const std::vector<std::string>& remarks) {
    const std::size_t width = terminal_width(Stream::err);
    const std::size_t bar_width = std::clamp<std::size_t>(width, 70, 100) - 64;
    erase_lines(std::exchange(lines_drawn_, 0));
    draw(fmt::format("{} {}", draw_bar(report, bar_width), progress), Colour::plain);
    for (const std::string& remark : remarks) draw(remark, Colour::yellow);
  }

  void draw(std::string_view text, Colour colour) {
    const std::string line = on_one_line(text);
    put(Stream::err, line + "\n", colour);
    lines_drawn_ += 1 + (count_characters(line) - 1) / terminal_width(Stream::err);
  }

  bool is_for_program_ = is_json_wanted();
  RateMeter rate_;
  std::size_t lines_drawn_ = 0;
  Instant logged_at_ = system_now();
  std::string logged_progress_;
  std::vector<std::string> logged_remarks_;
};

}  // namespace

void RateMeter::record(Instant at, std::int64_t ended) {
  samples_.emplace_back(at, ended);
  // Keeps the last minute of samples, or more if fewer than five items ended in that time.
  constexpr std::size_t most_samples = 4000;
  const auto is_stale = [&] { return at - samples_[1].first > 1min && ended - samples_[1].second >= 5; };
  while (samples_.size() > most_samples || (samples_.size() > 2 && is_stale())) samples_.pop_front();
}

double RateMeter::per_second() const {
  if (samples_.empty()) return 0;
  const Duration span = samples_.back().first - samples_.front().first;
  return span < 500ms ? 0
                      : static_cast<double>(samples_.back().second - samples_.front().second) / seconds(span);
}

std::string describe_progress(const RunSetReport& report, double items_per_second) {
  std::string text = fmt::format("{}/{} done, {} failed", format_count(report.ended()),
                                 format_count(report.total), format_count(report.failed()));
  if (items_per_second >= 10) {
    text += fmt::format(", {}/s", format_count(std::llround(items_per_second)));
  } else if (items_per_second > 0) {
    text += fmt::format(", {:.2g}/s", items_per_second);
  }
  text += ", " + format_cost(report.serialize_cost(report.cost));
  const auto left = static_cast<double>(report.total - report.ended());
  // A shortcut ends most of its rows at once, so the rate says nothing of the time left.
  if (items_per_second > 0 && left > 0 && report.shortcuts.empty()) {
    text += fmt::format(", {} left", format_duration(from_seconds(std::ceil(left / items_per_second))));
  }
  return text;
}

Result<RunSetReport> follow(const std::function<Result<RunSetReport>()>& poll,
                            const std::string& when_interrupted) {
  const InterruptGuard guard;
  ProgressDisplay display;
  RunSetReport report = TRY(poll());
  std::vector<std::string> remarks = describe_holds(report);
  for (Duration pause = 20ms; report.is_running(); pause = std::min<Duration>(pause * 5 / 4, 500ms)) {
    if (interrupt_requested) {
      return interrupted(fmt::format("{} of {} have ended. {}", format_count(report.ended()),
                                     counted(report.total, "item"), when_interrupted));
    }
    display.show(report, remarks);
    std::this_thread::sleep_for(pause);
    Result<RunSetReport> latest = poll();
    if (!latest && latest.error().fault != Fault::unavailable) return latest;
    remarks = latest ? describe_holds(*latest) : std::vector{"trying again: " + latest.error().message};
    if (latest) report = *std::move(latest);
  }
  return report;
}

}  // namespace otium::cli
