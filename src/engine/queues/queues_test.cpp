#include <deque>
#include <list>
#include <random>
#include <set>

#include <gmock/gmock.h>

#include "compiler/compiler.h"
#include "engine/queues/shared_cache_queue.h"
#include "engine/queues/slot_queue.h"

namespace otium::engine {
namespace {

constexpr std::string_view two_steps = R"(
name: two
nodes:
  first:
    target: { product: otium-small }
    body: &body { messages: [{ role: user, content: "${input.prompt}" }] }
  second: { after: [first], target: { product: otium-small }, body: *body }
)";

// A text of its own for each number.
std::string passage(int number, std::size_t bytes = 1024) {
  std::string text = std::to_string(number) + ":";
  text.resize(bytes, '.');
  return text;
}

std::string prompt_of(const CallQueue::Pick& pick) {
  return std::string(pick.task.resident->run.input["prompt"].text());
}

int passage_in(const CallQueue::Pick& pick, std::size_t place = 0) {
  return std::stoi(prompt_of(pick).substr(place * 1024));
}

template <class Queue>
class QueueTest : public testing::Test {
 protected:
  // The prompt ends in a text of its own.
  void push(const std::string& start, int step = 0) {
    const auto resident = std::make_shared<Resident>(Resident{.set = set});
    resident->run.prepare(set->terms());
    resident->run.input = Json::object({{"prompt", start + passage(--pushed, 128)}});
    resident->run.task({step}).status = StepStatus::ready;
    queue.push({.resident = resident, .id = {step}});
  }

  void push_shuffled(std::vector<std::string> starts) {
    std::ranges::shuffle(starts, std::mt19937(static_cast<unsigned>(starts.size())));
    for (const std::string& start : starts) push(start);
  }

  // Each of `documents` has `sections`, and each of those four questions.
  void push_nested(int documents, int sections) {
    std::vector<std::string> starts(static_cast<std::size_t>(documents) * sections * 4);
    for (int row = 0; std::string& start : starts) {
      start = passage(0) + passage(1 + row % documents) + passage(100 + row % (documents * sections));
      ++row;
    }
    push_shuffled(std::move(starts));
  }

  std::optional<CallQueue::Pick> pop(std::vector<std::int64_t> room = {8}) { return queue.pop(room, 8, now); }

  // Every call is answered before the next round.
  std::vector<std::vector<CallQueue::Pick>> drain_in_rounds(const std::vector<std::int64_t>& room = {8}) {
    for (std::vector<std::vector<CallQueue::Pick>> rounds; true;) {
      std::vector<CallQueue::Pick> round;
      while (round.size() < 8) {
        std::optional<CallQueue::Pick> pick = pop(room);
        if (!pick) break;
        round.push_back(*std::move(pick));
      }
      if (round.empty() && (queue.next_timer() <= now || queue.next_timer() == never)) return rounds;
      if (round.empty()) now = queue.next_timer();
      for (const CallQueue::Pick& pick : round) {
        if (pick.token) queue.end_call(*pick.token);
      }
      rounds.push_back(std::move(round));
    }
  }

  std::vector<CallQueue::Pick> drain(const std::vector<std::int64_t>& room = {8}) {
    std::vector<CallQueue::Pick> sent;
    for (const auto& round : drain_in_rounds(room)) sent.insert(sent.end(), round.begin(), round.end());
    return sent;
  }

  // Whatever is pushed, ended or dropped in whatever order, each wanted task comes out once.
  void expect_no_task_lost(unsigned seed) {
    std::mt19937 dice(seed);
    std::multiset<std::string> waiting;
    std::deque<CallQueue::Token> in_flight;
    const auto note_sent = [&](const CallQueue::Pick& pick) { EXPECT_EQ(waiting.erase(prompt_of(pick)), 1); };
    for (int move = 0; move < 600; ++move) {
      if (const auto roll = dice() % 100; roll < 45) {
        std::string start;
        for (auto parts = dice() % 5; parts > 0; --parts) start += passage(static_cast<int>(dice() % 3), 256);
        push(start, static_cast<int>(dice() % 2));
        waiting.insert(start + passage(pushed, 128));
      } else if (roll < 75) {
        const auto pick = pop({static_cast<std::int64_t>(dice() % 2), 1});
        if (pick) note_sent(*pick);
        if (pick && pick->token) in_flight.push_back(*pick->token);
      } else if (roll < 97 && !in_flight.empty()) {
        std::swap(in_flight.front(), in_flight[dice() % in_flight.size()]);
        queue.end_call(in_flight.front());
        in_flight.pop_front();
      } else if (roll == 99) {
        queue.remove_if([&](const ReadyTask& task) {
          return dice() % 2 == 0 && waiting.erase(prompt_of({.task = task})) > 0;
        });
      }
    }
    for (const CallQueue::Token token : in_flight) queue.end_call(token);
    std::ranges::for_each(drain({8, 8}), note_sent);
    EXPECT_THAT(waiting, testing::IsEmpty()) << seed;
  }

