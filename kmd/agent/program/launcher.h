#pragma once

#include "cycles.h"
#include "device.h"

#include <bitset>
#include <condition_variable>
#include <deque>

namespace rvx::agent {

/// Runs launches one after another. Hart 0 takes each from the queue and reports its end; the other harts help with
/// those that have several groups. Its threads run as long as the process, so it is never destroyed.
class Launcher {
public:
  /// Returns once every hart is ready.
  explicit Launcher(Device &device);

  /// Empty if every hart can count its cycles.
  const std::string &why_no_cycles() const { return why_no_cycles_; }

  void submit(const wire::Launch &launch, wire::Bytes arguments);

private:
  using Lock = std::unique_lock<std::mutex>;

  struct Job {
    wire::Launch launch;
    std::vector<std::byte> arguments;
  };

  /// A hart's part in the running launch.
  struct Share {
    rvx_time_span time;
    uint64_t cycles;
    bool has_leftovers; ///< its registers may hold what another context's kernel left
  };

  void be_hart(Hart &hart);
  [[noreturn]] void lead(Hart &hart, const CycleCounter &counter);
  [[noreturn]] void help(Hart &hart, const CycleCounter &counter);
  [[noreturn]] void enforce_time_limits();

  void prepare(const Job &job);
  void run_together(Hart &hart, const CycleCounter &counter);
  void take_part(Hart &hart, const CycleCounter &counter);
  void run_groups(Hart &hart, uint64_t first);
  void report(wire::Completion completion, bool with_hart_times);

  Device &device_;
  const bool has_vectors_;
  std::byte *writable_arguments_ = nullptr;
  std::string why_no_cycles_;
  std::bitset<wire::most_pending_launches> has_failed_; ///< by serial

  // The running launch. Hart 0 writes these while it has no helpers.
  wire::Launch launch_{};
  uint64_t groups_ = 0, chunk_ = 0;
  std::vector<Share> shares_;
  alignas(64) std::atomic<uint64_t> next_group_ = 0;

  alignas(64) std::mutex mutex_;
  std::condition_variable for_leader_, for_helpers_, for_watchdog_;
  std::deque<Job> queue_;
  uint64_t harts_ready_ = 0;
  uint64_t request_ = 0;        ///< grows with each launch that can use helpers
  uint64_t helpers_wanted_ = 0; ///< 0 between launches
  uint64_t helpers_working_ = 0;
  bool wants_every_hart_ = false;
  uint64_t deadline_ns_ = 0; ///< 0 unless a launch with a time limit is running
  bool watchdog_is_awake_ = false;
};

} // namespace rvx::agent
