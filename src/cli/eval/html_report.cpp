#include "cli/eval/html_report.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "base/text.h"
#include "cli/display.h"
#include "cli/eval/html_head.h"
#include "cli/shortcuts.h"
#include "cli/terminal.h"

namespace otium::cli {
namespace {

using eval::as_percent;

constexpr std::size_t most_rows = 300;
constexpr std::size_t longest_text = 400;
constexpr std::size_t most_labels_in_matrix = 100;
constexpr std::size_t most_confusions = 10;
constexpr std::string_view no_answer = "<i>no answer</i>";

// Every text of a user's or a model's passes through here.
std::string escaped(std::string_view text) {
  std::string html;
  for (const char letter : printable(excerpt(text, longest_text))) {
    const bool is_markup = std::string_view("<>&\"'").contains(letter);
    html += is_markup ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return html;
}

std::string heading_of(const eval::Report& report, std::size_t variant) {
  return fmt::format(R"(<span class="badge">{}</span> {})", variant + 1,
                     escaped(report.variants[variant].name()));
}

std::string score_cells(const eval::Question& question, const eval::Score& score) {
  if (!question.column) {
    return fmt::format(R"(<td class="number"><b>{}</b><td class="number">{})",
                       score.mean.value() ? fmt::format("{:.6g}", *score.mean.value()) : "",
                       format_count(score.mean.total));
  }
  const eval::Accuracy& accuracy = score.accuracy;
  return fmt::format(
      R"(<td class="number"><b>{}</b><td class="number">{} to {}<td class="number">{} of {}<td class="number">{})",
      as_percent(accuracy.share()), as_percent(accuracy.interval().low), as_percent(accuracy.interval().high),
      format_count(accuracy.correct), format_count(accuracy.total),
      accuracy.macro_f1() ? fmt::format("{:.3f}", *accuracy.macro_f1()) : "");
}

std::string summary_table(const eval::Report& report, std::size_t question) {
  std::string html = "<div class=\"scroll\"><table><tr><th>Variant";
  const std::vector<std::string_view> headings =
      report.questions[question].column
          ? std::vector<std::string_view>{"Accuracy", "95% interval", "Right", "Macro-F1"}
          : std::vector<std::string_view>{"Mean", "Items with a value"};
  for (const std::string_view heading : headings) html += fmt::format(R"(<th class="number">{})", heading);
  html += "<th class=\"number\">1,000 items\n";
  for (std::size_t index = 0; index < report.variants.size(); ++index) {
    const eval::Variant& variant = report.variants[index];
    html += fmt::format("<tr><td>{}{}<td class=\"number\">{}\n", heading_of(report, index),
                        score_cells(report.questions[question], variant.scores[question]),
                        variant.is_unpriced ? "unpriced" : format_dollars(variant.cost_of_thousand()));
  }
  html += "</table></div>\n";
  for (std::size_t index = 0; index < report.variants.size(); ++index) {
    for (const auto& [step, shortcut] : report.variants[index].shortcuts)
      html += fmt::format("<p>In {}, the shortcut of {}\n", heading_of(report, index),
                          escaped(describe_shortcut(step, shortcut)));
  }
  for (const eval::Comparison& comparison : report.comparisons) {
    if (comparison.question != question) continue;
    html += fmt::format("<p>Against the first, {} {}.\n", heading_of(report, comparison.variant),
                        escaped(comparison.verdict()));
  }
  return html;
}

// Each variant is a numbered dot, with a bar for its interval.
std::string accuracy_against_cost(const eval::Report& report, std::size_t question) {
  constexpr int left = 60;
  constexpr int width = 540;
  constexpr int bottom = 270;
  constexpr int height = 250;
  constexpr int ticks = 4;
  Money dearest;
  for (const eval::Variant& variant : report.variants)
    dearest = std::max(dearest, variant.cost_of_thousand());
  const double right_edge = std::max(1.1 * static_cast<double>(dearest.nanos), 1.0 * ticks);
  const auto y_of = [](double share) { return bottom - height * share; };

  std::string svg =
      R"(<h3>Accuracy against cost</h3><svg viewBox="0 0 640 320" role="img" aria-label="Accuracy against cost">)";
  for (int tick = 0; tick <= ticks; ++tick) {
    const double share = 1.0 * tick / ticks;
    svg += fmt::format(
        R"(<path class="grid" d="M{0} {1}h{2}"/><text x="{3}" y="{1}" dy="4" text-anchor="end">{4:.0f}%</text>)",
        left, y_of(share), width, left - 14, 100 * share);
    if (tick > 0 && dearest == Money{}) continue;
    svg += fmt::format(R"(<text x="{}" y="{}" text-anchor="middle">{}</text>)", left + width * share,
                       bottom + 24, format_dollars({static_cast<std::int64_t>(right_edge * share)}));
  }
  svg += fmt::format(R"(<text x="{}" y="{}" text-anchor="middle">Cost of 1,000 items</text>)",
                     left + width / 2, bottom + 44);
  for (std::size_t index = 0; index < report.variants.size(); ++index) {
    const eval::Variant& variant = report.variants[index];
    const eval::Accuracy& accuracy = variant.scores[question].accuracy;
    const double x = left + width * static_cast<double>(variant.cost_of_thousand().nanos) / right_edge;
    svg += fmt::format(
        R"(<g class="dot"><title>{0}</title><path d="M{1:.1f} {2:.1f}V{3:.1f}"/><circle cx="{1:.1f}" cy="{4:.1f}" r="9"/>)"
        R"(<text x="{1:.1f}" y="{4:.1f}" dy="4" text-anchor="middle">{5}</text></g>)",
        escaped(variant.name()), x, y_of(accuracy.interval().low), y_of(accuracy.interval().high),
        y_of(accuracy.share()), index + 1);
  }
  return svg + "</svg>\n";
}

std::string matrix_cell(std::int64_t count, const eval::LabelScore& row, bool is_right) {
  if (count == 0) return "<td>";
  const double shade = 0.12 + 0.5 * static_cast<double>(count) / static_cast<double>(row.support);
  return fmt::format(R"(<td class="{}" style="--shade:{:.2f}">{})", is_right ? "hit" : "miss", shade,
                     format_count(count));
}

// The last column of counts holds every answer that has no column of its own, and the rows without one.
std::string confusion_matrix(const eval::Accuracy& accuracy) {
  const bool is_whole = accuracy.labels.size() <= most_labels_in_matrix;
  const std::vector<eval::LabelScore> labels =
      is_whole ? accuracy.labels : accuracy.worst_labels(most_labels_in_matrix);
  if (labels.empty()) return "";
  std::map<std::pair<std::string_view, std::string_view>, std::int64_t> counts;
  for (const auto& [expected, got, count] : accuracy.confusions) {
    if (got) counts[{expected, *got}] = count;
  }
  std::string html = fmt::format("<p class=\"note\">Each row is a label{}, and each column an answer.",
                                 is_whole ? "" : " of those that fare worst");
  html += R"(<div class="scroll"><table class="matrix"><tr><th>)";
  for (const eval::LabelScore& label : labels)
    html += fmt::format("<th><span>{}</span>", escaped(label.label));
  html += "<th><span><i>other, or none</i></span><th>Recall<th>Precision\n";
  for (const eval::LabelScore& row : labels) {
    html += fmt::format("<tr><th>{}", escaped(row.label));
    std::int64_t rest = row.support;
    for (const eval::LabelScore& column : labels) {
      const std::int64_t count = &column == &row ? row.correct : counts[{row.label, column.label}];
      html += matrix_cell(count, row, &column == &row);
      rest -= count;
    }
    html += fmt::format("{}<td>{}<td>{}\n", matrix_cell(rest, row, false), as_percent(row.recall()),
                        row.given > 0 ? as_percent(row.precision()) : "");
  }
  return html + "</table></div>\n";
}

std::string commonest_confusions(const eval::Accuracy& accuracy) {
  if (accuracy.confusions.empty()) return "";
  std::string html = R"(<div class="scroll"><table><tr><th>Label<th>Was answered<th class="number">Rows)";
  for (std::size_t index = 0; index < std::min(accuracy.confusions.size(), most_confusions); ++index) {
    const auto& [expected, got, count] = accuracy.confusions[index];
    html += fmt::format("<tr><td>{}<td>{}<td class=\"number\">{}\n", escaped(expected),
                        got ? escaped(*got) : std::string(no_answer), format_count(count));
  }
  return html + "</table></div>\n";
}

std::string answer_cell(const eval::Mark& mark) {
  const std::string answer = mark.answer ? escaped(mark.answer->text()) : std::string(no_answer);
  if (!mark.is_right) return "<td>" + answer;
  return fmt::format(R"(<td class="{}">{})", *mark.is_right ? "right" : "wrong", answer);
}

std::string disagreements_table(const eval::Report& report, const Disagreements& disagreements) {
  if (disagreements.total() == 0) return "<h2>Disagreements</h2><p>Every answer equals its label.\n";
  std::string html = fmt::format("<h2>Disagreements</h2><p class=\"note\">{} with a wrong answer{}.",
                                 counted(disagreements.total(), "row"),
                                 disagreements.total() > std::ssize(disagreements.first())
                                     ? fmt::format(", of which {} are shown; a .csv has them all", most_rows)
                                     : "");
  html += "<div class=\"scroll\"><table><tr><th>Item<th>Input";
  for (const auto& [path, column] : report.questions) {
    if (column) html += fmt::format("<th>Label: {}", escaped(*column));
    for (std::size_t variant = 0; variant < report.variants.size(); ++variant)
      html += fmt::format(R"(<th><span class="badge">{}</span> {})", variant + 1, escaped(path));
  }
  for (const auto& [row, input] : disagreements.first()) {
    html += fmt::format("\n<tr><td>{}<td>{}", escaped(row.custom_id), escaped(input));
    for (std::size_t question = 0; question < report.questions.size(); ++question) {
      if (report.questions[question].column) html += "<td>" + escaped(row.labels[question]);
      for (const eval::Mark& mark : row.marks[question]) html += answer_cell(mark);
    }
  }
  return html + "</table></div>\n";
}

std::string describe_input(const Json& input) {
  if (input.members().size() == 1) return as_text(input.members().front().second);
  if (!input.is_object()) return as_text(input);
  std::string lines;
  for (const auto& [name, value] : input.members())
    lines += fmt::format("{}: {}\n", name, excerpt(as_text(value)));
  return lines;
}

}  // namespace

void Disagreements::add(eval::MarkedRow row, const Json& input) {
  if (row.kind == eval::MarkedRow::Kind::agreed) return;
  ++total_;
  const auto place =
      std::ranges::upper_bound(first_, row.kind, {}, [](const Row& one) { return one.marked.kind; });
  if (place == first_.end() && first_.size() == most_rows) return;
  row.custom_id = excerpt(row.custom_id, longest_text);
  for (std::string& label : row.labels) label = excerpt(label, longest_text);
  for (std::vector<eval::Mark>& marks : row.marks) {
    for (eval::Mark& mark : marks) {
      if (mark.answer) mark.answer.emplace(excerpt(as_text(*mark.answer), longest_text));
    }
  }
  first_.insert(place, {std::move(row), excerpt(describe_input(input), longest_text)});
  if (first_.size() > most_rows) first_.pop_back();
}

std::string html_report(const eval::Report& report, const Disagreements& disagreements) {
  std::string html = fmt::format(
      "{}<h1>Evaluation</h1><p class=\"note\">{}, each on the same {}.{}{}\n", html_head,
      counted(std::ssize(report.variants), "variant"), counted(report.variants.front().items, "item"),
      report.has_example_prices ? " Costs are at example prices." : "",
      report.is_simulated ? " <b>The backend is simulated, so these figures say nothing about a model.</b>"
                          : "");
  bool has_labels = false;
  for (std::size_t question = 0; question < report.questions.size(); ++question) {
    const auto& [path, column] = report.questions[question];
    html += fmt::format("<h2>{}{}</h2>\n", escaped(path),
                        column ? ", against the column " + escaped(*column) : "");
    html += summary_table(report, question);
    if (!column) continue;
    has_labels = true;
    if (std::ranges::none_of(report.variants, &eval::Variant::is_unpriced))
      html += accuracy_against_cost(report, question);
    for (std::size_t variant = 0; variant < report.variants.size(); ++variant) {
      const eval::Accuracy& accuracy = report.variants[variant].scores[question].accuracy;
      if (accuracy.labels.empty()) continue;
      html += fmt::format("<h3>{}</h3>\n<div class=\"beside\"><div>{}</div>{}</div>\n",
                          heading_of(report, variant), confusion_matrix(accuracy),
                          commonest_confusions(accuracy));
    }
  }
  return has_labels ? html + disagreements_table(report, disagreements) : html;
}

}  // namespace otium::cli
