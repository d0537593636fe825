#include "fusion/fused_kernel.h"

#include "base/settings.h"
#include "fusion/background.h"
#include "fusion/costs.h"
#include "rvx/support/log.h"

namespace rvx::umd {
namespace {

using namespace costs;

constexpr uint64_t least_chances = 2;
/// Chances count half as much after this many launches of the first kernel. Without that, a long run would sooner or
/// later compile and keep every sequence that it meets by accident.
constexpr uint64_t half_life_launches = 4096;
/// Saved registers and alignment, which cost nothing for each work-item.
constexpr uint64_t frame_slack_bytes = 256;
/// A spilled value is stored once and loaded once.
constexpr uint64_t accesses_per_spill = 2;

} // namespace

FusedKernel::FusedKernel(std::span<Kernel *const> kernels, std::vector<std::shared_ptr<KernelRecord>> records,
                         const fusion::Recipe &recipe, const compiler::Variant &variant)
    : records_(std::move(records)), recipe_(recipe), variant_(variant), compile_ns_(compile_base_ns) {
  for (Kernel *kernel : kernels) {
    parts_.push_back(kernel->analysis());
    compile_ns_ += compile_instruction_ns * kernel->analysis()->summary()->instructions;
  }
}

void FusedKernel::forget_old_chances(uint64_t now) {
  const uint64_t before = last_considered_.exchange(now);
  if (now / half_life_launches <= before / half_life_launches)
    return;
  const uint64_t halvings =
      std::min<uint64_t>(now / half_life_launches - before / half_life_launches, UINT64_WIDTH - 1);
  chances_ = chances_ >> halvings;
  missed_ns_ = missed_ns_ >> halvings;
}

std::string_view FusedKernel::consider(std::span<const Launch *const> launches, const fusion::Step &step,
                                       uint64_t now) {
  forget_old_chances(now);
  const uint64_t saved_ns = (launches.size() - 1) * launch_ns + step.saved_bytes * byte_ns;
  const bool fuses_always = settings().fusion == options::Fusion::Always;
  if (!fuses_always && (state_ == State::Candidate || state_ == State::Queued))
    if (const std::string_view why_not_yet = count_chance(saved_ns); !why_not_yet.empty())
      return why_not_yet;
  if (state_ == State::Failed)
    return "the merged kernel could not be built";
  if (fuses_always)
    return "";
  const std::string_view loss = why_slower(launches, saved_ns);
  is_unprofitable_ = !loss.empty();
  return loss;
}

std::string FusedKernel::key() const {
  std::vector<std::string> parts;
  for (const auto &record : records_)
    parts.push_back(record->key());
  return compiler::merge_key(parts, recipe_, variant_);
}

bool FusedKernel::is_expected() const {
  return std::ranges::all_of(records_, &KernelRecord::was_promising) && records_.front()->expects(key());
}

void FusedKernel::remember() {
  if (is_remembered_.exchange(true))
    return;
  for (const auto &record : records_)
    record->note_promising();
  records_.front()->note_wanted(key());
}

/// Returns why it has not been built; empty if the compiler has answered.
std::string_view FusedKernel::count_chance(uint64_t saved_ns) {
  const uint64_t chances = ++chances_, missed_ns = missed_ns_ += saved_ns;
  const bool pays = chances >= least_chances && missed_ns * expected_reuse >= compile_ns_;
  const bool waits = (!was_considered_.exchange(true) && is_expected()) || (pays && missed_ns >= compile_ns_);
  if (pays || waits || chances >= memorable_chances)
    remember();
  if (waits) {
    build();
    return "";
  }
  if (!pays)
    return not_repeated_enough;
  const auto build_if_still_wanted = [weak = weak_from_this()] {
    if (const auto kernel = weak.lock())
      kernel->build();
  };
  if (State expected = State::Candidate;
      state_.compare_exchange_strong(expected, State::Queued) && !run_in_background(build_if_still_wanted))
    state_ = State::Candidate;
  return "the merged kernel was still being compiled";
}

std::string_view FusedKernel::why_slower(std::span<const Launch *const> launches, uint64_t saved_ns) const {
  uint64_t stack_of_parts = frame_slack_bytes;
  for (const Launch *launch : launches) {
    if (lanes_ == 1 && launch->code->code().lanes > 1)
      return "the merged kernel is not vectorised, and one of its parts is";
    stack_of_parts += launch->code->code().stack_bytes;
  }
  // Stack beyond what the parts need is taken to be spills, which are paid for by every vector of work-items. With an
  // added barrier it is mostly the saved values of a whole group, and is paid for once by each group.
  const Grid &grid = launches.front()->device_grid();
  uint64_t times_paid = grid.group_count();
  if (std::ranges::none_of(recipe_.parts, &fusion::Recipe::Part::after_barrier))
    times_paid *= std::max<uint64_t>(grid.items_per_group() / lanes_, 1);
  const uint64_t spilled = stack_bytes_ - std::min(stack_bytes_, stack_of_parts);
  return accesses_per_spill * spilled * byte_ns > saved_ns / times_paid ? "the merged kernel spills more than it saves"
                                                                        : "";
}

void FusedKernel::build() {
  const Lock lock(mutex_);
  if (parts_.empty())
    return;
  const std::vector<std::shared_ptr<KernelAnalysis>> parts = std::exchange(parts_, {});
  compiler::MergeJob job{{}, recipe_, variant_};
  std::string name;
  for (const auto &part : parts) {
    job.kernels.push_back(part->source());
    name.append(name.empty() ? "" : "+").append(part->source().info.name);
  }
  auto merged = compiler::merge_kernels(parts.front()->target(), std::move(job));
  if (!merged) {
    RVX_LOG(Info, "fusion could not build `", name, "`: ", merged.error().log);
    state_ = State::Failed;
    return;
  }
  RVX_LOG(Info, "fusion built `", name, "`: ", merged->code.remark);
  built_ = std::move(*merged);
  lanes_ = built_.code.lanes;
  stack_bytes_ = built_.code.stack_bytes;
  state_ = State::Built;
}

const FusedKernel::Code *FusedKernel::code(AddressSpace &space) {
  build();
  const Lock lock(mutex_);
  if (!code_.loaded && state_ == State::Built) {
    if (auto loaded = LoadedKernel::load(space, std::move(built_.code)))
      code_ = {std::move(built_.info), std::move(*loaded), std::move(built_.part_of_file)};
    else
      state_ = State::Failed;
  }
  return code_.loaded ? &code_ : nullptr;
}

} // namespace rvx::umd
