#include "core/reuse.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace otium::core {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr AnswererId ours = 1;
constexpr AnswererId theirs = 2;
constexpr std::uint64_t own_step = 10;

// One step with two tries and no validators, so that only an empty answer is rejected. This is run set 9.
class ChooseAnswersTest : public testing::Test {
 protected:
  ChooseAnswersTest() {
    plan->steps = {{.key = "say", .request_digest = own_step, .product = "small", .policy = {.retries = 1}}};
    run.prepare(terms);
    run.task({0}).request = RequestId{};
  }

  void store(const std::string& text, AnswerLabel label, int attempt = 1, Id buyer = 1) {
    label.ending = text.empty() ? Answer::Ending::empty : Answer::Ending::complete;
    if (label.answerer == 0) label.answerer = ours;
    if (label.step == 0) label.step = own_step;
    (label.is_borrowed ? stored.shared : stored.own)
        .push_back(std::make_shared<const Entry>(
            Entry{.run = buyer, .attempt = Attempt{.number = attempt}, .output = text, .label = label}));
  }

  std::vector<std::string> chosen() const {
    std::vector<std::string> texts;
    for (const Entry& entry : choose_answers(terms, run, {0}, stored, {.products = {{"small", {ours}}}}))
      texts.push_back(entry.answer_text());
    return texts;
  }

  const std::shared_ptr<plan::Plan> plan = std::make_shared<plan::Plan>();
  Terms terms{.plan = plan,
              .assets = std::make_shared<const expr::Assets>(),
              .reuse = {.set = 9, .first_run = 900, .first_set = 9}};
  core::Run run;
  StoredAnswers stored;
};

TEST_F(ChooseAnswersTest, TakesNothingFromAnotherModelOrForAnotherRequest) {
  store("another model", {.answerer = theirs, .round = 1});
  store("an equal element", {.request = {.copy = 1}, .round = 1});
  EXPECT_THAT(chosen(), IsEmpty());
}

TEST_F(ChooseAnswersTest, TakesAnotherItemsAnswerOnlyUnderAnyAndAfterItsOwn) {
  store("borrowed", {.round = 2, .is_borrowed = true});
  EXPECT_THAT(chosen(), IsEmpty());
  plan->steps[0].reuse = plan::Reuse::any;
  EXPECT_THAT(chosen(), ElementsAre("borrowed"));
  store("own", {.round = 1});
  EXPECT_THAT(chosen(), ElementsAre("own"));
}

TEST_F(ChooseAnswersTest, JudgesRejectedAnswersAgainInTheirOrder) {
  store("second", {.round = 1}, 2);
  store("", {.round = 1}, 1);
  EXPECT_THAT(chosen(), ElementsAre("", "second"));
}

TEST_F(ChooseAnswersTest, OnlyAContinuationOrARerunStartsOverWhenEveryTryWasRejected) {
  store("", {.round = 1}, 1);
  store("", {.round = 1}, 2);
  EXPECT_THAT(chosen(), ElementsAre("", ""));
  terms.reuse.retries_failures = true;
  EXPECT_THAT(chosen(), IsEmpty());
}

TEST_F(ChooseAnswersTest, DoesNotStartOverOnARoundThatItsOwnSetFinished) {
  terms.reuse.retries_failures = true;
  store("", {.round = 1}, 1);
  store("", {.round = 1}, 2, /*buyer=*/901);
  EXPECT_THAT(chosen(), ElementsAre("", ""));
}

TEST_F(ChooseAnswersTest, KeepsWhatItsSourceKnewBeforeWhatWasBoughtLater) {
  store("first", {.round = 1});
  store("forced later", {.round = 5});
  EXPECT_THAT(chosen(), ElementsAre("forced later"));
  terms.reuse.source_set = 3;
  EXPECT_THAT(chosen(), ElementsAre("first"));
}

TEST_F(ChooseAnswersTest, AForcedStepTakesOnlyWhatItsOwnChainBought) {
  terms.reuse.forced = {"say"};
  terms.reuse.first_set = 5;
  store("before", {.round = 4});
  EXPECT_THAT(chosen(), IsEmpty());
  store("since", {.round = 5});
  EXPECT_THAT(chosen(), ElementsAre("since"));
}

TEST_F(ChooseAnswersTest, AdoptsTheAnswerOfAStepOnlyOnceThePlanHasLostIt) {
  store("of the twin", {.step = own_step + 1, .round = 1});
  EXPECT_THAT(chosen(), ElementsAre("of the twin"));
  plan->steps.push_back({.key = "twin", .request_digest = own_step + 1});
  EXPECT_THAT(chosen(), IsEmpty());
}

}  // namespace
}  // namespace otium::core
