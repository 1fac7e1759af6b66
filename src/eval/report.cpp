#include "eval/report.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "plan/price.h"

namespace otium::eval {
namespace {

constexpr double significance = 0.05;

Json describe(const Question& question, const Score& score) {
  if (!question.column)
    return Json::object({{"path", question.path}, {"mean", score.mean.value()}, {"total", score.mean.total}});
  const Accuracy& accuracy = score.accuracy;
  Json::Array labels;
  for (const LabelScore& label : accuracy.labels) {
    labels.push_back(Json::object({{"label", label.label},
                                   {"precision", label.precision()},
                                   {"recall", label.recall()},
                                   {"support", label.support}}));
  }
  Json::Array confusions;
  for (const auto& [expected, got, count] : accuracy.confusions)
    confusions.push_back(Json::object({{"expected", expected}, {"got", got}, {"count", count}}));
  return Json::object({{"path", question.path},
                       {"correct", accuracy.correct},
                       {"total", accuracy.total},
                       {"accuracy", accuracy.share()},
                       {"interval", Json::array({accuracy.interval().low, accuracy.interval().high})},
                       {"macro_f1", accuracy.macro_f1()},
                       {"learned", score.learned},
                       {"learned_correct", score.learned_correct},
                       {"labels", std::move(labels)},
                       {"confusions", std::move(confusions)}});
}

}  // namespace

std::optional<double> Mean::value() const {
  return total == 0 ? std::nullopt : std::optional(sum / static_cast<double>(total));
}

std::string Variant::name() const { return model ? fmt::format("{} on {}", workflow, *model) : workflow; }

Money Variant::cost_of_thousand() const {
  const double each = static_cast<double>(cost.nanos) / static_cast<double>(std::max<std::int64_t>(items, 1));
  return {std::llround(std::min(each * 1000, 9e18))};
}

std::string Comparison::verdict() const {
  if (fixed + broken == 0) return "is right and wrong on the same rows";
  const double p = p_value();
  const std::string meaning =
      p >= significance ? "that could be chance"
                        : fmt::format("{}, and unlikely to be chance", fixed > broken ? "better" : "worse");
  return fmt::format("fixed {} row{} and broke {}: {} ({})", fixed, fixed == 1 ? "" : "s", broken, meaning,
                     p < 0.0001 ? "p < 0.0001" : fmt::format("p = {:.2g}", p));
}

Json to_json(const Report& report) {
  Json::Array variants;
  for (const Variant& variant : report.variants) {
    Json::Array scores;
    for (std::size_t question = 0; question < report.questions.size(); ++question)
      scores.push_back(describe(report.questions[question], variant.scores[question]));
    variants.push_back(Json::object({{"workflow", variant.workflow},
                                     {"model", variant.model},
                                     {"items", variant.items},
                                     {"cost_usd", plan::serialize_cost(variant.cost, variant.is_unpriced)},
                                     {"spent_usd", plan::serialize_cost(variant.spent, variant.is_unpriced)},
                                     {"shortcuts", variant.shortcuts},
                                     {"scores", std::move(scores)}}));
  }
  Json::Array comparisons;
  for (const Comparison& comparison : report.comparisons) {
    comparisons.push_back(Json::object({{"base", 0},
                                        {"variant", comparison.variant},
                                        {"path", report.questions[comparison.question].path},
                                        {"fixed", comparison.fixed},
                                        {"broken", comparison.broken},
                                        {"p_value", comparison.p_value()}}));
  }
  return Json::object({{"variants", std::move(variants)},
                       {"comparisons", std::move(comparisons)},
                       {"example_prices", report.has_example_prices},
                       {"simulated", report.is_simulated}});
}

std::string as_percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

}  // namespace otium::eval
