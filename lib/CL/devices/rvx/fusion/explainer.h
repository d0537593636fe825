#pragma once

#include "fusion/sequence.h"
#include "sched/command.h"

namespace rvx::umd {

/// Tells the observers why each launch of a queue is not fused with the one before it. It only listens: no decision
/// depends on it, so a profile shows what would have happened without one.
class Explainer {
public:
  Explainer(const Context &context, const Device &device) : context_(context), device_(device) {}

  static bool is_wanted();

  /// The launches from `first` to `last` run as one. An empty reason stands for whatever came between them and the
  /// launch before. If nothing did, the two were never planned together, and this asks the planner about them.
  void launched(const Launch &first, const Launch &last, std::string_view reason);

  /// A command that nothing is fused across. `launch` is null if it is no launch.
  void kept_apart(const Launch *launch, std::string_view reason);

  /// The window ends here. A cause that is already known for the next launch stands.
  void window_ended(std::string_view reason);
  /// The same, but the launches' own reason comes first if they have one.
  void window_ran_out(std::string_view reason);

  /// The refusal's reason, with the lines and arguments that it is about. It is of a plan for `run`.
  std::string spell(const fusion::Refusal &refusal, std::span<const Command> run) const;

private:
  /// As much of a launch as the planner needs. It keeps neither the kernel nor the buffers alive.
  struct Remembered {
    std::string name;
    std::shared_ptr<KernelAnalysis> analysis;
    fusion::Statement statement;
    std::vector<std::byte> arguments;
  };

  Remembered remember(const Launch &launch) const;
  /// Empty if nothing forbids it.
  std::string why_not_merged(const Remembered &first, const Remembered &second) const;

  const bool is_wanted_ = is_wanted();
  const Context &context_;
  const Device &device_;
  std::optional<Remembered> last_;
  std::string separator_;
  std::string_view if_legal_ = not_repeated_enough; ///< the reason for the next launch, if it could have been merged
};

} // namespace rvx::umd
