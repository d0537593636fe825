#include "fusion_history.h"

#include "options.h"
#include "threads.h"

#include <bit>
#include <cstring>
#include <functional>

namespace rvx::umd {
namespace {

// The model of costs behind RVX_FUSION=auto.
constexpr uint64_t launch_ns = 5'000, byte_ns = 1;
constexpr uint64_t compile_base_ns = 40'000'000, compile_instruction_ns = 20'000;
/// A sequence that has repeated n times is expected to repeat this many times n, in this run or, from the cache,
/// others.
constexpr uint64_t expected_reuse = 100;
/// Saved registers and alignment, which cost nothing for each work-item.
constexpr uint64_t frame_slack_bytes = 256;

constexpr int trial_credit = 2, credit_for_success = 4, max_credit = 16;
constexpr uint32_t longest_trial_gap = 4096;
constexpr size_t max_footprints = 8, max_mergers = 256, max_unbuilt_mergers = 16;

/// Runs jobs in order on one thread, which ends when there are none.
void in_background(std::function<void()> job) {
  struct Jobs {
    std::mutex mutex;
    std::deque<std::function<void()>> waiting;
    bool has_thread = false;
  };
  static Jobs &jobs = *new Jobs;
  const auto work = [] {
    for (std::unique_lock lock(jobs.mutex); (jobs.has_thread = !jobs.waiting.empty()); lock.lock()) {
      std::function<void()> next = std::move(jobs.waiting.front());
      jobs.waiting.pop_front();
      lock.unlock();
      std::exchange(next, nullptr)();
    }
  };
  const std::lock_guard lock(jobs.mutex);
  jobs.waiting.push_back(std::move(job));
  try {
    if (!jobs.has_thread)
      start_detached("rvx-fusion", work);
    jobs.has_thread = true;
  } catch (const std::system_error &) { // the launches run apart until a later job gets a thread
  }
}

uint64_t next_serial() {
  static std::atomic<uint64_t> count;
  return ++count;
}

} // namespace

Merger::Merger(std::span<const HistoryPtr> parts, const fusion::Recipe &recipe, const compiler::Variant &variant)
    : target_(parts.front()->target_), recipe_(recipe), variant_(variant), compile_ns_(compile_base_ns) {
  for (const HistoryPtr &part : parts) {
    sources_.push_back(part->source_);
    compile_ns_ += compile_instruction_ns * part->summary()->instructions;
  }
}

std::string_view Merger::consider(std::span<const Launch *const> launches, const fusion::Step &step) {
  if (state_ == State::Failed)
    return "the merged kernel could not be built";
  if (options().fusion == FusionMode::Always)
    return "";
  const uint64_t saved_ns = (launches.size() - 1) * launch_ns + step.saved_bytes * byte_ns;
  if (state_ == State::Built) {
    const std::string_view loss = weigh(launches, saved_ns);
    unprofitable_ = !loss.empty();
    return loss;
  }
  const bool pays = (missed_ns_ += saved_ns) * expected_reuse >= compile_ns_;
  if (++chances_ < 2 || !pays)
    return "the sequence has not yet repeated enough to pay for compiling it";
  if (State expected = State::Unbuilt; state_.compare_exchange_strong(expected, State::Queued))
    in_background([weak = weak_from_this()] {
      if (const auto merger = weak.lock())
        merger->build();
    });
  return "the merged kernel was still being compiled";
}

std::string_view Merger::weigh(std::span<const Launch *const> launches, uint64_t saved_ns) const {
  const compiler::KernelCode &merged = built_.code;
  uint64_t stack_bytes = frame_slack_bytes;
  for (const Launch *launch : launches) {
    if (merged.lanes == 1 && launch->code->code().lanes > 1)
      return "the merged kernel is not vectorised, and one of its parts is";
    stack_bytes += launch->code->code().stack_bytes;
  }
  // More stack than the parts need is spills, each stored and loaded for every chunk of work-items; with an added
  // barrier it is mostly the contexts of a whole group.
  const Grid &grid = launches.front()->grid;
  uint64_t turns = grid.groups[0] * grid.groups[1] * grid.groups[2];
  if (std::ranges::none_of(recipe_.parts, &fusion::Recipe::Part::after_barrier))
    turns *= std::max<uint64_t>(grid.local_size[0] * grid.local_size[1] * grid.local_size[2] / merged.lanes, 1);
  const uint64_t spilled = merged.stack_bytes - std::min(merged.stack_bytes, stack_bytes);
  return 2 * spilled * byte_ns > saved_ns / turns ? "the merged kernel spills more than it saves" : "";
}

void Merger::build() {
  const std::lock_guard lock(mutex_);
  if (state_ >= State::Built)
    return;
  compiler::MergeJob job{{}, recipe_, variant_};
  for (const auto &source : std::exchange(sources_, {}))
    job.kernels.push_back(*source);
  auto merged = compiler::merge_kernels(target_, std::move(job));
  if (merged)
    built_ = std::move(*merged);
  state_ = merged ? State::Built : State::Failed;
}

const Merger::Code *Merger::code(AddressSpace &space) {
  build();
  const std::lock_guard lock(mutex_);
  if (!code_.loaded && state_ == State::Built) {
    if (auto loaded = LoadedKernel::load(space, built_.code))
      code_ = {built_.info, std::move(*loaded), built_.part_of_file};
    else
      state_ = State::Failed;
  }
  return code_.loaded ? &code_ : nullptr;
}

KernelHistory::KernelHistory(const Kernel &kernel)
    : serial_(next_serial()), target_(kernel.program.device().target),
      source_(std::make_shared<compiler::KernelSource>(kernel.program.compiled().bitcode, kernel.info)) {}

const HistoryPtr &KernelHistory::of(Kernel &kernel) {
  std::call_once(kernel.fusion.has_history, [&] { kernel.fusion.history = std::make_shared<KernelHistory>(kernel); });
  return kernel.fusion.history;
}

bool KernelHistory::wants_holding(Kernel &kernel) {
  const uint32_t count = ++kernel.fusion.launches;
  if (count > 1 && (std::has_single_bit(count) || count % longest_trial_gap == 0))
    kernel.fusion.credit = std::max(kernel.fusion.credit, trial_credit);
  return kernel.fusion.credit > 0;
}

void KernelHistory::credit_holding(Kernel &kernel, bool paid) {
  kernel.fusion.credit = std::clamp(kernel.fusion.credit + (paid ? credit_for_success : -1), 0, max_credit);
}

void KernelHistory::summarize() {
  std::call_once(summarized_, [&] {
    summary_ = compiler::summarize_kernel(target_, {*source_}).value_or(fusion::Summary{"it could not be analysed"});
    std::ranges::copy_if(summary_.terms, std::back_inserter(parameters_),
                         [](const fusion::Term &term) { return term.kind == fusion::Term::Kind::Parameter; });
    has_summary_ = true;
  });
}

void KernelHistory::summarize_in_background() {
  if (!asked_.exchange(true))
    in_background([weak = weak_from_this()] {
      if (const auto history = weak.lock())
        history->summarize();
    });
}

std::shared_ptr<const fusion::Footprint> KernelHistory::footprint(const fusion::Grid &grid,
                                                                  std::span<const std::byte> arguments) {
  const auto value_of = [&](const fusion::Term &term) {
    uint64_t value = 0;
    std::memcpy(&value, &arguments[term.value], term.bits / 8);
    return value;
  };
  const std::lock_guard lock(mutex_);
  for (const KnownFootprint &known : footprints_)
    if (known.grid == grid && std::ranges::equal(known.parameters, parameters_, {}, {}, value_of))
      return known.footprint;
  if (footprints_.size() == max_footprints)
    footprints_.pop_back();
  KnownFootprint &added = footprints_.emplace_front(
      KnownFootprint{grid, {}, std::make_shared<fusion::Footprint>(fusion::evaluate(summary_, grid, arguments))});
  std::ranges::transform(parameters_, std::back_inserter(added.parameters), value_of);
  return added.footprint;
}

std::shared_ptr<Merger> KernelHistory::merger(std::span<const HistoryPtr> parts, const fusion::Recipe &recipe,
                                              const compiler::Variant &variant) {
  std::vector<uint64_t> serials;
  for (const HistoryPtr &part : parts)
    serials.push_back(part->serial_);
  Mergers::key_type key{std::move(serials), recipe, variant};
  const std::lock_guard lock(mutex_);
  if (const auto known = mergers_.find(key); known != mergers_.end())
    return known->second;
  make_room_for_merger();
  return mergers_[std::move(key)] = std::make_shared<Merger>(parts, recipe, variant);
}

void KernelHistory::make_room_for_merger() {
  // Those that still matter come back from the compiler's cache.
  if (mergers_.size() >= max_mergers)
    mergers_.clear();
  // Commands in no fixed order bring ever new sequences, most of which never come again.
  const auto chances = [](const Mergers::value_type &each) { return each.second->chances_while_unbuilt(); };
  if (std::ranges::count_if(
          mergers_, [](const auto &count) { return count.has_value(); }, chances) >= ssize_t{max_unbuilt_mergers})
    mergers_.erase(
        std::ranges::min_element(mergers_, {}, [&](const auto &each) { return chances(each).value_or(UINT64_MAX); }));
}

} // namespace rvx::umd
