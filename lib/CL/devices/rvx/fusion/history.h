#pragma once

#include "fusion/fused_kernel.h"

namespace rvx::umd {

/// What fusion remembers of a kernel: whether holding it back has paid, its latest footprints, and the fused kernels
/// that start with it. All of it is bounded, and goes with the kernel's program.
class KernelHistory : public KernelAttachment {
public:
  explicit KernelHistory(const Kernel &kernel);

  static KernelHistory &of(Kernel &kernel) { return kernel.attachment<KernelHistory>(); }

  const std::shared_ptr<KernelRecord> &record() const { return record_; }

  /// Counts a launch, and tells whether it should open a window. Ever more rarely it says yes just to see what follows.
  bool count_launch();
  uint64_t launches() const { return launches_.load(std::memory_order_relaxed); }
  /// Whether holding a launch of this kernel back has led to anything.
  void record_holding(bool has_paid);

  /// Only the first call does anything.
  void summarize_in_background(const std::shared_ptr<KernelAnalysis> &analysis);

  /// The launch is of this kernel, which has a summary.
  std::shared_ptr<const fusion::Footprint> footprint(const Launch &launch) EXCLUDES(mutex_);

  /// This is the first of `kernels`.
  std::shared_ptr<FusedKernel> fused_kernel(std::span<Kernel *const> kernels, const fusion::Recipe &recipe,
                                            const compiler::Variant &variant) EXCLUDES(mutex_);

private:
  struct KnownFootprint {
    Grid grid;
    std::vector<uint64_t> parameters;
    std::shared_ptr<const fusion::Footprint> footprint;
  };

  /// By the serials of their parts, their recipe and their variant.
  using FusedKernels =
      std::map<std::tuple<std::vector<uint64_t>, fusion::Recipe, compiler::Variant>, std::shared_ptr<FusedKernel>>;

  void make_room_for_fused_kernel() REQUIRES(mutex_);

  const uint64_t serial_;
  const std::shared_ptr<KernelRecord> record_;

  // These only steer a guess, so an update that two queues make at once may be lost.
  std::atomic<uint64_t> launches_ = 0;
  std::atomic<int> credit_; ///< its launches open windows while this is positive

  std::atomic<bool> summary_was_requested_ = false;

  Mutex mutex_;
  /// The summary's terms that read the argument block.
  std::vector<fusion::Term> parameters_ GUARDED_BY(mutex_);
  std::vector<KnownFootprint> footprints_ GUARDED_BY(mutex_); ///< the newest first
  FusedKernels fused_kernels_ GUARDED_BY(mutex_);
};

} // namespace rvx::umd
