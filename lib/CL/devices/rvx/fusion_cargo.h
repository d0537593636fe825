// A command that moves or merges is carried out by a command of the driver's own, its carrier. The original keeps its
// place in the queue, behind the carriers, so events end in the order in which they were enqueued. It also keeps its
// work until its carrier has done it: whatever stops a carrier from starting leaves the originals to run by themselves.
#pragma once

#include "command.h"
#include "fusion_history.h"

namespace rvx::umd {

/// What a carrier carries.
class Cargo {
public:
  /// `merger` is null if there is only one original.
  static CommandPtr make_carrier(std::vector<CommandPtr> originals, std::shared_ptr<Merger> merger, bool is_repeatable);

  /// Just before the carrier's launch starts, without the graph's lock: fills it in.
  ClResult<> assemble(Launch &launch, Context &context, size_t device_index);

  /// The launch has faulted. Returns the original to blame, set up to describe the fault; or null if the originals are
  /// to run again by themselves, which gives each exactly the outcome that it has without fusion.
  const Launch *blame(const Launch &launch, const rvxFault &fault);

  /// The launch has got as far as the harts, and may have changed memory.
  void mark_started() { has_started_ = true; }

  /// The carrier has ended. Needs the graph's lock.
  void settle(cl_int status);

private:
  /// Returns how much local memory the launch takes.
  uint64_t merge_arguments(Launch &launch, const compiler::KernelInfo &info) const;

  std::vector<CommandPtr> originals_;
  std::shared_ptr<Merger> merger_;
  const Merger::Code *code_ = nullptr;
  bool is_repeatable_ = false, has_started_ = false, runs_again_ = false;
};

} // namespace rvx::umd
