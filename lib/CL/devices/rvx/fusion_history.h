// What fusion remembers of a kernel: its summary, whether holding it back has paid, and the merged kernels that start
// with it.
#pragma once

#include "launch.h"
#include "rvx/compiler/fusion.h"
#include "rvx/fusion/planner.h"

namespace rvx::umd {

class KernelHistory;
using HistoryPtr = std::shared_ptr<KernelHistory>;

/// Several kernels as one.
class Merger : public std::enable_shared_from_this<Merger> {
public:
  struct Code {
    compiler::KernelInfo info;
    std::shared_ptr<const LoadedKernel> loaded;
    std::vector<uint32_t> part_of_file;
  };

  Merger(std::span<const HistoryPtr> parts, const fusion::Recipe &recipe, const compiler::Variant &variant);

  /// Counts a chance to use it, and has it compiled in the background once those add up. Returns why it is not used
  /// this time; empty if it is.
  std::string_view consider(std::span<const Launch *const> launches, const fusion::Step &step);

  /// Whether it is, or may yet turn out to be, worth holding launches back for.
  bool is_promising() const { return state_ != State::Failed && !unprofitable_; }

  std::optional<uint64_t> chances_while_unbuilt() const {
    return state_ == State::Unbuilt ? std::optional<uint64_t>(chances_) : std::nullopt;
  }

  /// Compiles it now, unless that has been done.
  void build();

  /// Builds and loads it if need be. Null if that fails, or if it cannot stand in for these launches.
  const Code *code(AddressSpace &space);

  const fusion::Recipe &recipe() const { return recipe_; }

private:
  enum class State { Unbuilt, Queued, Built, Failed };

  std::string_view weigh(std::span<const Launch *const> launches, uint64_t saved_ns) const;

  const compiler::Target target_;
  const fusion::Recipe recipe_;
  const compiler::Variant variant_;
  std::vector<std::shared_ptr<const compiler::KernelSource>> sources_;
  uint64_t compile_ns_ = 0;
  std::atomic<uint64_t> chances_ = 0, missed_ns_ = 0;
  std::atomic<State> state_ = State::Unbuilt;
  std::atomic<bool> unprofitable_ = false;

  std::mutex mutex_;
  compiler::MergedKernel built_;
  Code code_;
};

class KernelHistory : public std::enable_shared_from_this<KernelHistory> {
public:
  explicit KernelHistory(const Kernel &kernel);

  /// Made when it is first needed.
  static const HistoryPtr &of(Kernel &kernel);

  /// Counts a launch, and tells whether to hold it back. Ever more rarely it says yes just to see what follows.
  static bool wants_holding(Kernel &kernel);
  static void credit_holding(Kernel &kernel, bool paid);

  /// Null until it has been made.
  const fusion::Summary *summary() const { return has_summary_ ? &summary_ : nullptr; }
  void summarize();
  void summarize_in_background();

  /// Needs the summary.
  std::shared_ptr<const fusion::Footprint> footprint(const fusion::Grid &grid, std::span<const std::byte> arguments);

  /// This is the first of `parts`.
  std::shared_ptr<Merger> merger(std::span<const HistoryPtr> parts, const fusion::Recipe &recipe,
                                 const compiler::Variant &variant);

private:
  friend Merger;

  struct KnownFootprint {
    fusion::Grid grid;
    std::vector<uint64_t> parameters;
    std::shared_ptr<const fusion::Footprint> footprint;
  };

  using Mergers =
      std::map<std::tuple<std::vector<uint64_t>, fusion::Recipe, compiler::Variant>, std::shared_ptr<Merger>>;

  void make_room_for_merger();

  const uint64_t serial_;
  const compiler::Target &target_;
  const std::shared_ptr<const compiler::KernelSource> source_;

  std::atomic<bool> asked_ = false, has_summary_ = false;
  std::once_flag summarized_;
  fusion::Summary summary_;
  std::vector<fusion::Term> parameters_; ///< the summary's terms that read the argument block

  std::mutex mutex_;
  std::deque<KnownFootprint> footprints_;
  Mergers mergers_;
};

} // namespace rvx::umd
