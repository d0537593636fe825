#include "fusion/rewriter.h"

#include "fusion/proxy.h"

namespace rvx::umd {
namespace {

/// In bytes. A larger kernel may take seconds to analyse, and is seldom small enough to merge.
constexpr size_t largest_awaited_code = 128 << 10;

std::optional<uint32_t> position_in(std::span<const Command> commands, const EventPtr &event) {
  const auto found = std::ranges::find(commands, event, &Command::event);
  return found == commands.end() ? std::nullopt : std::optional<uint32_t>(found - commands.begin());
}

template <typename Visit>
void for_each_buffer(const Command &command, Visit visit) {
  if (const Launch *launch = command.launch()) {
    for (const MemoryArgument &argument : launch->memory)
      if (argument.buffer)
        visit(*argument.buffer);
    return;
  }
  for (const MemoryView *view : {command.transfer()->from.memory, command.transfer()->to.memory})
    if (view)
      visit(*view->buffer);
}

bool is_used_by(std::span<const Command> commands, const Buffer &buffer) {
  bool is_used = false;
  for (const Command &command : commands)
    for_each_buffer(command, [&](const Buffer &each) { is_used |= &each == &buffer; });
  return is_used;
}

bool is_bound_to_fail(const Command &command) {
  return std::ranges::any_of(command.wait_list(), [](const EventPtr &each) { return each->has_failed(); });
}

/// Whether nothing may move past the command.
bool ends_a_run(const Command &command) {
  if (is_bound_to_fail(command))
    return true;
  if (!command.launch())
    return false;
  const fusion::Summary *summary = command.launch()->kernel->analysis()->summary();
  return !summary || !summary->obstacle.empty();
}

/// Asks for the summary of each kernel that has been launched before, on a grid that another launch here shares. It
/// waits for those that an earlier run found promising, or that have missed too much already. Returns whether the
/// window's first launch is one of the others.
bool request_summaries(std::span<const Command> window) {
  bool first_is_wanted = false;
  for (const Command &command : window) {
    const Launch *launch = command.launch();
    if (!launch || launch->kernel->analysis()->summary() || std::ranges::none_of(window, [&](const Command &other) {
          return &other != &command && other.launch() && other.launch()->grid == launch->grid;
        }))
      continue;
    KernelHistory &history = KernelHistory::of(*launch->kernel);
    const KernelRecord &record = *history.record();
    if ((record.was_promising() || (history.launches() > 1 && record.is_overdue())) &&
        launch->code->code().elf.size() <= largest_awaited_code) {
      launch->kernel->analysis()->summarize();
    } else if (history.launches() > 1) {
      history.summarize_in_background(launch->kernel->analysis());
      first_is_wanted |= &command == &window.front();
    }
  }
  return first_is_wanted;
}

void move_all(std::span<Command> commands, std::vector<Command> &out) {
  std::ranges::move(commands, std::back_inserter(out));
}

} // namespace

std::vector<Command> Rewriter::rewrite(std::span<Command> window) {
  KernelHistory &opener = KernelHistory::of(*window.front().launch()->kernel);
  bool holding_has_paid = request_summaries(window);

  std::vector<Command> out;
  out.reserve(2 * window.size()); // each command, and at most one proxy for it
  for (size_t start = 0; start < window.size();) {
    size_t end = start;
    while (end < window.size() && !ends_a_run(window[end]))
      ++end;
    const bool leads_a_fusion = rewrite_run(window.subspan(start, end - start), window.subspan(end), out);
    holding_has_paid |= leads_a_fusion;
    if (end < window.size()) {
      explainer_.kept_apart(window[end].launch(), is_bound_to_fail(window[end]) ? "a command has failed" : "");
      out.push_back(std::move(window[end]));
    }
    start = end + 1;
  }
  if (!holding_has_paid)
    opener.record_holding(false);
  return out;
}

/// `later` is the rest of the window. Returns whether the run's first command starts a fusion that is promising.
bool Rewriter::rewrite_run(std::span<Command> run, std::span<const Command> later, std::vector<Command> &out) {
  if (std::ranges::count_if(run, &Command::launch) < 2) {
    for (const Command &command : run)
      explainer_.kept_apart(command.launch(), "");
    move_all(run, out);
    return false;
  }
  Sequence described = describe(run, later);
  const Sequence &sequence = plans_.planned(described);
  std::vector<Step> steps = choose_steps(run, sequence);

  // The steps fall into stretches, each of which holds just the commands that were in that place before. A stretch
  // without a fused launch has no reason to move anything.
  size_t first_step = 0, first_command = 0, commands = 0, highest = 0;
  for (size_t number = 0; number < steps.size(); ++number) {
    commands += steps[number].statements.size();
    highest = std::max<size_t>(highest, std::ranges::max(steps[number].statements));
    if (highest + 1 != commands)
      continue;
    const std::span<Step> stretch = std::span(steps).subspan(first_step, number + 1 - first_step);
    const size_t count = commands - first_command;
    if (stretch.size() == count)
      move_all(run.subspan(first_command, count), out);
    else
      emit_with_proxies(run, first_command, count, stretch, out);
    first_step = number + 1;
    first_command = commands;
  }

  for (size_t number = 0; number < sequence.plan().steps.size(); ++number)
    if (sequence.plan().steps[number].statements.front() == 0)
      return sequence.fused_kernel(number) && sequence.fused_kernel(number)->is_promising();
  return false;
}

Sequence Rewriter::describe(std::span<const Command> run, std::span<const Command> later) const {
  Sequence sequence(*executor_.context, executor_.device);
  sequence.reserve(run.size());
  for (const Command &command : run) {
    Waits waits;
    for (const EventPtr &awaited : command.wait_list())
      if (const auto position = position_in(run, awaited))
        waits.inside.push_back(*position);
      else
        waits.has_outside |= !awaited->has_succeeded();
    if (command.launch())
      sequence.add(*command.launch(), std::move(waits));
    else
      sequence.add(*command.transfer(), std::move(waits));
    for_each_buffer(command, [&](Buffer &buffer) {
      if (buffer.is_left_to(executor_.queue_id) && !is_used_by(later, buffer))
        sequence.add_released(buffer);
    });
  }
  return sequence;
}

/// The plan's steps, with each merge that is not to be used this time taken apart again.
std::vector<Rewriter::Step> Rewriter::choose_steps(std::span<const Command> run, const Sequence &sequence) {
  const fusion::Plan &plan = sequence.plan();
  std::vector<Step> steps;
  std::vector<const Launch *> launches;
  for (size_t number = 0; number < plan.steps.size(); ++number) {
    const fusion::Step &step = plan.steps[number];
    launches.clear();
    for (const uint32_t index : step.statements)
      launches.push_back(run[index].launch());

    const std::shared_ptr<FusedKernel> &fused = sequence.fused_kernel(number);
    const std::string_view why_apart =
        fused ? fused->consider(launches, step, KernelHistory::of(*launches.front()->kernel).launches()) : "";
    if (fused && fused->is_promising())
      for (const Launch *launch : launches)
        KernelHistory::of(*launch->kernel).record_holding(true);

    const auto refusal = std::ranges::find(plan.refusals, step.statements.front(), &fusion::Refusal::second);
    const std::string why_not_with_previous = refusal == plan.refusals.end() ? "" : explainer_.spell(*refusal, run);
    if (why_apart.empty()) {
      steps.push_back({step.statements, fused, step.is_repeatable});
      if (launches.front())
        explainer_.launched(*launches.front(), *launches.back(), why_not_with_previous);
      continue;
    }
    for (size_t part = 0; part < launches.size(); ++part) {
      steps.push_back({std::span(step.statements).subspan(part, 1)});
      explainer_.launched(*launches[part], *launches[part],
                          part == 0 ? std::string_view(why_not_with_previous) : why_apart);
    }
  }
  return steps;
}

// Each proxy runs only if those before it have succeeded, and the first only if all that the originals wait for has.
// So what has been done is always a prefix of the plan, after which the rest can run in their original order.
void Rewriter::emit_with_proxies(std::span<Command> run, size_t first, size_t count, std::span<Step> steps,
                                 std::vector<Command> &out) {
  const std::span<Command> stretch = run.subspan(first, count);
  WaitList awaited;
  for (const Command &command : stretch)
    for (const EventPtr &event : command.wait_list())
      if (!position_in(stretch, event) && std::ranges::count(awaited, event) == 0)
        awaited.push_back(event);

  const auto outcomes = std::make_shared<std::vector<std::optional<Outcome>>>(count);
  // A cancellation that reaches any of the originals reaches the oldest, and must stop the proxies.
  const Event &oldest = *stretch.front().event();
  for (Step &step : steps) {
    std::vector<Original> originals;
    originals.reserve(step.statements.size());
    for (const uint32_t index : step.statements)
      originals.push_back({run[index].launch(), run[index].transfer(), &(*outcomes)[index - first]});
    const auto event = std::make_shared<Event>(oldest.queue(), oldest.cancellations_before());
    out.emplace_back(event, std::exchange(awaited, {event}),
                     make_proxy_work(std::move(originals), std::move(step.fused), step.is_repeatable),
                     Command::Kind::Proxy);
  }
  for (size_t index = 0; index < count; ++index)
    out.push_back(std::move(stretch[index]).behind_proxy({outcomes, &(*outcomes)[index]}));
}

} // namespace rvx::umd
