#include <algorithm>
#include <cmath>
#include <string>

#include <gmock/gmock.h>

#include "learning/bound.h"
#include "learning/forecast.h"
#include "learning/shortcut.h"

namespace otium::learning {
namespace {

// The expected values are SciPy's binom.cdf(forgive, allowed + forgive + 1, rate).
TEST(Bound, IsTheBinomialTail) {
  EXPECT_NEAR(risk_of_audit(0.1, 0, 28), 0.047101286972, 1e-10);
  EXPECT_NEAR(risk_of_audit(0.03, 12, 654), 0.036733488890, 1e-10);
  EXPECT_NEAR(risk_of_audit(0.5, 30, 20), 0.919610199094, 1e-10);
  EXPECT_NEAR(risk_of_audit(0.006, 270, 50'000), 0.034375108269, 1e-9);
}

TEST(Bound, IsSolvedTightlyForEachArgument) {
  const double rate = least_rate(12, 654, 0.05);
  EXPECT_LE(risk_of_audit(rate, 12, 654), 0.05);
  EXPECT_GT(risk_of_audit(rate * 0.998, 12, 654), 0.05);
  EXPECT_EQ(most_to_forgive(rate, 654, 0.05), 12);
  EXPECT_EQ(least_allowed(rate, 12, 0.05), 654);
  EXPECT_EQ(most_to_forgive(0.1, 27, 0.05), std::nullopt);
  EXPECT_EQ(most_to_forgive(0.1, 28, 0.05), 0);
}

TEST(Features, IgnoreLetterCaseAndSpacing) {
  EXPECT_EQ(features_of("My  CARD\nis lost").words, features_of("my card is lost").words);
  EXPECT_NE(features_of("card my").words, features_of("my card").words);
  EXPECT_TRUE(features_of(" \n").words.empty());
}

TEST(Features, FindTheSharedCharactersOfAScriptWithoutSpaces) {
  const std::vector<std::uint32_t> other = features_of("请问怎么申请退款呢").letters;
  const auto shared = [&](std::string_view text) {
    return std::ranges::count_if(features_of(text).letters,
                                 [&](std::uint32_t run) { return std::ranges::contains(other, run); });
  };
  EXPECT_EQ(shared("我要退款了"), 3);
  EXPECT_EQ(shared("卡丢了"), 0);
}

TEST(Features, OfALongTextAreBoundedAndHaveItsEnd) {
  std::string text;
  while (text.size() < 1'000'000) text += "some words ";
  const Features features = features_of(text + "last");
  EXPECT_LT(features.bytes(), 40'000);
  EXPECT_THAT(features.words, testing::Contains(features_of("last").words.front()));
}

// Rows with the real classifier. `describe` says what it is told of a row with a given answer.
struct Job {
  using Describe = std::function<Features(Label, Chance)>;

  Job(Position rows, Label labels, const Describe& describe) {
    for (Position row = 0; row < rows; ++row) {
      answers.push_back(static_cast<Label>(row * labels / rows));
      features.push_back(describe(answers.back(), Chance(row)));
    }
  }

  Study run(Pace pace = Pace::thrifty, std::uint64_t seed = 1) {
    Study study{.promise = {0.95, 0.95}, .history = {.seed = seed}};
    for (Position row = 0; row < answers.size(); ++row) study.rows.push_back({row, Stage::waiting});
    FeatureLearner learner([&](std::span<const Position> rows, const auto& visit) {
      for (const Position row : rows) visit(row, features[row]);
    });
    while (is_undecided(study)) {
      advance(study, learner, pace);
      for (Position position = 0; Row& row : study.rows) {
        const Label answer = answers[position++];
        if (row.stage == Stage::asked || row.stage == Stage::audited)
          row = {row.request, row.stage, true, answer};
      }
    }
    return study;
  }

  double agreement(const Study& study) const {
    double right = 0;
    for (std::size_t row = 0; row < answers.size(); ++row)
      right += study.rows[row].label == answers[row] ? 1 : 0;
    return right / static_cast<double>(answers.size());
  }

  std::vector<Label> answers;
  std::vector<Features> features;
};

double share_asked(const Study& study) {
  return static_cast<double>(std::ranges::count(study.rows, Stage::asked, &Row::stage)) /
         static_cast<double>(study.rows.size());
}

Features filler(Label /*answer*/, Chance chance) {
  return features_of("w" + std::to_string(chance.bits(0) % 50) + " w" + std::to_string(chance.bits(1) % 50));
}

Features telling_text(Label answer, Chance chance) {
  constexpr std::array<std::array<const char*, 2>, 3> words{
      {{"refund", "money back"}, {"fee", "charged"}, {"card", "PIN"}}};
  return features_of(words.at(answer).at(chance.bits(2) % 2) + (" w" + std::to_string(chance.bits(0) % 50)));
}

// `hard` is the share of the rows whose features do not tell their answer. Asking those makes the audit
// larger too.
void expect_learned(const Job::Describe& describe, double hard = 0) {
  Job job(2000, 3, describe);
  constexpr int seeds = 10;
  double asked = 0;
  double agreement = 0;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const Study study = job.run(Pace::thrifty, seed);
    asked += share_asked(study) / seeds;
    agreement += job.agreement(study) / seeds;
  }
  EXPECT_LT(asked, 0.15 + 2 * hard);
  EXPECT_GE(agreement, 0.95);
}

TEST(Shortcut, LearnsFromText) { expect_learned(telling_text); }

TEST(Shortcut, LearnsFromVectorsInANarrowCone) {
  expect_learned([](Label answer, Chance chance) {
    Features features = filler(answer, chance);
    features.vector.assign(8, 10);
    features.vector[answer] += 1 + static_cast<float>(chance.fraction(3));
    return features;
  });
}

TEST(Shortcut, LearnsWhenToTrustADraft) {
  constexpr double unsure = 0.12;
  const auto with_draft = [](Label answer, Chance chance) {
    Features features = filler(answer, chance);
    const bool is_sure = chance.fraction(3) < 1 - unsure;
    const auto label = static_cast<Label>(is_sure ? answer : chance.bits(4) % 3);
    add_draft(features, {std::to_string(label), label, is_sure ? 0.999F : 0.4F});
    return features;
  };
  expect_learned(with_draft, unsure);
}

TEST(Shortcut, AsksEveryRowWhenThereIsNothingToLearn) {
  EXPECT_EQ(share_asked(Job(1000, 2, filler).run()), 1);
}

TEST(Shortcut, AsksATinyJobInOneRound) {
  const Study study = Job(20, 3, telling_text).run();
  EXPECT_EQ(share_asked(study), 1);
  EXPECT_EQ(study.history.rounds, 1);
}

TEST(Shortcut, CopesWithOneAnswerForEveryRow) { EXPECT_LT(share_asked(Job(2000, 1, filler).run()), 0.2); }

TEST(Shortcut, MakesFewRoundsWhenEachIsSlow) {
  EXPECT_LE(Job(2000, 2, filler).run(Pace::few_rounds).history.rounds, 5);
  EXPECT_LT(share_asked(Job(2000, 3, telling_text).run(Pace::few_rounds)), 0.4);
}

TEST(Shortcut, DecidesByItsSeed) {
  Job job(1000, 3, telling_text);
  const auto is_same = [](const Study& one, const Study& other) {
    return std::ranges::equal(one.rows, other.rows, {}, &Row::stage, &Row::stage);
  };
  EXPECT_TRUE(is_same(job.run(), job.run()));
  EXPECT_FALSE(is_same(job.run(), job.run(Pace::thrifty, 2)));
}

TEST(Forecast, TellsAnEasyJobFromAHopelessOne) {
  const auto forecast = [](const Job& job) {
    std::vector<Example> sample;
    sample.reserve(job.answers.size());
    for (std::size_t row = 0; row < job.answers.size(); ++row)
      sample.push_back({&job.features[row], job.answers[row]});
    return likely_share_asked(sample, 100'000, 0.95, 0.95);
  };
  EXPECT_LT(forecast(Job(300, 3, telling_text)).value(), 0.05);
  EXPECT_EQ(forecast(Job(300, 3, filler)), 1);
  EXPECT_EQ(forecast(Job(30, 3, telling_text)), std::nullopt);
}

}  // namespace
}  // namespace otium::learning
