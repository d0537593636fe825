// Code motion: each launch is hoisted to an earlier one if it can be, and then each is sunk to a later one.
//
// Legal when:
// - a launch passes only statements that touch nothing that it writes, write nothing that it touches, and have no wait
//   list between them and it;
// - the parts of a step have one grid, and no dependence between two of them leaves a work-group;
// - no part but the last lets some work-items return while others wait at a barrier;
// - the failure of any part can be given the outcome that it has without fusion (failure.h).
#include "failure.h"
#include "recipes.h"

namespace rvx::fusion {
namespace {

class Planner {
public:
  Planner(std::span<const Statement> statements, const Limits &limits)
      : statements_(statements), limits_(limits), dependences_(statements), steps_(statements.size()) {
    for (uint32_t index = 0; index < statements.size(); ++index)
      steps_[index].statements = {index};
  }

  Plan plan(std::span<const Range> released) {
    for (size_t step = 0; step < steps_.size(); ++step)
      move(step, -1);
    for (size_t step = steps_.size(); step-- > 0;)
      move(step, 1);
    std::erase_if(steps_, [](const Step &step) { return step.statements.empty(); });
    for (size_t step = 0; step < steps_.size(); ++step)
      if (steps_[step].statements.size() > 1)
        complete_step(std::span(steps_).subspan(step), released, dependences_);
    std::vector<Refusal> refusals = explain();
    return {std::move(steps_), std::move(refusals)};
  }

private:
  bool is_launch(const Step &step) const {
    return !step.statements.empty() && statements_[step.statements.front()].summary;
  }

  bool must_stay_ordered(const Step &a, const Step &b) {
    return std::ranges::any_of(a.statements, [&](uint32_t one) {
      return std::ranges::any_of(b.statements,
                                 [&](uint32_t other) { return dependences_.must_stay_ordered(one, other); });
    });
  }

  std::string_view over_limit(const Step &first, const Step &second) const {
    Limits used{0, 0, 0, 0};
    for (const Step *step : {&first, &second})
      for (const uint32_t index : step->statements) {
        used.argument_bytes += statements_[index].argument_bytes;
        used.local_bytes += statements_[index].local_bytes;
        used.instructions += statements_[index].summary->instructions;
        ++used.launches;
      }
    if (used.argument_bytes > limits_.argument_bytes || used.local_bytes > limits_.local_bytes)
      return "together they need more arguments or local memory than the device has";
    return used.launches > limits_.launches || used.instructions > limits_.instructions
               ? "the merged kernel would be too large"
               : "";
  }

  /// Why the two could not be one launch if they were neighbours.
  Objection objection(const Step &first, const Step &second) {
    const uint32_t last = first.statements.back(), next = second.statements.front();
    for (const uint32_t index : {last, next})
      if (dependences_.obstacle(index))
        return dependences_.obstacle(index);
    if (statements_[last].grid != statements_[next].grid)
      return {sizes_differ};
    if (statements_[last].summary->may_skip_barriers)
      return {"work-items of the first might return while others wait at a barrier"};
    if (const std::string_view reason = over_limit(first, second); !reason.empty())
      return {reason};
    for (const uint32_t one : first.statements)
      for (const uint32_t other : second.statements)
        if (dependences_.scope(one, other) == Scope::Any)
          return {"a dependence may cross from one work-group to another", dependences_.widest_dependence(one, other)};
    std::vector<uint32_t> parts = first.statements;
    parts.insert(parts.end(), second.statements.begin(), second.statements.end());
    return failure_objection(parts, dependences_);
  }

  /// A launch goes as far as the first step that it depends on. That is the best partner, since they share data;
  /// failing that, the nearest one.
  void move(size_t from, int direction) {
    Step &moving = steps_[from];
    if (!is_launch(moving))
      return;
    Step *partner = nullptr;
    for (size_t at = from + direction; at < steps_.size(); at += direction) {
      Step &other = steps_[at];
      const bool is_last = limits_.may_reorder ? must_stay_ordered(moving, other) : !other.statements.empty();
      if (is_launch(other) && (is_last || !partner) &&
          !(direction < 0 ? objection(other, moving) : objection(moving, other)))
        partner = &other;
      if (is_last)
        break;
    }
    if (!partner)
      return;
    std::vector<uint32_t> &merged = partner->statements;
    merged.insert(direction < 0 ? merged.end() : merged.begin(), moving.statements.begin(), moving.statements.end());
    moving.statements.clear();
  }

  std::vector<Refusal> explain() {
    std::vector<Refusal> refusals;
    const Step *previous = nullptr;
    for (const Step &step : steps_) {
      if (!is_launch(step))
        continue;
      if (previous) {
        const auto [reason, sites] = objection(*previous, step);
        refusals.push_back({previous->statements.back(), step.statements.front(),
                            reason.empty() ? "neither can move past the commands between them" : reason, sites});
      }
      previous = &step;
    }
    return refusals;
  }

  std::span<const Statement> statements_;
  const Limits &limits_;
  Dependences dependences_;
  std::vector<Step> steps_; ///< a step that has moved leaves an empty one behind
};

} // namespace

Plan make_plan(std::span<const Statement> statements, std::span<const Range> released, const Limits &limits) {
  return Planner(statements, limits).plan(released);
}

} // namespace rvx::fusion
