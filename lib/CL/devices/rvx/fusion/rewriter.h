// Turns a window of commands into the commands to admit. It knows nothing of the graph, and takes none of its locks.
//
// Legal when: the queue is in order, and no command in the window waits for anything but earlier commands of the same
// queue, so that neither the host nor another queue can act between two of them. A command that is bound to fail, or a
// launch without a summary, ends a run: nothing moves past it.
#pragma once

#include "fusion/explainer.h"
#include "fusion/plan_cache.h"
#include "sched/execution.h"

namespace rvx::umd {

class Rewriter {
public:
  Rewriter(const Executor &executor, bool may_reorder, Explainer &explainer)
      : executor_(executor), explainer_(explainer), plans_(may_reorder) {}

  /// The window starts with a launch, and holds only launches and transfers. Its commands are moved into the result in
  /// their order, with proxies ahead of those that are moved or merged.
  std::vector<Command> rewrite(std::span<Command> window);

  /// Takes the plan of a sequence that is expected.
  void expect(Sequence sequence) { plans_.keep(std::move(sequence)); }

private:
  /// A step of the plan, as it is carried out this time.
  struct Step {
    std::span<const uint32_t> statements;
    std::shared_ptr<FusedKernel> fused;
    bool is_repeatable = false;
  };

  bool rewrite_run(std::span<Command> run, std::span<const Command> later, std::vector<Command> &out);
  Sequence describe(std::span<const Command> run, std::span<const Command> later) const;
  std::vector<Step> choose_steps(std::span<const Command> run, const Sequence &sequence);
  static void emit_with_proxies(std::span<Command> run, size_t first, size_t count, std::span<Step> steps,
                                std::vector<Command> &out);

  const Executor &executor_;
  Explainer &explainer_;
  PlanCache plans_;
};

} // namespace rvx::umd
