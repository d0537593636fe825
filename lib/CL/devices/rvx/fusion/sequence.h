// A run of commands in the planner's terms, and the plan for it.
#pragma once

#include "fusion/history.h"
#include "memory/transfer.h"

namespace rvx::umd {

/// A command's wait list.
struct Waits {
  std::vector<uint32_t> inside; ///< positions in the sequence
  bool has_outside = false;     ///< a command that is not in the sequence, and has not yet succeeded
};

/// A launch's sizes and arguments. Without the kernel's summary the statement will do to find out whether the launch
/// could merge, but not for a recipe.
fusion::Statement statement_of(const Launch &launch, const Context &context, const fusion::Summary *summary);
/// Adds what the launch touches. The statement points to both.
void complete_statement(fusion::Statement &statement, const fusion::Summary &summary,
                        const fusion::Footprint &footprint);

fusion::Limits limits_of(const Device &device, bool may_reorder);

class Sequence {
public:
  Sequence(const Context &context, const Device &device) : context_(&context), device_(&device) {}

  void reserve(size_t commands);
  /// The launch's kernel has a summary, without an obstacle.
  void add(const Launch &launch, Waits waits);
  void add(const Transfer &transfer, Waits waits);
  /// Nothing will use this buffer after the sequence.
  void add_released(Buffer &buffer);

  size_t size() const { return statements_.size(); }

  /// Whether the two have the same plan.
  bool operator==(const Sequence &other) const {
    return statements_ == other.statements_ && variants_ == other.variants_ && released_ == other.released_;
  }

  /// The same for equal sequences, and seldom for others.
  uint64_t fingerprint() const;

  /// The launches' kernels must still exist. Without `may_reorder`, only neighbours are merged.
  void make_plan(bool may_reorder);
  const fusion::Plan &plan() const { return plan_; }
  /// Null for a step of one statement.
  const std::shared_ptr<FusedKernel> &fused_kernel(size_t step) const { return fused_kernels_[step]; }

private:
  /// What a launch's own code was compiled for.
  struct LaunchVariant {
    compiler::Variant variant;
    std::optional<Grid> padded;

    bool operator==(const LaunchVariant &) const = default;
  };

  compiler::Variant merged_variant(const fusion::Step &step) const;
  /// Nothing if the buffer has no place on the device.
  std::optional<fusion::Range> range_of(Buffer &buffer, size_t offset, size_t size) const;

  const Context *context_;
  const Device *device_;
  std::vector<fusion::Statement> statements_;
  std::vector<LaunchVariant> variants_; ///< for each statement
  std::vector<fusion::Range> released_; ///< sorted
  std::vector<Kernel *> kernels_;       ///< for each statement, until the plan is made
  // These own what the statements point to.
  std::vector<std::shared_ptr<const KernelAnalysis>> analyses_;
  std::vector<std::shared_ptr<const fusion::Footprint>> footprints_;

  fusion::Plan plan_;
  std::vector<std::shared_ptr<FusedKernel>> fused_kernels_;
};

} // namespace rvx::umd
