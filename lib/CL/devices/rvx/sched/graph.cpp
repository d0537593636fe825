#include "sched/graph.h"

#include <algorithm>
#include <cassert>

namespace rvx::umd {
namespace {

/// An out-of-order queue's list of commands is pruned whenever it has doubled, and never while it is this short.
constexpr size_t least_pruned_size = 64;

} // namespace

/// The one place where an event's state changes.
void Graph::advance(Event &event, State state) {
  assert(state > event.state());
  event.state_.store(state, std::memory_order_release);
}

void Graph::fail_unless_submitted(Event &event) {
  if (event.state() < State::Submitted && event.status() == CL_COMPLETE)
    event.status_.store(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, std::memory_order_relaxed);
}

bool Graph::may_overlap(const Event &notifier, const Event &waiter) {
  return waiter.may_pipeline_ && notifier.state() == State::Submitted && notifier.queue_ == waiter.queue_;
}

const Event *Graph::unfinished_wait(const Command &command) {
  const auto found = std::ranges::find_if(command.wait_list(), [](const auto &each) { return !each->is_finished(); });
  return found == command.wait_list().end() ? nullptr : found->get();
}

bool Graph::may_start(const Event &event) {
  if (event.unsatisfied_orders_ > 0)
    return false;
  if (event.unfinished_waits_ == 0 || event.status() < 0)
    return true;
  return event.unfinished_waits_ == 1 && may_overlap(*unfinished_wait(*event.pending_command_), event);
}

void Graph::release_if_ready(Event &event) {
  if (event.state() != State::Pending || !may_start(event))
    return;
  advance(event, State::Ready);
  ready_.push_back(std::move(*event.pending_command_));
  event.pending_command_.reset();
}

void Graph::connect(const EventPtr &waiter, Event &notifier, Dependency kind) {
  // The waiter was enqueued before that cancellation, which would have reached it if it had been admitted in time.
  if (notifier.cancelled_by_ > std::max(waiter->cancellations_before_, waiter->cancelled_by_.load())) {
    waiter->cancelled_by_ = notifier.cancelled_by_.load();
    fail_unless_submitted(*waiter);
  }
  if (notifier.is_finished()) {
    if (kind == Dependency::WaitList && notifier.status() < 0)
      fail_unless_submitted(*waiter);
    return;
  }
  const bool is_satisfied = kind == Dependency::Order && may_overlap(notifier, *waiter);
  notifier.dependants_.push_back({waiter, kind, is_satisfied});
  if (kind == Dependency::WaitList)
    ++waiter->unfinished_waits_;
  else if (!is_satisfied)
    ++waiter->unsatisfied_orders_;
}

void Graph::add_queue_order(const Command &command) {
  const EventPtr &event = command.event();
  QueueOrder &queue = *event->queue_;
  const bool is_barrier = command.kind() == Command::Kind::Barrier;
  if (queue.last_)
    connect(event, *queue.last_, Dependency::Order);
  if (queue.in_order_ || is_barrier)
    queue.last_ = event;
  if (queue.in_order_)
    return;

  if ((is_barrier || command.kind() == Command::Kind::Marker) && command.wait_list().empty())
    for (const EventPtr &earlier : std::exchange(queue.since_marker_, {}))
      connect(event, *earlier, Dependency::Order);
  if (queue.since_marker_.size() >= queue.prune_at_) {
    std::erase_if(queue.since_marker_, [](const EventPtr &each) { return each->is_finished(); });
    queue.prune_at_ = 2 * queue.since_marker_.size() + least_pruned_size;
  }
  queue.since_marker_.push_back(event);
}

Graph::Ready Graph::admit(Command &&command) {
  ready_.clear();
  Event &event = *command.event();
  event.may_pipeline_ = command.may_pipeline();
  for (const EventPtr &awaited : command.wait_list()) {
    connect(command.event(), *awaited, Dependency::WaitList);
    if (command.kind() == Command::Kind::Join && awaited->queue_)
      connect(command.event(), *awaited, Dependency::Order);
  }
  add_queue_order(command);
  event.pending_command_.emplace(std::move(command));
  advance(event, State::Pending);
  release_if_ready(event);
  return ready_;
}

Graph::Ready Graph::mark_submitted(Event &event) {
  ready_.clear();
  advance(event, State::Submitted);
  for (Event::Edge &edge : event.dependants_) {
    if (!may_overlap(event, *edge.waiter))
      continue;
    if (edge.kind == Dependency::Order) {
      edge.is_satisfied = true;
      --edge.waiter->unsatisfied_orders_;
    }
    release_if_ready(*edge.waiter);
  }
  return ready_;
}

Graph::Ready Graph::finish(Event &event, cl_int status) {
  ready_.clear();
  event.status_.store(status, std::memory_order_relaxed);
  advance(event, State::Finished);
  // All counts are put right before any waiter is looked at, since one may have several edges from this event.
  const std::vector<Event::Edge> dependants = std::move(event.dependants_);
  for (const Event::Edge &edge : dependants) {
    if (edge.kind == Dependency::Order) {
      edge.waiter->unsatisfied_orders_ -= !edge.is_satisfied;
      continue;
    }
    --edge.waiter->unfinished_waits_;
    if (status < 0)
      fail_unless_submitted(*edge.waiter);
  }
  for (const Event::Edge &edge : dependants)
    release_if_ready(*edge.waiter);
  return ready_;
}

void Graph::cancel_dependants(Event &event) {
  const uint64_t number = ++cancellations_;
  event.cancelled_by_ = number;
  for (std::vector<Event *> open{&event}; !open.empty();) {
    const Event *next = open.back();
    open.pop_back();
    for (const Event::Edge &edge : next->dependants_) {
      // A command that failed for another event in its wait list may have finished long ago. Nothing is behind it.
      if (edge.waiter->is_cancelled() || edge.waiter->is_finished())
        continue;
      edge.waiter->cancelled_by_ = number;
      fail_unless_submitted(*edge.waiter);
      open.push_back(edge.waiter.get());
    }
  }
}

} // namespace rvx::umd