  std::shared_ptr<ResidentSet> set =
      std::make_shared<ResidentSet>(ResidentSet{std::make_shared<store::OpenSet>(
          store::OpenSet{.terms = {.plan = compiler::compile(two_steps, nullptr).plan,
                                   .assets = std::make_shared<expr::Assets>()}})});
  Queue queue;
  Instant now;
  int pushed = 0;
};

using SharedCacheQueueTest = QueueTest<SharedCacheQueue>;

TEST_F(SharedCacheQueueTest, OneCallWarmsTheCacheAndTheRestWaitForIt) {
  for (int task = 0; task < 3; ++task) push(passage(7));
  const auto first = pop();
  ASSERT_TRUE(first && first->token);
  EXPECT_EQ(first->shared.bytes, 1024);
  EXPECT_FALSE(pop());
  queue.end_call(*first->token);
  EXPECT_EQ(drain().size(), 2U);
}

TEST_F(SharedCacheQueueTest, FollowersDoNotWaitLongForASlowFirstCall) {
  for (int task = 0; task < 3; ++task) push(passage(7));
  ASSERT_TRUE(pop());
  now = queue.next_timer();
  EXPECT_EQ(now, Instant(10s));
  EXPECT_TRUE(pop());
}

TEST_F(SharedCacheQueueTest, APrefixTooShortToCacheIsNotWarmed) {
  for (int task = 0; task < 3; ++task) push(passage(7, 20));
  for (int task = 0; task < 3; ++task) EXPECT_FALSE(pop().value().token);
}

TEST_F(SharedCacheQueueTest, InterleavedKeysMissASmallCacheOnceEach) {
  for (int task = 0; task < 2000; ++task) push(passage(task % 20));
  std::list<int> cache;
  int misses = 0;
  const std::vector<CallQueue::Pick> sent = drain();
  for (const CallQueue::Pick& pick : sent) {
    misses += cache.remove(passage_in(pick)) == 0 ? 1 : 0;
    cache.push_front(passage_in(pick));
    if (cache.size() > 4) cache.pop_back();
  }
  EXPECT_EQ(sent.size(), 2000U);
  EXPECT_EQ(misses, 20);
}

TEST_F(SharedCacheQueueTest, EachNestedPrefixIsComputedOnce) {
  push_nested(10, 3);
  std::list<int> cache;
  int misses = 0;
  for (const auto& round : drain_in_rounds()) {
    std::vector<int> used;
    for (const CallQueue::Pick& pick : round) {
      for (const std::size_t place : {0, 1, 2}) used.push_back(passage_in(pick, place));
    }
    for (const int number : used) misses += !std::ranges::contains(cache, number) ? 1 : 0;
    for (const int number : used) {
      cache.remove(number);
      cache.push_front(number);
    }
    cache.resize(std::min<std::size_t>(cache.size(), 16));
  }
  EXPECT_EQ(misses, 1 + 10 + 30);
}

TEST_F(SharedCacheQueueTest, EnoughKeysWarmTogetherToFillAWidePool) {
  for (int task = 0; task < 2000; ++task) push(passage(task % 20));
  const std::vector<std::int64_t> room{950};
  std::vector<CallQueue::Token> warming;
  while (const auto pick = queue.pop(room, room.front(), now)) warming.push_back(pick->token.value());
  EXPECT_EQ(warming.size(), 10U);
}

TEST_F(SharedCacheQueueTest, AKeyKeepsToOneServer) {
  for (int task = 0; task < 200; ++task) push(passage(task % 10));
  std::set<std::pair<int, std::size_t>> placements;
  for (const CallQueue::Pick& pick : drain({8, 8, 8})) placements.emplace(passage_in(pick), pick.server);
  EXPECT_EQ(placements.size(), 10U);
}

TEST_F(SharedCacheQueueTest, ASingleKeyGoesToTheServerWithMostRoom) {
  for (int task = 0; task < 3; ++task) push(passage(7));
  queue.end_call(pop({8, 8}).value().token.value());
  EXPECT_EQ(pop({8, 7}).value().server, 0U);
  EXPECT_EQ(pop({7, 8}).value().server, 1U);
}

TEST_F(SharedCacheQueueTest, AnIdleServerTakesAnotherServersKey) {
  for (int task = 0; task < 20; ++task) push(passage(task % 4));
  const std::vector<CallQueue::Pick> sent = drain({0, 8});
  EXPECT_EQ(std::ranges::count(sent, 1U, &CallQueue::Pick::server), 20);
}

TEST_F(SharedCacheQueueTest, ALaterStepGoesFirstOnceItsGroupIsLarge) {
  for (int task = 0; task < 100; ++task) push("");
  for (int task = 0; task < 63; ++task) push(passage(7), 1);
  EXPECT_EQ(pop().value().task.id.step, 0);
  push(passage(7), 1);
  EXPECT_EQ(pop().value().task.id.step, 1);
}

TEST_F(SharedCacheQueueTest, LosesNoTask) {
  for (unsigned seed = 0; seed < 100; ++seed) expect_no_task_lost(seed);
}

class SlotQueueTest : public QueueTest<SlotQueue> {
 protected:
  // The passages that slots had to compute, and the rounds.
  std::pair<int, std::size_t> drain_and_count(std::size_t passages_in_prompt) {
    const auto rounds = drain_in_rounds();
    std::map<std::pair<CallQueue::Token, std::size_t>, int> kept;  // by slot and place
    int computed = 0;
    for (const auto& round : rounds) {
      for (const CallQueue::Pick& pick : round) {
        for (std::size_t place = 0; place < passages_in_prompt; ++place) {
          int& last = kept.try_emplace({pick.token.value(), place}, -1).first->second;
          computed += std::exchange(last, passage_in(pick, place)) == passage_in(pick, place) ? 0 : 1;
        }
      }
    }
    return {computed, rounds.size()};
  }
};

TEST_F(SlotQueueTest, AKeyKeepsToOneSlotWhileOthersHaveWork) {
  for (int task = 0; task < 240; ++task) push(passage(task % 24));
  EXPECT_THAT(drain_and_count(1), testing::Pair(24, 30));
}

TEST_F(SlotQueueTest, FewKeysAreSplitEvenlySoThatNoSlotIdles) {
  for (int task = 0; task < 240; ++task) push(passage(task % 4 == 0 ? 0 : 1));
  EXPECT_THAT(drain_and_count(1), testing::Pair(8, 30));
}

TEST_F(SlotQueueTest, ASlotTakesAllTheSectionsOfItsDocument) {
  push_nested(16, 3);
  EXPECT_THAT(drain_and_count(3), testing::Pair(8 + 16 + 48, 24));
}

TEST_F(SlotQueueTest, ALaterStepTakesASlotOnlyForALargeGroup) {
  const auto next_step = [&] {
    const CallQueue::Pick pick = pop().value();
    queue.end_call(pick.token.value());
    return pick.task.id.step;
  };
  for (int task = 0; task < 100; ++task) push(passage(1));
  for (int task = 0; task < 63; ++task) push(passage(7), 1);
  EXPECT_EQ(next_step(), 0);
  EXPECT_EQ(next_step(), 0);
  push(passage(7), 1);
  for (int task = 0; task < 64; ++task) EXPECT_EQ(next_step(), 1);
  EXPECT_EQ(next_step(), 0);
}

TEST_F(SlotQueueTest, ASlotWaitsAMomentBeforeItTakesAnothersLastTask) {
  for (const int key : {1, 1, 2, 2}) push(passage(key));
  const CallQueue::Token quick = pop().value().token.value();
  ASSERT_TRUE(pop());
  queue.end_call(quick);
  queue.end_call(pop().value().token.value());
  EXPECT_FALSE(pop());
  now = queue.next_timer();
  EXPECT_EQ(passage_in(pop().value()), 2);
}

TEST_F(SlotQueueTest, ASlotStaysOnItsServer) {
  for (int task = 0; task < 8; ++task) push(passage(task % 2));
  const CallQueue::Pick first = pop({1, 1}).value();
  const CallQueue::Pick second = pop({0, 1}).value();
  queue.end_call(first.token.value());
  queue.end_call(second.token.value());
  EXPECT_EQ(passage_in(pop({0, 1}).value()), passage_in(second));
  EXPECT_EQ(passage_in(pop({1, 0}).value()), passage_in(first));
}

TEST_F(SlotQueueTest, LosesNoTask) {
  for (unsigned seed = 0; seed < 100; ++seed) expect_no_task_lost(seed);
}

}  // namespace
}  // namespace otium::engine
