#pragma once

#include "fusion/record.h"
#include "rvx/fusion/planner.h"

namespace rvx::umd {

inline constexpr std::string_view not_repeated_enough =
    "the sequence has not yet repeated enough to pay for compiling it";

/// Several kernels merged into one: whether that pays, and its code. Any queue's thread may use it.
class FusedKernel : public std::enable_shared_from_this<FusedKernel> {
public:
  struct Code {
    compiler::KernelInfo info;
    std::shared_ptr<const LoadedKernel> loaded;
    std::vector<uint32_t> part_of_file; ///< for each source file that the code's line table names
  };

  /// Each of the kernels has its summary, and its record in `records`.
  FusedKernel(std::span<Kernel *const> kernels, std::vector<std::shared_ptr<KernelRecord>> records,
              const fusion::Recipe &recipe, const compiler::Variant &variant);

  /// Counts a chance to use it, and has it compiled in the background once the chances add up. It waits for the
  /// compiler if earlier runs have shown the need, or if going on without it has cost more than compiling. `now` is how
  /// often its first kernel has been launched. Returns why it is not used this time; empty if it is.
  std::string_view consider(std::span<const Launch *const> launches, const fusion::Step &step, uint64_t now);

  /// Whether it is, or may yet turn out to be, worth holding launches back for.
  bool is_promising() const { return state_ != State::Failed && !is_unprofitable_; }

  /// Whether it is still waiting for enough chances to be compiled.
  bool is_candidate() const { return state_ == State::Candidate; }
  uint64_t chances() const { return chances_; }
  uint64_t last_considered() const { return last_considered_; }

  /// Compiles it now, unless that has been done.
  void build() EXCLUDES(mutex_);

  /// Builds and loads it if need be. Null if that fails.
  const Code *code(AddressSpace &space) EXCLUDES(mutex_);

  const fusion::Recipe &recipe() const { return recipe_; }
  const compiler::Variant &variant() const { return variant_; }

private:
  enum class State { Candidate, Queued, Built, Failed };

  void forget_old_chances(uint64_t now);
  std::string_view count_chance(uint64_t saved_ns);
  std::string key() const;
  bool is_expected() const;
  void remember();
  std::string_view why_slower(std::span<const Launch *const> launches, uint64_t saved_ns) const;

  const std::vector<std::shared_ptr<KernelRecord>> records_;
  const fusion::Recipe recipe_;
  const compiler::Variant variant_;
  uint64_t compile_ns_;

  // These only steer a guess, so an update that two queues make at once may be lost.
  std::atomic<uint64_t> chances_ = 0, missed_ns_ = 0, last_considered_ = 0;
  std::atomic<bool> is_unprofitable_ = false, is_remembered_ = false, was_considered_ = false;

  std::atomic<State> state_ = State::Candidate;
  uint64_t lanes_ = 1, stack_bytes_ = 0; ///< set before the state becomes Built

  Mutex mutex_;
  std::vector<std::shared_ptr<KernelAnalysis>> parts_ GUARDED_BY(mutex_); ///< until it is built
  compiler::MergedKernel built_ GUARDED_BY(mutex_);                       ///< from then until it is loaded
  Code code_ GUARDED_BY(mutex_);
};

} // namespace rvx::umd
