// The scheduler's graph alone. No device is started, and no command is run.
#include "sched/graph.h"

#include <deque>
#include <gtest/gtest.h>
#include <random>
#include <set>

namespace rvx::umd {
namespace {

using Kind = Command::Kind;
using Events = std::set<EventPtr>;

constexpr cl_int skipped = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, fault = CL_OUT_OF_RESOURCES;

Work work_of(bool is_launch) { return is_launch ? Work(std::make_unique<DeviceWork>()) : NoWork(); }

class Dependencies : public testing::Test {
protected:
  EventPtr new_event(QueueOrder *queue) { return std::make_shared<Event>(queue, graph.cancellations()); }

  EventPtr admit(EventPtr event, WaitList waits = {}, bool is_launch = false, Kind kind = Kind::Ordinary) {
    note(graph.admit({event, std::move(waits), work_of(is_launch), kind}));
    return event;
  }
  EventPtr host(QueueOrder &queue, WaitList waits = {}, Kind kind = Kind::Ordinary) {
    return admit(new_event(&queue), std::move(waits), false, kind);
  }
  EventPtr launch(QueueOrder &queue, WaitList waits = {}) { return admit(new_event(&queue), std::move(waits), true); }

  void submit(const EventPtr &event) { note(graph.mark_submitted(*event)); }
  void finish(const EventPtr &event, cl_int status = CL_COMPLETE) { note(graph.finish(*event, status)); }

  /// Those that have become ready since the last call.
  Events ready() { return std::exchange(ready_, {}); }

  // A command that is still pending and its event hold each other.
  void TearDown() override {
    while (!unfinished_.empty())
      if (const EventPtr event = unfinished_.extract(unfinished_.begin()).value(); !event->is_finished())
        finish(event);
  }

  Graph graph;
  QueueOrder ordered{true}, second{true}, unordered{false};

private:
  void note(Graph::Ready commands) {
    for (const Command &command : commands) {
      EXPECT_TRUE(ready_.insert(command.event()).second);
      unfinished_.insert(command.event());
    }
  }

