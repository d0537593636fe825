// A queue's order and its threads. What they do with one command is in execution.cpp.
#include "queue.h"

#include "launch.h"
#include "threads.h"

namespace rvx::umd {
namespace {

using namespace std::chrono_literals;
using Stage = Command::Stage;

/// While launches keep coming, the finalize thread looks in this often instead of being woken for each one.
constexpr auto finalizer_tick = 500us;
/// An enqueuing thread collects ended launches once this many are running.
constexpr size_t collect_threshold = 16;
/// On an out-of-order queue the oldest launch may not be the one that is waited for, so a waiter gives up on it.
constexpr uint64_t unordered_wait_ns = 1'000'000;

void give_launch(Command &command, std::unique_ptr<Launch> launch) {
  command.is_launch = true;
  command.pipelined = launch->may_follow_unfinished();
  command.launch = std::move(launch);
}

bool is_type(const Command &command, cl_command_type type) {
  return command.host_work && command.host_work->type == type;
}

} // namespace

Queue::Queue(cl_command_queue queue)
    : context_(Context::of(queue->context).shared_from_this()), device_(Device::of(queue->device)),
      device_index_(context_->index_of(device_)), id_(queue->id),
      in_order_(!(queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)), window_(*this, queue->properties) {}

std::shared_ptr<Queue> Queue::start(cl_command_queue handle) {
  const std::shared_ptr<Queue> queue(new Queue(handle));
  try {
    // Detached, because the last reference to a queue often goes on one of its own threads.
    start_detached("rvx-submit", [queue] { queue->run_submit_thread(); });
    start_detached("rvx-finalize", [queue] { queue->run_finalize_thread(); });
  } catch (const std::system_error &) {
    queue->stop();
    throw;
  }
  return queue;
}

void Queue::stop() {
  const GraphLock lock = context_->graph().lock();
  stopping_ = true;
  submit_wanted_.notify_one();
  finalize_wanted_.notify_one();
}

void Queue::submit(_cl_command_node &node) {
  const bool is_launch = node.type == CL_COMMAND_NDRANGE_KERNEL || node.type == CL_COMMAND_TASK;
  if (is_launch && has_smaller_groups(node.command.run))
    return submit_in_parts(node);
  ClResult<std::unique_ptr<Launch>> launch;
  if (is_launch)
    launch = Launch::create(*context_, device_index_, node);
  if (!launch)
    context_->report("a launch could not be set up: " + launch.error().message);
  else if (is_launch)
    window_.prepare(**launch);

  GraphLock lock = context_->graph().lock();
  const CommandPtr command = Graph::command_of(node.sync.event.event);
  if (!launch) {
    command->status = launch.error().code;
  } else if (is_launch) {
    give_launch(*command, std::move(*launch));
  } else {
    command->host_work = &node;
  }
  window_.submit(command);
  work_briefly(lock);
}

// Each part waits for the one before it, so the last, which has the event, ends as the whole does.
void Queue::submit_in_parts(_cl_command_node &node) {
  std::vector<std::unique_ptr<Launch>> parts;
  cl_int status = CL_COMPLETE;
  for (const Grid &grid : uniform_parts(node.command.run)) {
    auto launch = Launch::create(*context_, device_index_, node, &grid);
    if (!launch) {
      context_->report("a launch could not be set up: " + launch.error().message);
      status = launch.error().code;
      parts.clear();
      break;
    }
    parts.push_back(std::move(*launch));
  }

  GraphLock lock = context_->graph().lock();
  window_.drain("a launch with groups of several sizes lies between them");
  const CommandPtr last = Graph::command_of(node.sync.event.event);
  if (parts.empty())
    last->status = status;
  std::vector<CommandPtr> awaited = last->waits;
  for (size_t index = 0; index + 1 < parts.size(); ++index) {
    const auto part = std::make_shared<Command>();
    part->queue = this;
    part->status = last->status;
    give_launch(*part, std::move(parts[index]));
    for (const CommandPtr &other : std::exchange(awaited, {part}))
      Graph::connect(part, other, Dependency::WaitList);
    admit(part);
  }
  if (!parts.empty())
    give_launch(*last, std::move(parts.back()));
  if (parts.size() > 1)
    Graph::connect(last, awaited.front(), Dependency::WaitList);
  admit(last);
  work_briefly(lock);
}

void Queue::flush() {
  GraphLock lock = context_->graph().lock();
  if (window_.drain("the host flushed or waited between them"))
    work_briefly(lock);
}

void Queue::admit(const CommandPtr &command) {
  if (last_)
    Graph::connect(command, last_, Dependency::Order);
  if (in_order_)
    last_ = command;
  else
    order_out_of_order(command);
  Graph::seal(command);
}

void Queue::order_out_of_order(const CommandPtr &command) {
  const bool is_barrier = is_type(*command, CL_COMMAND_BARRIER);
  const bool is_marker = is_type(*command, CL_COMMAND_MARKER) || (!command->event && !command->is_launch);
  if ((is_barrier || is_marker) && !command->has_wait_list)
    for (const CommandPtr &earlier : std::exchange(unfenced_, {}))
      Graph::connect(command, earlier, Dependency::Order);
  if (is_barrier)
    last_ = command;
  if (unfenced_.size() >= prune_at_) {
    std::erase_if(unfenced_, [](const CommandPtr &each) { return each->stage == Stage::Finished; });
    prune_at_ = 2 * unfenced_.size() + 64;
  }
  unfenced_.push_back(command);
}

void Queue::add_ready(CommandPtr command, bool wake) {
  ready_.push_back(std::move(command));
  if (wake)
    submit_wanted_.notify_one();
}

void Queue::hurry() {
  window_.drain("another queue or thread waited between them");
  hurried_ = true;
  wake_threads(true);
}

void Queue::finish() {
  GraphLock lock = context_->graph().lock();
  window_.drain("the host waited between them");
  CommandPtr last = last_;
  if (!in_order_) {
    last = std::make_shared<Command>();
    last->queue = this;
    admit(last);
  }
  if (last)
    wait_until_finished(lock, *last);
}

void Queue::wait_for(cl_event event) {
  GraphLock lock = context_->graph().lock();
  window_.drain("the host waited between them");
  wait_until_finished(lock, *CommandPtr(Graph::command_of(event)));
}

void Queue::poll() {
  GraphLock lock = context_->graph().lock();
  window_.drain("the host asked for a status between them");
  while (collect_next(lock, Worker::Enqueuer, 0)) {
  }
  work_briefly(lock);
}

void Queue::work_briefly(GraphLock &lock) {
  // Only as much as one more command calls for, or an enqueuing call could take as long as the queue is.
  for (int turn = 0; turn < 2; ++turn) {
    if (running_.size() >= collect_threshold)
      collect_next(lock, Worker::Enqueuer, 0);
    start_next(lock, Worker::Enqueuer);
  }
  wake_threads(hurried_);
}

void Queue::wait_until_finished(GraphLock &lock, Command &command) {
  // A callback may wait for its own event, which is complete although its command is not yet finished.
  if (command.completer == std::this_thread::get_id())
    return;
  const uint64_t patience = in_order_ ? RVX_WAIT_FOREVER : unordered_wait_ns;
  while (command.stage != Stage::Finished) {
    if (start_next(lock, Worker::Waiter) || collect_next(lock, Worker::Waiter, patience))
      continue;
    if (command.stage == Stage::Finished)
      break;
    hurry();
    command.awaited = true;
    awaited_finished_.wait(lock);
  }
  wake_threads(hurried_);
}

void Queue::wake_threads(bool urgent) {
  // With many launches ahead of it, one that is ready is started by whichever thread collects those.
  const bool can_start = !ready_.empty() && may_start(*ready_.front(), Worker::SubmitThread) &&
                         !(ready_.front()->is_launch && running_.size() >= collect_threshold);
  if (can_start || window_.needs_tick())
    submit_wanted_.notify_one();
  if (!running_.empty() && !collecting_ && (urgent || finalizer_asleep_)) {
    finalizer_asleep_ = false;
    finalize_wanted_.notify_one();
  }
}

void Queue::run_submit_thread() {
  GraphLock lock = context_->graph().lock();
  for (bool only_ticks = false; !stopping_;) {
    const auto next_tick = window_.tick();
    // While the application keeps enqueuing, a mere tick must not take work from a thread that is about to do it.
    if (!(std::exchange(only_ticks, false) && next_tick) && start_next(lock, Worker::SubmitThread))
      wake_threads(true);
    else if (next_tick)
      only_ticks = submit_wanted_.wait_until(lock, *next_tick) == std::cv_status::timeout;
    else
      submit_wanted_.wait(lock);
  }
}

void Queue::run_finalize_thread() {
  GraphLock lock = context_->graph().lock();
  uint64_t seen_started = 0, seen_collected = 0;
  while (!stopping_) {
    // While the application's threads collect launches themselves, this one would only compete with them for a core.
    const bool callers_collect = std::exchange(seen_collected, collected_by_callers_) != collected_by_callers_;
    if ((hurried_ || !callers_collect) && collect_next(lock, Worker::FinalizeThread, RVX_WAIT_FOREVER)) {
      while (start_next(lock, Worker::FinalizeThread)) {
      }
      wake_threads(false);
      continue;
    }
    if (std::exchange(seen_started, started_) != started_ || callers_collect) {
      finalize_wanted_.wait_for(lock, finalizer_tick);
      continue;
    }
    finalizer_asleep_ = true;
    finalize_wanted_.wait(lock);
    finalizer_asleep_ = false;
  }
}

} // namespace rvx::umd
