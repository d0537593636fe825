#pragma once

#include "launch/launch.h"

namespace rvx::umd {

/// What the runs of a program pass on to each other about one kernel, through the compiler's cache. It only steers when
/// launches are held back and merged kernels compiled. What is legal is proved afresh in each run, so a record that is
/// lost, stale or overwritten by another process costs nothing but time. Any queue's thread may use it.
class KernelRecord {
public:
  /// Only RVX_FUSION=auto reads and writes records.
  explicit KernelRecord(const Kernel &kernel);

  /// Whether an earlier run found that fusing its launches is worth trying.
  bool was_promising() const { return was_promising_; }
  void note_promising() EXCLUDES(mutex_);

  /// Counts a launch on this grid that is next to another one on it, with nothing between them that rules fusion out.
  /// That needs no analysis, so a run that ends before the compiler has answered still learns something.
  void count_meeting(const Grid &grid);
  /// Whether those launches have missed more than it costs to wait for the compiler.
  bool is_overdue() const;

  /// Whether an earlier run wanted this merged kernel, which starts with this kernel. If few have been wanted yet, any
  /// counts as wanted, since the earlier runs may have ended before they could make a plan.
  bool expects(const std::string &merge_key) const EXCLUDES(mutex_);
  void note_wanted(const std::string &merge_key) EXCLUDES(mutex_);

  const std::string &key() const { return key_; }

private:
  void store() REQUIRES(mutex_);

  const bool is_kept_;
  const std::string key_;
  mutable Mutex mutex_;
  compiler::FusionRecord record_ GUARDED_BY(mutex_);
  const bool was_promising_;

  std::atomic<bool> is_promising_;
  std::atomic<uint64_t> meetings_ = 0, missed_ns_ = 0;
};

} // namespace rvx::umd
