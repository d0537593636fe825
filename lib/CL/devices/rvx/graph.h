// The dependencies between a context's commands. Nothing here recurses, so chains may be of any length.
#pragma once

#include "command.h"

#include <mutex>
#include <unordered_map>

namespace rvx::umd {

using GraphLock = std::unique_lock<std::mutex>;

class Graph {
public:
  /// Guards the graph and the lists of the context's queues. It is never held across a call into PoCL.
  GraphLock lock() { return GraphLock(mutex_); }

  /// Records an entry of the wait list of an event that has yet to be submitted. Takes the lock itself.
  void add_wait(cl_event waiting, cl_event notifier);

  // The rest need the lock.

  /// The command of one of this driver's events.
  static const CommandPtr &command_of(cl_event event);

  /// Makes a command that is still New wait for another.
  static void connect(const CommandPtr &waiter, const CommandPtr &notifier, Dependency kind);

  /// Ends the collecting of a command's dependencies.
  static void seal(const CommandPtr &command);

  /// A launch has joined the ring, so the launches behind it may follow.
  static void mark_running(Command &command);

  static void mark_finished(Command &command);

  /// Fails all that now stands behind a command, in queue order too.
  static void cancel_dependants(Command &command);

  /// For a Ready launch: the ticket of the running launch that must succeed before it, or 0. It fails the command if
  /// that launch is by now known to have failed.
  static rvxTicket take_guard(Command &command);

private:
  static void CL_CALLBACK foreign_event_ended(cl_event event, cl_int status, void *context);

  std::mutex mutex_;
  std::unordered_map<cl_event, CommandPtr> foreign_;
};

} // namespace rvx::umd
