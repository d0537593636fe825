// The dependencies between a context's commands. The graph is a plain data structure: it takes no lock, and calls
// nobody. Nothing in it recurses, so chains may be of any length.
#pragma once

#include "sched/event.h"

#include <span>

namespace rvx::umd {

/// What the graph remembers of a queue, to order its next command.
class QueueOrder {
public:
  explicit QueueOrder(bool in_order) : in_order_(in_order) {}

  bool in_order() const { return in_order_; }

private:
  friend class Graph;

  const bool in_order_;
  EventPtr last_;                      ///< in order: the newest command. Out of order: the newest barrier
  std::vector<EventPtr> since_marker_; ///< out of order: what a marker or barrier would have to wait for
  size_t prune_at_ = 0;                ///< the size at which finished events are next dropped from that list
};

/// A command is ready when
/// - each command that its queue puts before it has finished, and
/// - each event in its wait list has finished, or one has failed, which fails this command too.
/// For a launch that may pipeline, a Submitted launch of its own queue counts as finished: always in the queue's order,
/// and for one entry of the wait list, since the device can skip a launch if one other has failed.
class Graph {
public:
  /// The commands that have just become ready. The caller moves them out before its next call.
  using Ready = std::span<Command>;

  /// Places a command, whose event is New, at the end of its event's queue.
  [[nodiscard]] Ready admit(Command &&command);

  /// A Ready launch has gone to the submitter, or has failed and keeps its place among the launches in flight.
  [[nodiscard]] Ready mark_submitted(Event &event);

  /// For the event of a command that was ready, or for an external one.
  [[nodiscard]] Ready finish(Event &event, cl_int status);

  /// Fails all that is behind an unfinished event, by wait lists or by queue order, and is not yet Submitted. This also
  /// reaches a command that has been enqueued by now and is admitted later, as one that fusion holds back is.
  void cancel_dependants(Event &event);

  /// How often that has been called. Unlike the rest, this may be read while another thread uses the graph.
  uint64_t cancellations() const { return cancellations_.load(std::memory_order_relaxed); }

  /// The first unfinished event in the wait list, or null. For a ready launch that has not failed it is the only one.
  static const Event *unfinished_wait(const Command &command);
  /// What an in-order queue's next command would wait for; null at first.
  static const EventPtr &last_of(const QueueOrder &queue) { return queue.last_; }

private:
  using State = Event::State;
  using Dependency = Event::Dependency;

  static void advance(Event &event, State state);
  static void fail_unless_submitted(Event &event);
  static bool may_overlap(const Event &notifier, const Event &waiter);
  static bool may_start(const Event &event);
  static void connect(const EventPtr &waiter, Event &notifier, Dependency kind);
  static void add_queue_order(const Command &command);
  void release_if_ready(Event &event);

  std::vector<Command> ready_;
  std::atomic<uint64_t> cancellations_ = 0;
};

} // namespace rvx::umd
