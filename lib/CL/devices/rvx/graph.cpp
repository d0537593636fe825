#include "graph.h"

#include "launch.h"
#include "queue.h"

#include <algorithm>

namespace rvx::umd {
namespace {

using Stage = Command::Stage;

/// The device runs launches in order, so one that is in the ring need not hold back the next of its queue.
bool is_ahead_in_ring(const Command &notifier, const Command &waiter) {
  return waiter.pipelined && notifier.stage == Stage::Running && notifier.queue == waiter.queue;
}

Command *unfinished_wait(const Command &command) {
  const auto found =
      std::ranges::find_if(command.waits, [](const CommandPtr &each) { return each->stage != Stage::Finished; });
  return found == command.waits.end() ? nullptr : found->get();
}

bool may_start(const Command &command) {
  if (command.order_blockers > 0)
    return false;
  if (command.unfinished_waits == 0 || command.status < 0)
    return true;
  // The device can skip a launch for the failure of one other launch.
  return command.unfinished_waits == 1 && is_ahead_in_ring(*unfinished_wait(command), command);
}

void reconsider(const CommandPtr &command, const Queue *cause) {
  if (command->stage != Stage::Pending || !may_start(*command))
    return;
  command->stage = Stage::Ready;
  command->queue->add_ready(command, command->queue != cause);
}

/// One failure in a wait list ends the wait for the rest. But a command buffer is not over while one of its commands
/// runs, and an unmap frees the record that its map uses.
bool outlasts_its_wait_list(cl_event event) {
  return event->command_type == CL_COMMAND_COMMAND_BUFFER_KHR || event->command_type == CL_COMMAND_UNMAP_MEM_OBJECT;
}

void fail_unless_started(Command &command) {
  if (command.stage < Stage::Running && command.status == CL_COMPLETE)
    command.status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
}

} // namespace

Command::Command() = default;
Command::~Command() = default;

const CommandPtr &Graph::command_of(cl_event event) {
  if (!event->data) {
    auto command = std::make_shared<Command>();
    command->event = event;
    command->queue = &Queue::of(event->queue);
    command->event_reference = command;
    event->data = command.get();
  }
  return static_cast<Command *>(event->data)->event_reference;
}

void Graph::add_wait(cl_event waiting, cl_event notifier) {
  GraphLock guard = lock();
  const CommandPtr &waiter = command_of(waiting);
  waiter->has_wait_list = true;
  if (notifier->queue && is_rvx_device(notifier->queue->device)) {
    if (outlasts_its_wait_list(waiting))
      connect(waiter, command_of(notifier), Dependency::Order);
    return connect(waiter, command_of(notifier), Dependency::WaitList);
  }

  const auto [entry, is_new] = foreign_.try_emplace(notifier, std::make_shared<Command>());
  connect(waiter, entry->second, Dependency::WaitList);
  guard.unlock();
  if (is_new) {
    POclRetainEvent(notifier);
    if (const cl_int error = POclSetEventCallback(notifier, CL_COMPLETE, foreign_event_ended, this))
      foreign_event_ended(notifier, error, this);
  }
}

void Graph::foreign_event_ended(cl_event event, cl_int status, void *context) {
  Graph &graph = *static_cast<Graph *>(context);
  {
    const GraphLock guard = graph.lock();
    const auto entry = graph.foreign_.extract(event);
    Command &proxy = *entry.mapped();
    proxy.status = status;
    if (status < 0)
      cancel_dependants(proxy);
    mark_finished(proxy);
  }
  POclReleaseEvent(event);
}

void Graph::connect(const CommandPtr &waiter, const CommandPtr &notifier, Dependency kind) {
  if (notifier->stage == Stage::Finished) {
    if (kind == Dependency::WaitList && notifier->status < 0)
      fail_unless_started(*waiter);
    return;
  }
  const bool released = kind == Dependency::Order && is_ahead_in_ring(*notifier, *waiter);
  notifier->dependants.push_back({waiter, kind, released});
  if (kind == Dependency::Order) {
    waiter->order_blockers += !released;
    return;
  }
  ++waiter->unfinished_waits;
  waiter->waits.push_back(notifier);
  if (notifier->queue && notifier->queue != waiter->queue)
    notifier->queue->hurry();
}

void Graph::seal(const CommandPtr &command) {
  command->stage = Stage::Pending;
  reconsider(command, command->queue);
}

void Graph::mark_running(Command &command) {
  command.stage = Stage::Running;
  for (Edge &edge : command.dependants) {
    if (!is_ahead_in_ring(command, *edge.waiter))
      continue;
    if (edge.kind == Dependency::Order) {
      edge.released = true;
      --edge.waiter->order_blockers;
    }
    reconsider(edge.waiter, command.queue);
  }
}

void Graph::mark_finished(Command &command) {
  command.stage = Stage::Finished;
  command.waits.clear();
  // Counts first: a waiter may have several edges from this command.
  for (const Edge &edge : command.dependants) {
    if (edge.kind == Dependency::Order) {
      edge.waiter->order_blockers -= !edge.released;
      continue;
    }
    --edge.waiter->unfinished_waits;
    if (command.status < 0)
      fail_unless_started(*edge.waiter);
  }
  for (const Edge &edge : std::exchange(command.dependants, {}))
    reconsider(edge.waiter, command.queue);
}

void Graph::cancel_dependants(Command &command) {
  command.cancelled = true;
  for (std::vector<Command *> open{&command}; !open.empty();) {
    Command *next = open.back();
    open.pop_back();
    // What fusion holds back is behind it too.
    if (next->queue)
      next->queue->hurry();
    for (const Edge &edge : next->dependants) {
      if (std::exchange(edge.waiter->cancelled, true))
        continue;
      fail_unless_started(*edge.waiter);
      open.push_back(edge.waiter.get());
    }
  }
}

rvxTicket Graph::take_guard(Command &command) {
  const Command *guard = unfinished_wait(command);
  if (guard && guard->status < 0)
    fail_unless_started(command);
  const rvxTicket ticket = guard ? guard->ticket : 0;
  command.waits.clear();
  return ticket;
}

} // namespace rvx::umd
