#include "fusion/history.h"

#include "fusion/background.h"

#include <bit>
#include <climits>
#include <cstring>

namespace rvx::umd {
namespace {

// A window that leads to nothing costs its first kernel one credit.
constexpr int trial_credit = 2, credit_for_success = 4, max_credit = 16;
/// A kernel gets a trial at its 2nd, 4th, 8th... launch, and at least once in this many.
constexpr uint64_t longest_trial_gap = 4096;

constexpr size_t max_footprints = 8, max_fused_kernels = 64, max_candidates = 16;

uint64_t next_serial() {
  static std::atomic<uint64_t> count;
  return ++count;
}

} // namespace

KernelHistory::KernelHistory(const Kernel &kernel)
    : serial_(next_serial()), record_(std::make_shared<KernelRecord>(kernel)),
      credit_(record_->was_promising() ? credit_for_success : 0) {}

bool KernelHistory::count_launch() {
  const uint64_t count = launches() + 1;
  launches_.store(count, std::memory_order_relaxed);
  if (count > 1 && (std::has_single_bit(count) || count % longest_trial_gap == 0))
    credit_ = std::max(credit_.load(), trial_credit);
  return credit_ > 0;
}

void KernelHistory::record_holding(bool has_paid) {
  credit_.store(std::clamp(credit_ + (has_paid ? credit_for_success : -1), 0, max_credit), std::memory_order_relaxed);
}

void KernelHistory::summarize_in_background(const std::shared_ptr<KernelAnalysis> &analysis) {
  if (summary_was_requested_.exchange(true))
    return;
  summary_was_requested_ = run_in_background([weak = std::weak_ptr(analysis)] {
    if (const auto still_wanted = weak.lock())
      still_wanted->summarize();
  });
}

std::shared_ptr<const fusion::Footprint> KernelHistory::footprint(const Launch &launch) {
  const fusion::Summary &summary = *launch.kernel->analysis()->summary();
  const auto value_of = [&](const fusion::Term &term) {
    uint64_t value = 0;
    std::memcpy(&value, &launch.arguments[term.value], term.bits / CHAR_BIT);
    return value;
  };
  const Lock lock(mutex_);
  if (footprints_.empty()) // the first call
    std::ranges::copy_if(summary.terms, std::back_inserter(parameters_),
                         [](const fusion::Term &term) { return term.kind == fusion::Term::Kind::Parameter; });
  for (const KnownFootprint &known : footprints_)
    if (known.grid == launch.grid && std::ranges::equal(known.parameters, parameters_, {}, {}, value_of))
      return known.footprint;

  KnownFootprint added{
      launch.grid, {}, std::make_shared<fusion::Footprint>(fusion::evaluate(summary, launch.grid, launch.arguments))};
  std::ranges::transform(parameters_, std::back_inserter(added.parameters), value_of);
  if (footprints_.size() == max_footprints)
    footprints_.pop_back();
  return footprints_.insert(footprints_.begin(), std::move(added))->footprint;
}

std::shared_ptr<FusedKernel> KernelHistory::fused_kernel(std::span<Kernel *const> kernels, const fusion::Recipe &recipe,
                                                         const compiler::Variant &variant) {
  std::vector<uint64_t> serials;
  for (Kernel *kernel : kernels)
    serials.push_back(of(*kernel).serial_);
  FusedKernels::key_type key{std::move(serials), recipe, variant};
  const Lock lock(mutex_);
  if (const auto known = fused_kernels_.find(key); known != fused_kernels_.end())
    return known->second;
  make_room_for_fused_kernel();
  std::vector<std::shared_ptr<KernelRecord>> records;
  for (Kernel *kernel : kernels)
    records.push_back(of(*kernel).record_);
  return fused_kernels_[std::move(key)] = std::make_shared<FusedKernel>(kernels, std::move(records), recipe, variant);
}

void KernelHistory::make_room_for_fused_kernel() {
  using Entry = FusedKernels::value_type;
  // Commands in no fixed order bring ever new sequences, most of which never come again.
  const auto is_candidate = [](const Entry &each) { return each.second->is_candidate(); };
  const auto chances = [&](const Entry &each) { return is_candidate(each) ? each.second->chances() : UINT64_MAX; };
  if (static_cast<size_t>(std::ranges::count_if(fused_kernels_, is_candidate)) >= max_candidates)
    fused_kernels_.erase(std::ranges::min_element(fused_kernels_, {}, chances));
  // One that is wanted again comes back from the compiler's cache.
  if (fused_kernels_.size() >= max_fused_kernels)
    fused_kernels_.erase(
        std::ranges::min_element(fused_kernels_, {}, [](const Entry &each) { return each.second->last_considered(); }));
}

} // namespace rvx::umd
