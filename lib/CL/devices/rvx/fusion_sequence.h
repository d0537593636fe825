// A run of commands in the planner's terms, and the plan for it.
#pragma once

#include "fusion_history.h"

namespace rvx::umd {

/// A command's wait list.
struct Waits {
  std::vector<uint32_t> inside; ///< positions in the sequence
  bool has_outside = false;     ///< an unfinished command that is not in the sequence
};

class Sequence {
public:
  Sequence(Context &context, const Device &device) : context_(&context), device_(&device) {}

  void reserve(size_t commands);
  /// The launch's kernel has a summary, without an obstacle.
  void add(const Launch &launch, Waits waits);
  /// The node is a transfer, fill or copy.
  void add(const _cl_command_node &node, Waits waits);
  /// Finds the buffers that nothing but these events, which are the sequence's, keeps alive.
  void find_released(std::span<const cl_event> events);

  size_t size() const { return statements_.size(); }

  /// Whether the two have the same plan.
  bool operator==(const Sequence &other) const {
    return statements_ == other.statements_ && released_ == other.released_;
  }

  /// The same for equal sequences, and seldom for others.
  uint64_t fingerprint() const;

  void make_plan();
  const fusion::Plan &plan() const { return plan_; }
  /// Null for a step of one statement.
  const std::shared_ptr<Merger> &merger(size_t step) const { return mergers_[step]; }

private:
  fusion::Statement &add_statement(Waits waits);
  /// Nothing if the buffer has no place on the device.
  std::optional<fusion::Range> range_of(Buffer &buffer, size_t offset, size_t size) const;

  Context *context_;
  const Device *device_;
  std::vector<fusion::Statement> statements_;
  std::vector<fusion::Range> released_;
  // These own what the statements point to.
  std::vector<HistoryPtr> histories_;
  std::vector<std::shared_ptr<const fusion::Footprint>> footprints_;

  fusion::Plan plan_;
  std::vector<std::shared_ptr<Merger>> mergers_;
};

} // namespace rvx::umd
