// The scheduler decides when each command runs, and on which thread. Read this first.
//
// A command is a value: an Event, which others can wait for; a wait list; and its work, which is a launch, something
// that the host does, or nothing (command.h). It has one owner at a time, and is handed along this path:
//
//   fusion --admit--> Graph --ready--> Queue --+--> a launch: Submitter --> ring --> the queue collects it --+
//                       ^                      |                                                             |
//                       |                      +--> any other: a thread of the host does its work -----------+
//                       |                                                                                    |
//                       +--------------------------------------- finish -------------------------------------+
//
// - The Graph (graph.h), one for each context, knows what waits for what. It is told that a command was admitted, has
//   started or has finished, and answers with the commands that may now run. It calls nobody, and it alone changes an
//   event's state.
// - A Queue (queue.h) keeps its ready commands and its launches in flight, and carries them out.
// - A Submitter (submitter.h), one for each device, is the only writer of that device's ring. A launch for which the
//   ring has no room waits in the submitter's backlog, so no queue and no caller waits for room.
//
// The device runs launches in order. So a launch need not wait for the one before it in its queue to finish, only for
// it to reach the submitter. This is called pipelining, and it is what keeps the device busy.
//
// Threads. Each queue has a worker thread, which starts what has become ready, and a completion thread, which collects
// launches in order. Waking either costs more than a short launch does, so a thread of the application that enqueues or
// waits does the same work itself where it can (Queue::Role). Whichever thread it is, the work has three steps: claim a
// command under the lock; run it, wait for it and tell the application, without the lock; report to the graph under the
// lock. Nothing that can block or call back is done under the lock. base/mutex.h has the order of all locks.
#pragma once

#include "base/mutex.h"
#include "sched/graph.h"

namespace rvx::umd {

/// What the queues of one context share.
class Scheduler {
public:
  /// For a new Event. Needs no lock.
  uint64_t cancellations() const __attribute__((no_thread_safety_analysis)) { return graph_.cancellations(); }

private:
  friend class Queue;

  Mutex mutex_;
  Graph graph_ GUARDED_BY(mutex_);
};

} // namespace rvx::umd
