#include "fusion/stage.h"

#include "base/settings.h"
#include "fusion/background.h"
#include "rvx/support/log.h"

namespace rvx::umd {
namespace {

using namespace std::chrono_literals;

constexpr size_t window_capacity = 32;
/// A window that gains no command in a whole period is admitted. Under `always` it must outlast the compiling of the
/// next kernel, which happens as that is enqueued.
constexpr auto timer_period = 1ms, timer_period_when_always = 500ms;
/// After the first launch of a kernel that an earlier run found promising, the program is likely to be loading the
/// next.
constexpr auto patience_with_first_launch = 200ms;

std::string_view why_never_fused(const Queue &queue, bool is_timed) {
  if (settings().fusion == options::Fusion::Off)
    return "RVX_FUSION is off";
  if (settings().check || settings().debug)
    return "kernels are being checked or debugged";
  // The parts of a fused launch would share its time equally, whatever each of them costs.
  if (is_timed && queue.executor().device.models_event_times)
    return "the queue's events get their times from the timing model";
  return queue.in_order() ? "" : "the queue is out of order";
}

} // namespace

FusionStage::FusionStage(std::shared_ptr<Queue> queue, bool is_timed)
    : queue_(std::move(queue)), why_never_(why_never_fused(*queue_, is_timed)),
      fuses_always_(settings().fusion == options::Fusion::Always), may_reorder_(!is_timed),
      is_explained_(Explainer::is_wanted()), explainer_(*queue_->executor().context, queue_->executor().device),
      rewriter_(queue_->executor(), may_reorder_, explainer_) {}

std::string_view FusionStage::why_not_held(const Command &command) const {
  if (!may_fuse())
    return why_never_;
  if (!command.launch() && !command.transfer())
    return "a map, marker or other such command lies between them";
  if (command.launch() && command.launch()->part_of)
    return "a launch with groups of several sizes lies between them";
  if (std::ranges::any_of(command.wait_list(), [&](const EventPtr &awaited) {
        return awaited->queue() != queue_.get() && !awaited->is_finished();
      }))
    return "a command waits for a user event or another queue";
  return "";
}

void FusionStage::enqueue(std::span<Command> commands) {
  if (!may_fuse() && !is_explained_)
    return queue_->admit(commands);

  // Only a non-uniform launch is several commands, and that is never held.
  Command &command = commands.back();
  const std::string_view obstacle = why_not_held(command);
  bool opens_a_window = false;
  KernelHistory *history = nullptr;
  if (const Launch *launch = command.launch(); launch && may_fuse() && !launch->part_of) {
    history = &KernelHistory::of(*launch->kernel);
    opens_a_window = history->count_launch() || fuses_always_;
    if (fuses_always_)
      launch->kernel->analysis()->summarize();
  }

  const Lock lock(mutex_);
  if (!obstacle.empty())
    has_neighbour_.store(false, std::memory_order_relaxed);
  else if (history)
    count_meeting(history->record(), command.launch()->grid);
  if (obstacle.empty() && (opens_a_window || !window_.empty())) {
    if (history && history->launches() == 1 && history->record()->was_promising())
      patient_until_ = std::chrono::steady_clock::now() + patience_with_first_launch;
    return hold(std::move(command));
  }
  admit_window(obstacle);
  explainer_.kept_apart(command.launch(), obstacle);
  queue_->admit(commands);
}

void FusionStage::count_meeting(const std::shared_ptr<KernelRecord> &record, const Grid &grid) {
  const bool meets = has_neighbour_.load(std::memory_order_relaxed) && grid == neighbour_.grid;
  if (meets && !neighbour_.is_counted)
    neighbour_.record->count_meeting(grid);
  if (meets)
    record->count_meeting(grid);
  if (neighbour_.record != record)
    neighbour_.record = record;
  neighbour_.grid = grid;
  neighbour_.is_counted = meets;
  has_neighbour_.store(true, std::memory_order_relaxed);
}

void FusionStage::hold(Command command) {
  window_.push_back(std::move(command));
  is_holding_.store(true, std::memory_order_relaxed);
  has_held_since_timer_ = true;
  if (window_.size() == window_capacity)
    cut_window("the window of commands was full");
  else if (!timer_runs_ && !start_timer())
    cut_window("the timer's thread could not be started");
}

/// For a cause of fusion's own, and not of the program's.
void FusionStage::cut_window(std::string_view reason) {
  admit_window(reason);
  explainer_.window_ran_out(reason);
}

bool FusionStage::flush(std::string_view reason) {
  has_neighbour_.store(false, std::memory_order_relaxed);
  if (!is_holding_.load(std::memory_order_acquire) && !is_explained_)
    return false;
  const Lock lock(mutex_);
  const bool has_commands = admit_window(reason);
  explainer_.window_ended(reason);
  return has_commands;
}

// The lock is held until the window has been admitted, so that no later command can overtake it.
bool FusionStage::admit_window(std::string_view reason) {
  const bool has_commands = !window_.empty();
  if (has_commands) {
    std::vector<Command> commands = rewriter_.rewrite(window_);
    RVX_LOG(Debug, "queue ", queue_->executor().queue_id, " ends a fusion window of ", window_.size(),
            " commands, and adds ", commands.size() - window_.size(), " proxies: ", reason);
    window_.clear();
    patient_until_ = {};
    queue_->admit(commands);
    is_holding_.store(false, std::memory_order_release);
  }
  return has_commands;
}

bool FusionStage::start_timer() {
  timer_runs_ = run_after(fuses_always_ ? timer_period_when_always : timer_period, [weak = weak_from_this()] {
    if (const auto stage = weak.lock())
      stage->on_timer();
  });
  return timer_runs_;
}

void FusionStage::on_timer() {
  const Lock lock(mutex_);
  // The timer keeps running while windows come and go, which spares each of them the waking of its thread.
  const bool is_patient = std::chrono::steady_clock::now() < patient_until_;
  if ((std::exchange(has_held_since_timer_, false) || is_patient) && start_timer())
    return;
  timer_runs_ = false;
  if (!window_.empty()) {
    cut_window("the second was enqueued too long after the first");
    queue_->expedite();
  }
}

// The buffer is cut into the same runs as the window will cut it into when it is enqueued.
void FusionStage::prepare(std::span<const RecordedCommand> commands) {
  const Sequence empty(*queue_->executor().context, queue_->executor().device);
  Sequence sequence = empty;
  for (uint32_t position = 0; position < commands.size(); ++position) {
    const RecordedCommand &command = commands[position];
    const uint32_t first = position - sequence.size();
    Waits waits;
    for (const uint32_t awaited : command.waits)
      if (awaited >= first)
        waits.inside.push_back(awaited - first);
      else
        waits.has_outside = true;

    bool ends_the_run = false;
    if (command.launch && command.launch->kernel->analysis()->summarize().obstacle.empty()) {
      sequence.add(*command.launch, std::move(waits));
      KernelHistory::of(*command.launch->kernel).record_holding(true);
    } else if (command.transfer && sequence.size() > 0) { // only a launch opens a window
      sequence.add(*command.transfer, std::move(waits));
    } else {
      ends_the_run = true;
    }
    if (ends_the_run || sequence.size() == window_capacity)
      prepare(std::exchange(sequence, empty));
  }
  prepare(std::move(sequence));
}

void FusionStage::prepare(Sequence sequence) {
  if (sequence.size() < 2)
    return;
  sequence.make_plan(may_reorder_);
  for (size_t step = 0; step < sequence.plan().steps.size(); ++step)
    if (const std::shared_ptr<FusedKernel> &fused = sequence.fused_kernel(step))
      fused->build();
  const Lock lock(mutex_);
  rewriter_.expect(std::move(sequence));
}

} // namespace rvx::umd
