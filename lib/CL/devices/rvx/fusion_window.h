// The commands that an in-order queue holds back, so that they can be planned together.
#pragma once

#include "command.h"

#include <array>
#include <chrono>
#include <list>
#include <optional>
#include <span>
#include <string_view>

namespace rvx::umd {

class Sequence;
struct Waits;

class FusionWindow {
public:
  using Clock = std::chrono::steady_clock;

  FusionWindow(Queue &queue, cl_command_queue_properties properties);
  ~FusionWindow();

  /// Before a launch is submitted, without the graph's lock.
  void prepare(const Launch &launch);

  /// Plans a command buffer and compiles its merged kernels, so that its first run is fused. Takes the lock itself.
  void prepare(cl_command_buffer_khr buffer);

  // The rest need the graph's lock.

  /// Admits a New command to the queue, now or when the window is drained.
  void submit(const CommandPtr &command);

  /// `reason` says why the next launch is not fused with the last. False if nothing was held.
  bool drain(std::string_view reason);

  /// Drains the window if nothing has joined it since the last tick. Returns when to tick again, if at all.
  std::optional<Clock::time_point> tick();

  /// Whether `tick` must be called although it asked for no more.
  bool needs_tick() const { return !held_.empty() && !next_tick_; }

private:
  struct Step;
  static constexpr size_t max_plans = 8;

  std::string_view why_not_held(const Command &command) const;
  std::string_view why_opaque(const Command &command) const;
  void admit_apart(const CommandPtr &command, std::string_view reason);
  void admit_run(std::span<const CommandPtr> run);
  void admit_carriers(std::span<const CommandPtr> run, std::span<const CommandPtr> originals, std::span<Step> steps);
  bool add_recorded(Sequence &sequence, const _cl_command_node &node, Waits waits);
  /// An equal sequence with its plan, which may be this one. Otherwise it may have been moved from.
  const Sequence &planned(Sequence &sequence);
  const Sequence &keep(Sequence sequence);
  void note_launch(const Launch &first, const Launch &last, std::string_view reason);

  Queue &queue_;
  const std::string_view never_; ///< why this queue fuses nothing, if so
  const bool always_, explains_;

  std::vector<CommandPtr> held_;
  std::list<Sequence> plans_;                   ///< the most recently used first
  std::array<uint64_t, max_plans> seen_once_{}; ///< the fingerprints of the latest sequences that were not kept
  bool paid_ = false;                           ///< holding the window's first launch has led to something
  bool is_active_ = false;                      ///< since the last tick
  std::optional<Clock::time_point> next_tick_;

  // For the profile.
  std::string last_name_, last_boundary_;
};

} // namespace rvx::umd
