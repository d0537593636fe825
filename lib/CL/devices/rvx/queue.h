#pragma once

#include "context.h"
#include "fusion_window.h"

#include <condition_variable>
#include <deque>

namespace rvx::umd {

/// The driver's side of a command queue. Commands wait in the graph while they are pending, then in the ready list.
/// The submit thread starts launches and carries out host commands. The finalize thread collects the running launches
/// in order. An application thread that enqueues on an idle queue, or waits for one, does that work itself, which
/// saves two thread switches; but the application's callbacks run on the queue's threads only.
class Queue : public std::enable_shared_from_this<Queue> {
public:
  /// Starts the threads, which keep the queue alive until `stop`.
  static std::shared_ptr<Queue> start(cl_command_queue queue);
  static Queue &of(cl_command_queue queue) { return **static_cast<std::shared_ptr<Queue> *>(queue->data); }
  void stop();

  void submit(_cl_command_node &node);
  void flush();
  /// Waits for all that has been enqueued so far.
  void finish();
  void wait_for(cl_event event);
  /// Collects the launches that have ended, without waiting.
  void poll();

  Context &context() const { return *context_; }
  const Device &device() const { return device_; }
  size_t device_index() const { return device_index_; }
  bool in_order() const { return in_order_; }
  FusionWindow &window() { return window_; }

  // These need the graph's lock.

  /// Gives a New command its place in the queue's order.
  void admit(const CommandPtr &command);
  /// `wake` is false if the calling thread is working for this queue and will see to the command.
  void add_ready(CommandPtr command, bool wake);
  /// Another queue waits for this one, so its launches are collected as soon as they end.
  void hurry();

private:
  /// Who does a piece of the queue's work, which decides what they may take on.
  enum class Worker { Enqueuer, Waiter, SubmitThread, FinalizeThread };

  explicit Queue(cl_command_queue queue);

  void submit_in_parts(_cl_command_node &node);
  void order_out_of_order(const CommandPtr &command);
  void wait_until_finished(GraphLock &lock, Command &command);
  void work_briefly(GraphLock &lock);
  void wake_threads(bool urgent);
  void run_submit_thread();
  void run_finalize_thread();

  bool has_work() const { return !running_.empty() || !ready_.empty(); }
  bool may_start(const Command &command, Worker worker) const;
  bool start_next(GraphLock &lock, Worker worker);
  void start_launch(GraphLock &lock, const CommandPtr &command);
  void run_host_command(GraphLock &lock, const CommandPtr &command);
  bool collect_next(GraphLock &lock, Worker worker, uint64_t timeout_ns);
  void take_result(GraphLock &lock, Command &command);
  void complete(GraphLock &lock, const CommandPtr &command);

  const std::shared_ptr<Context> context_;
  const Device &device_;
  const size_t device_index_;
  const uint64_t id_;
  const bool in_order_;
  FusionWindow window_;

  CommandPtr last_;                  ///< in order: the newest command. Out of order: the newest barrier
  std::vector<CommandPtr> unfenced_; ///< out of order: what a marker or barrier would have to wait for
  size_t prune_at_ = 0;

  std::deque<CommandPtr> ready_, running_;
  bool collecting_ = false; ///< some thread is waiting for the head of `running_`, or completing it
  bool finalizer_asleep_ = false;
  bool hurried_ = false;
  bool stopping_ = false;
  uint64_t started_ = 0, collected_by_callers_ = 0;
  std::condition_variable submit_wanted_, finalize_wanted_, awaited_finished_;
};

} // namespace rvx::umd