  Events ready_, unfinished_;
};

TEST_F(Dependencies, InOrderCommandWaitsForTheOneBeforeAndOutlivesItsFailure) {
  const EventPtr first = host(ordered), next = host(ordered);
  EXPECT_EQ(ready(), Events{first});
  finish(first, fault);
  EXPECT_EQ(ready(), Events{next});
  EXPECT_EQ(next->status(), CL_COMPLETE);
}

TEST_F(Dependencies, WaitListPassesFailureOnWheneverTheWaiterComes) {
  const EventPtr failing = host(ordered), early = host(second, {failing});
  finish(failing, fault);
  const EventPtr late = host(unordered, {failing});
  EXPECT_EQ(ready(), (Events{failing, early, late}));
  EXPECT_EQ(early->status(), skipped);
  EXPECT_EQ(late->status(), skipped);
}

TEST_F(Dependencies, OneFailureEndsTheWaitOfAllButAJoin) {
  const EventPtr failing = host(unordered), slow = host(unordered);
  const EventPtr plain = host(ordered, {failing, slow}), join = host(second, {failing, slow}, Kind::Join);
  ready();
  finish(failing, fault);
  EXPECT_EQ(ready(), Events{plain});
  finish(slow);
  EXPECT_EQ(ready(), Events{join});
  EXPECT_EQ(join->status(), skipped);
}

TEST_F(Dependencies, OnlyALaunchOfTheSameQueueFollowsASubmittedLaunch) {
  const EventPtr first = launch(ordered), next = launch(ordered, {first}), other = launch(second, {first});
  const EventPtr transfer = host(ordered);
  EXPECT_EQ(ready(), Events{first});
  submit(first);
  EXPECT_EQ(ready(), Events{next});
  submit(next);
  finish(first);
  EXPECT_EQ(ready(), Events{other});
  finish(next);
  EXPECT_EQ(ready(), Events{transfer});
}

TEST_F(Dependencies, PipelinedLaunchMayHaveOnlyOneUnfinishedWait) {
  const EventPtr first = launch(unordered), other = launch(unordered), both = launch(unordered, {first, other});
  ready();
  submit(first);
  submit(other);
  EXPECT_EQ(ready(), Events{});
  finish(first);
  EXPECT_EQ(ready(), Events{both});
}

TEST_F(Dependencies, LaunchBehindAProxyWaitsForItToFinish) {
  const EventPtr proxy = launch(ordered), original = new_event(&ordered);
  const auto outcome = std::make_shared<std::optional<Outcome>>();
  EXPECT_TRUE(graph.admit(Command(original, {}, work_of(true)).behind_proxy(outcome)).empty());
  submit(proxy);
  EXPECT_EQ(ready(), Events{proxy});
  finish(proxy);
  EXPECT_EQ(ready(), Events{original});
}

TEST_F(Dependencies, MarkerWaitsForEarlierCommandsAndBarrierAlsoHoldsLaterOnes) {
  const EventPtr early = host(unordered), marker = host(unordered, {}, Kind::Marker), free = host(unordered);
  const EventPtr barrier = host(unordered, {}, Kind::Barrier), late = host(unordered);
  EXPECT_EQ(ready(), (Events{early, free}));
  finish(early);
  EXPECT_EQ(ready(), Events{marker});
  finish(marker);
  EXPECT_EQ(ready(), Events{});
  finish(free);
  EXPECT_EQ(ready(), Events{barrier});
  finish(barrier);
  EXPECT_EQ(ready(), Events{late});
}

TEST_F(Dependencies, CancellationReachesWhatWasEnqueuedBeforeItHoweverLateThatIsAdmitted) {
  const EventPtr gate = new_event(nullptr), waiter = host(ordered, {gate}), behind = host(ordered);
  const EventPtr held = new_event(&ordered);
  graph.cancel_dependants(*gate);
  finish(gate, -1);
  finish(waiter, waiter->status());
  finish(behind, behind->status());
  const EventPtr later = new_event(&ordered);
  admit(held);
  admit(later);
  EXPECT_EQ(behind->status(), skipped);
  EXPECT_EQ(held->status(), skipped);
  EXPECT_EQ(later->status(), CL_COMPLETE);
}

TEST_F(Dependencies, CancellationDoesNotPassThroughACommandThatHasFinished) {
  const EventPtr gate = new_event(nullptr), fails = host(ordered), waiter = host(ordered, {fails, gate});
  finish(fails, -1);
  finish(waiter, waiter->status());
  const EventPtr held = new_event(&ordered);
  graph.cancel_dependants(*gate);
  finish(gate, -1);
  admit(held);
  EXPECT_EQ(held->status(), CL_COMPLETE);
}

TEST_F(Dependencies, LongChainFailsWithoutRecursion) {
  const EventPtr gate = new_event(nullptr);
  std::vector<EventPtr> chain{gate};
  for (int i = 0; i < 100'000; ++i)
    chain.push_back(host(unordered, {chain.back()}));
  graph.cancel_dependants(*gate);
  EXPECT_EQ(chain.back()->status(), skipped);
  for (const EventPtr &event : chain)
    finish(event, skipped);
  EXPECT_EQ(ready().size(), chain.size() - 1);
}

/// Drives a graph with random steps, beside a model that keeps no counts and no edges: after each step it works out
/// from the rules in graph.h, by looking at every command, which are ready and which have failed.
class RandomRun {
public:
  explicit RandomRun(unsigned seed) : random_(seed) {
    for (const bool in_order : {true, true, false, false})
      queues_.emplace_back(in_order);
  }

  void run(int steps) {
    for (int step = 0; step < steps && !testing::Test::HasFailure(); ++step)
      chance(2) ? add() : static_cast<void>(advance_any());
    while (advance_any()) {
    }
    for (const Node &node : nodes_)
      EXPECT_EQ(node.state, State::Finished);
  }

private:
  using State = Event::State;

  struct Node {
    EventPtr event;
    QueueOrder *queue;
    Kind kind = Kind::Ordinary;
    bool is_launch = false;
    std::vector<Node *> waits, after;
    State state = State::Pending;
    bool has_failed = false;
  };

  bool chance(unsigned one_in) { return random_() % one_in == 0; }

  void add() {
    QueueOrder *queue = chance(10) ? nullptr : &queues_[random_() % queues_.size()];
    Node node{std::make_shared<Event>(queue, graph_.cancellations()), queue};
    if (!queue) {
      node.state = State::Ready;
      nodes_.push_back(node);
      return;
    }
    node.is_launch = !chance(3);
    if (!node.is_launch)
      node.kind = std::array{Kind::Ordinary, Kind::Marker, Kind::Barrier, Kind::Join}[random_() % 4];
    WaitList waits;
    while (!nodes_.empty() && chance(2)) {
      node.waits.push_back(&nodes_[nodes_.size() - 1 - random_() % std::min<size_t>(nodes_.size(), 8)]);
      waits.push_back(node.waits.back()->event);
    }
    const bool waits_for_all = (node.kind == Kind::Marker || node.kind == Kind::Barrier) && waits.empty();
    for (Node &earlier : nodes_)
      if (earlier.queue == queue && (queue->in_order() || waits_for_all || earlier.kind == Kind::Barrier))
        node.after.push_back(&earlier);
    for (Node *awaited : node.waits)
      if (node.kind == Kind::Join && awaited->queue)
        node.after.push_back(awaited);
    nodes_.push_back(node);
    check(graph_.admit({node.event, std::move(waits), work_of(node.is_launch), node.kind}));
  }

  /// Does what a queue might do next. False if there is nothing.
  bool advance_any() {
    std::vector<Node *> possible;
    for (Node &node : nodes_)
      if (node.state == State::Ready)
        possible.push_back(&node);
    for (auto &[queue, launches] : in_flight_)
      if (!launches.empty())
        possible.push_back(launches.front());
    if (possible.empty())
      return false;
    Node &node = *possible[random_() % possible.size()];
    if (node.is_launch && node.state == State::Ready) {
      node.state = State::Submitted;
      in_flight_[index_of(node.queue)].push_back(&node);
      check(graph_.mark_submitted(*node.event));
      return true;
    }
    if (node.is_launch)
      in_flight_[index_of(node.queue)].pop_front();
    node.state = State::Finished;
    node.has_failed |= chance(8);
    check(graph_.finish(*node.event, node.has_failed ? fault : CL_COMPLETE));
    return true;
  }

  size_t index_of(const QueueOrder *queue) const {
    return std::ranges::find_if(queues_, [&](const QueueOrder &each) { return &each == queue; }) - queues_.begin();
  }

  static bool may_start(const Node &node) {
    const auto is_unfinished = [](const Node *other) { return other->state != State::Finished; };
    const auto blocks = [&](const Node *other) {
      return is_unfinished(other) &&
             !(node.is_launch && other->state == State::Submitted && other->queue == node.queue);
    };
    if (std::ranges::any_of(node.after, blocks))
      return false;
    return node.has_failed ||
           (std::ranges::count_if(node.waits, is_unfinished) <= 1 && std::ranges::none_of(node.waits, blocks));
  }

  void check(Graph::Ready commands) {
    std::multiset<EventPtr> expected, actual;
    for (Node &node : nodes_) {
      if (!node.queue || node.state >= State::Submitted)
        continue;
      node.has_failed |= std::ranges::any_of(
          node.waits, [](const Node *other) { return other->state == State::Finished && other->has_failed; });
      EXPECT_EQ(node.event->status() < 0, node.has_failed);
      if (node.state == State::Pending && may_start(node)) {
        node.state = State::Ready;
        expected.insert(node.event);
      }
      EXPECT_EQ(node.event->state(), node.state);
    }
    for (const Command &command : commands)
      actual.insert(command.event());
    EXPECT_EQ(actual, expected);
  }

  std::mt19937 random_;
  Graph graph_;
  std::deque<QueueOrder> queues_;
  std::deque<Node> nodes_;
  std::map<size_t, std::deque<Node *>> in_flight_; ///< by queue
};

TEST(RandomGraphs, AgreeWithTheModel) {
  for (unsigned seed = 0; seed < 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    RandomRun(seed).run(200);
  }
}

} // namespace
} // namespace rvx::umd
