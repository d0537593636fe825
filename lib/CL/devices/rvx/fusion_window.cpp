// Holds commands back, has them planned, and admits them in the order of the plan.
//
// Legal when: the queue is in order, and no command that is held waits for anything but earlier commands of the same
// queue, so that neither the host nor another queue can act between two of them. A command that has already failed, or
// a launch without a summary, ends a run and is passed by nothing.
#include "fusion_window.h"

#include "fusion_cargo.h"
#include "fusion_sequence.h"
#include "options.h"
#include "profile.h"
#include "queue.h"
#include "transfer.h"

namespace rvx::umd {
namespace {

using namespace std::chrono_literals;

constexpr size_t capacity = 32;
/// Under `always` the window must outlast the compiling of the next kernel, which happens as that is enqueued.
constexpr auto tick_period = 1ms, patient_tick_period = 500ms;

std::string_view why_never(cl_command_queue_properties properties) {
  if (options().fusion == FusionMode::Off)
    return "RVX_FUSION is off";
  if (options().check || options().debug)
    return "kernels are being checked or debugged";
  if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
    return "the queue is out of order";
  return properties & CL_QUEUE_PROFILING_ENABLE ? "the queue times each command" : "";
}

std::optional<uint32_t> position_in(std::span<const CommandPtr> run, const CommandPtr &command) {
  const auto found = std::ranges::find(run, command);
  return found == run.end() ? std::nullopt : std::optional<uint32_t>(found - run.begin());
}

} // namespace

/// A step of the plan, as it is carried out this time.
struct FusionWindow::Step {
  std::span<const uint32_t> statements;
  std::shared_ptr<Merger> merger;
  bool is_repeatable = false;
};

FusionWindow::FusionWindow(Queue &queue, cl_command_queue_properties properties)
    : queue_(queue), never_(why_never(properties)), always_(options().fusion == FusionMode::Always),
      explains_(!options().profile_folder.empty() && options().fusion != FusionMode::Off) {}

FusionWindow::~FusionWindow() = default;

void FusionWindow::prepare(const Launch &launch) {
  if (always_ && never_.empty())
    KernelHistory::of(*launch.kernel)->summarize();
}

std::string_view FusionWindow::why_not_held(const Command &command) const {
  if (!never_.empty())
    return never_;
  if (command.is_launch ? !command.launch->code : !command.host_work || !as_transfer(*command.host_work))
    return "a map, marker or other such command lies between them";
  if (std::ranges::any_of(command.waits, [&](const CommandPtr &other) {
        return other->queue != &queue_ && other->stage != Command::Stage::Finished;
      }))
    return "a command waits for a user event or another queue";
  return "";
}

void FusionWindow::submit(const CommandPtr &command) {
  // A profile explains every pair of launches, so it needs them all planned.
  const bool is_wanted = command->is_launch && never_.empty() &&
                         (KernelHistory::wants_holding(*command->launch->kernel) || always_ || explains_);
  if (held_.empty() && !is_wanted && !explains_)
    return queue_.admit(command);
  if (const std::string_view reason = why_not_held(*command); !reason.empty()) {
    drain(reason);
    return admit_apart(command, reason);
  }
  if (held_.empty() && !is_wanted)
    return queue_.admit(command);
  held_.push_back(command);
  is_active_ = true;
  if (held_.size() == capacity)
    drain("the window of commands was full");
}

std::optional<FusionWindow::Clock::time_point> FusionWindow::tick() {
  if (!next_tick_ && held_.empty())
    return std::nullopt;
  const Clock::time_point now = Clock::now();
  if (next_tick_ && now < *next_tick_)
    return next_tick_;
  // Ticking on while windows come and go spares each of them a wake-up of the thread.
  next_tick_ = now + (always_ ? patient_tick_period : tick_period);
  if (!std::exchange(is_active_, false)) {
    next_tick_.reset();
    drain("the second was enqueued too long after the first");
  }
  return next_tick_;
}

std::string_view FusionWindow::why_opaque(const Command &command) const {
  if (command.status != CL_COMPLETE)
    return "a command has failed";
  if (!command.is_launch)
    return "";
  const fusion::Summary *summary = KernelHistory::of(*command.launch->kernel)->summary();
  return summary ? std::string_view(summary->obstacle) : "a kernel had not been analysed yet";
}

bool FusionWindow::drain(std::string_view reason) {
  if (held_.empty())
    return false;
  const std::vector<CommandPtr> held = std::exchange(held_, {});
  held_.reserve(capacity);
  const Launch &opener = *held.front()->launch;
  Kernel &first_kernel = *opener.kernel;
  paid_ = false;

  // Only a kernel that has been launched before, on a grid that another launch shares, is worth analysing.
  for (const CommandPtr &command : held)
    if (const Launch *launch = command->launch.get();
        launch && !KernelHistory::of(*launch->kernel)->summary() && launch->kernel->fusion.launches > 1)
      if (explains_ || std::ranges::any_of(held, [&](const CommandPtr &other) {
            return other != command && other->launch && other->launch->grid == launch->grid;
          })) {
        KernelHistory::of(*launch->kernel)->summarize_in_background();
        paid_ |= launch == &opener;
      }

  size_t start = 0;
  for (size_t index = 0; index < held.size(); ++index)
    if (const std::string_view obstacle = why_opaque(*held[index]); !obstacle.empty()) {
      admit_run(std::span(held).subspan(start, index - start));
      admit_apart(held[index], obstacle);
      start = index + 1;
    }
  admit_run(std::span(held).subspan(start));
  if (!paid_)
    KernelHistory::credit_holding(first_kernel, false);
  if (explains_ && last_boundary_.empty())
    last_boundary_ = reason;
  return true;
}

void FusionWindow::admit_apart(const CommandPtr &command, std::string_view reason) {
  if (explains_) {
    if (command->launch)
      note_launch(*command->launch, *command->launch, reason);
    last_boundary_ = reason;
  }
  queue_.admit(command);
}

void FusionWindow::note_launch(const Launch &first, const Launch &last, std::string_view reason) {
  if (!last_name_.empty())
    record_not_fused(last_name_, first.name(), reason.empty() ? last_boundary_ : reason);
  last_name_ = last.name();
  last_boundary_.clear();
}

const Sequence &FusionWindow::planned(Sequence &sequence) {
  if (const auto known = std::ranges::find(plans_, sequence); known != plans_.end()) {
    plans_.splice(plans_.begin(), plans_, known);
    return plans_.front();
  }
  sequence.make_plan();
  // A plan is kept once its sequence comes again, so that those that never do push out nothing and hold no memory.
  if (const uint64_t fingerprint = sequence.fingerprint(); std::ranges::count(seen_once_, fingerprint) == 0) {
    std::shift_right(seen_once_.begin(), seen_once_.end(), 1);
    seen_once_.front() = fingerprint;
    return sequence;
  }
  return keep(std::move(sequence));
}

const Sequence &FusionWindow::keep(Sequence sequence) {
  if (plans_.size() == max_plans)
    plans_.pop_back();
  return plans_.emplace_front(std::move(sequence));
}

void FusionWindow::admit_run(std::span<const CommandPtr> run) {
  if (std::ranges::count_if(run, [](const CommandPtr &command) { return command->is_launch; }) < 2) {
    for (const CommandPtr &command : run) {
      if (explains_ && command->is_launch)
        note_launch(*command->launch, *command->launch, "");
      queue_.admit(command);
    }
    return;
  }
  Sequence described(queue_.context(), queue_.device());
  described.reserve(run.size());
  std::vector<cl_event> events;
  events.reserve(run.size());
  for (const CommandPtr &command : run) {
    Waits waits;
    for (const CommandPtr &other : command->waits)
      if (const auto position = position_in(run, other))
        waits.inside.push_back(*position);
      else
        waits.has_outside |= other->stage != Command::Stage::Finished;
    if (command->is_launch)
      described.add(*command->launch, std::move(waits));
    else
      described.add(*command->host_work, std::move(waits));
    events.push_back(command->event);
  }
  described.find_released(events);
  const Sequence &sequence = planned(described);
  const fusion::Plan &plan = sequence.plan();

  std::vector<Step> steps;
  for (size_t number = 0; number < plan.steps.size(); ++number) {
    const fusion::Step &step = plan.steps[number];
    std::vector<const Launch *> launches;
    launches.reserve(step.statements.size());
    for (const uint32_t index : step.statements)
      launches.push_back(run[index]->launch.get());
    const std::shared_ptr<Merger> &merger = sequence.merger(number);
    const std::string_view delay = merger ? merger->consider(launches, step) : "";
    if (merger && merger->is_promising()) {
      for (const Launch *launch : launches)
        KernelHistory::credit_holding(*launch->kernel, true);
      paid_ |= step.statements.front() == 0;
    }
    if (explains_ && launches.front()) {
      const auto refusal = std::ranges::find(plan.refusals, step.statements.front(), &fusion::Refusal::second);
      note_launch(*launches.front(), *(delay.empty() ? launches.back() : launches.front()),
                  refusal == plan.refusals.end() ? "" : refusal->reason);
      for (size_t part = 1; part < launches.size() && !delay.empty(); ++part)
        note_launch(*launches[part], *launches[part], delay);
    }
    if (delay.empty())
      steps.push_back({step.statements, merger, step.is_repeatable});
    for (size_t part = 0; part < launches.size() && !delay.empty(); ++part)
      steps.push_back({std::span(step.statements).subspan(part, 1)});
  }

  // The plan falls into stretches that each hold the commands that they held before. One without a merged kernel has
  // no reason to move anything.
  size_t first_step = 0, first_command = 0, count = 0, highest = 0;
  for (size_t number = 0; number < steps.size(); ++number) {
    count += steps[number].statements.size();
    highest = std::max<size_t>(highest, std::ranges::max(steps[number].statements));
    if (highest + 1 != count)
      continue;
    const std::span<Step> stretch = std::span(steps).subspan(first_step, number + 1 - first_step);
    const std::span<const CommandPtr> commands = run.subspan(first_command, count - first_command);
    if (stretch.size() != commands.size())
      admit_carriers(run, commands, stretch);
    for (const CommandPtr &command : commands)
      queue_.admit(command);
    first_step = number + 1;
    first_command = count;
  }
}

// Each carrier runs only if those before it have succeeded, and the first only if all that the originals wait for has.
// So what has been done is always a prefix of the plan, after which the rest can run in their original order.
void FusionWindow::admit_carriers(std::span<const CommandPtr> run, std::span<const CommandPtr> originals,
                                  std::span<Step> steps) {
  std::vector<CommandPtr> awaited;
  for (const CommandPtr &original : originals) {
    original->pipelined = false;
    for (const CommandPtr &other : original->waits)
      if (!position_in(originals, other) && !position_in(awaited, other))
        awaited.push_back(other);
  }
  for (Step &step : steps) {
    std::vector<CommandPtr> carried;
    carried.reserve(step.statements.size());
    for (const uint32_t index : step.statements)
      carried.push_back(run[index]);
    const CommandPtr carrier = Cargo::make_carrier(std::move(carried), std::move(step.merger), step.is_repeatable);
    for (const CommandPtr &other : std::exchange(awaited, {carrier}))
      Graph::connect(carrier, other, Dependency::WaitList);
    queue_.admit(carrier);
  }
}

void FusionWindow::prepare(cl_command_buffer_khr buffer) {
  if (!never_.empty())
    return;
  Sequence sequence(queue_.context(), queue_.device());
  uint32_t number = 0, first_number = 0;
  const auto finish = [&] {
    sequence.make_plan();
    for (size_t step = 0; step < sequence.plan().steps.size(); ++step)
      if (sequence.merger(step))
        sequence.merger(step)->build();
    const GraphLock lock = queue_.context().graph().lock();
    if (sequence.size() > 1)
      keep(std::move(sequence));
    sequence = Sequence(queue_.context(), queue_.device());
  };
  for (const _cl_command_node *recorded = buffer->cmds; recorded; recorded = recorded->next, ++number) {
    _cl_command_node node = *recorded;
    node.device = buffer->queues[0]->device;
    first_number = sequence.size() == 0 ? number : first_number;
    Waits waits;
    for (const cl_sync_point_khr point :
         std::span(node.sync.syncpoint.sync_point_wait_list, node.sync.syncpoint.num_sync_points_in_wait_list))
      if (point > first_number)
        waits.inside.push_back(point - 1 - first_number);
      else
        waits.has_outside = true;
    if (!add_recorded(sequence, node, std::move(waits)) || sequence.size() == capacity)
      finish();
  }
  finish();
}

bool FusionWindow::add_recorded(Sequence &sequence, const _cl_command_node &node, Waits waits) {
  if (node.type != CL_COMMAND_NDRANGE_KERNEL) {
    // A window opens with a launch. A fill finds its image through its event, which it does not have yet.
    if (sequence.size() == 0 || node.type == CL_COMMAND_FILL_IMAGE || !as_transfer(node))
      return false;
    sequence.add(node, std::move(waits));
    return true;
  }
  if (has_smaller_groups(node.command.run))
    return false;
  const auto launch = Launch::create(queue_.context(), queue_.device_index(), node);
  if (!launch || !(*launch)->code)
    return false;
  KernelHistory &history = *KernelHistory::of(*(*launch)->kernel);
  history.summarize();
  if (!history.summary()->obstacle.empty())
    return false;
  sequence.add(**launch, std::move(waits));
  const GraphLock lock = queue_.context().graph().lock();
  KernelHistory::credit_holding(*(*launch)->kernel, true);
  return true;
}

} // namespace rvx::umd
