#include "cli/eval/text_report.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "cli/display.h"
#include "cli/shortcuts.h"
#include "cli/terminal.h"

namespace otium::cli {
namespace {

using eval::as_percent;

constexpr std::size_t most_listed = 3;

std::string brief(std::string_view text) { return excerpt(text, 60); }

void print_line(std::string_view label, std::string_view text) {
  put(Stream::out, fmt::format("    {:<13} ", label), Colour::dim);
  print(on_one_line(text));
}

void print_accuracy(const eval::Accuracy& accuracy) {
  print_line("accuracy",
             fmt::format("{} ({} of {}); 95% interval {} to {}", as_percent(accuracy.share()),
                         format_count(accuracy.correct), format_count(accuracy.total),
                         as_percent(accuracy.interval().low), as_percent(accuracy.interval().high)));
  if (const std::optional<double> f1 = accuracy.macro_f1())
    print_line("macro-F1", fmt::format("{:.3f}", *f1));
  std::string_view heading = "worst labels";
  for (const eval::LabelScore& label : accuracy.worst_labels(most_listed)) {
    print_line(std::exchange(heading, ""),
               fmt::format("{}: found {} of {}, and was wrongly given {}", brief(label.label),
                           format_count(label.correct), format_count(label.support),
                           counted(label.given - label.correct, "time")));
  }
  heading = "confusions";
  for (std::size_t index = 0; index < std::min(accuracy.confusions.size(), most_listed); ++index) {
    const auto& [expected, got, count] = accuracy.confusions[index];
    print_line(std::exchange(heading, ""), fmt::format("{} × {} → {}", format_count(count), brief(expected),
                                                       got ? brief(*got) : "(no answer)"));
  }
}

void print_learned(const eval::Score& score) {
  if (score.learned == 0) return;
  const auto describe = [](std::int64_t correct, std::int64_t total) {
    const double share = static_cast<double>(correct) / static_cast<double>(std::max<std::int64_t>(total, 1));
    return fmt::format("{} ({} of {})", as_percent(share), format_count(correct), format_count(total));
  };
  print_line("learned rows", describe(score.learned_correct, score.learned));
  print_line("asked rows",
             describe(score.accuracy.correct - score.learned_correct, score.accuracy.total - score.learned));
}

void print_mean(const eval::Mean& mean, std::int64_t items) {
  print_line("mean", mean.value() ? fmt::format("{:.6g}, over {} of {}", *mean.value(),
                                                format_count(mean.total), counted(items, "item"))
                                  : "no item has a value");
}

}  // namespace

void print_report(const eval::Report& report) {
  for (std::size_t question = 0; question < report.questions.size(); ++question) {
    const auto& [path, column] = report.questions[question];
    put(Stream::out,
        fmt::format("{}{}{}\n", question > 0 ? "\n" : "", path,
                    column ? ", against the column " + *column : ""),
        Colour::bold);
    for (std::size_t index = 0; index < report.variants.size(); ++index) {
      const eval::Variant& variant = report.variants[index];
      put(Stream::out, fmt::format("\n  {}\n", on_one_line(variant.name())), Colour::bold);
      if (column) print_accuracy(variant.scores[question].accuracy);
      if (!column) print_mean(variant.scores[question].mean, variant.items);
      print_learned(variant.scores[question]);
      for (const auto& [step, shortcut] : variant.shortcuts)
        print_line("shortcut", describe_shortcut(step, shortcut));
      print_line("cost", variant.is_unpriced
                             ? "unpriced"
                             : fmt::format("{} for 1,000 items{}", format_dollars(variant.cost_of_thousand()),
                                           variant.has_example_prices ? " at example prices" : ""));
      for (const eval::Comparison& comparison : report.comparisons) {
        if (comparison.variant == index && comparison.question == question)
          print_line("vs the first", comparison.verdict());
      }
    }
  }
  if (report.is_simulated) print("\nThe backend is simulated, so these figures say nothing about a model.");
}

}  // namespace otium::cli
