#include <gtest/gtest.h>

#include <string>

#include "eval/accuracy.h"
#include "eval/statistics.h"

namespace otium::eval {
namespace {

// The figures are SciPy's. The end-to-end tests ask it afresh, but cannot reach these sizes.
TEST(Statistics, HoldAtTheExtremes) {
  EXPECT_EQ(mcnemar_p_value(0, 0), 1);
  EXPECT_EQ(mcnemar_p_value(4, 4), 1);
  EXPECT_EQ(mcnemar_p_value(1'000'000, 0), 0);
  EXPECT_NEAR(mcnemar_p_value(501'000, 499'000), 0.0456082999, 1e-8);
  EXPECT_EQ(wilson_interval(0, 1).low, 0);
  EXPECT_NEAR(wilson_interval(0, 1).high, 0.793450685623, 1e-10);
}

TEST(AccuracyCounter, KeepsOnlyTheShareOfFreeText) {
  constexpr int rows = 20'000;
  AccuracyCounter counter;
  for (int row = 0; row < rows; ++row) counter.announce(std::to_string(row));
  for (int row = 0; row < rows; ++row) counter.add(std::to_string(row), "1", row == 1);
  const Accuracy accuracy = counter.finish();
  EXPECT_EQ(accuracy.share(), 1.0 / rows);
  EXPECT_FALSE(accuracy.macro_f1());
  EXPECT_TRUE(accuracy.confusions.empty());
}

TEST(AccuracyCounter, StrayAnswersCrowdOutNoConfusionOfTwoLabels) {
  AccuracyCounter counter;
  for (const char* label : {"a", "b"}) counter.announce(label);
  for (int row = 0; row < 20'000; ++row) counter.add("a", std::to_string(row), false);
  for (int row = 0; row < 2; ++row) counter.add("b", "a", false);
  const Accuracy accuracy = counter.finish();
  EXPECT_EQ(accuracy.confusions.size(), 10'000);
  EXPECT_EQ(accuracy.confusions.front().got, "a");
  EXPECT_EQ(accuracy.labels.front().support, 20'000);
}

}  // namespace
}  // namespace otium::eval
