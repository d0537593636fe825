// Writes the recipe of a step: its barriers, its shared loops and its parameters.
//
// Legal when:
// - a barrier lies between any two parts with a dependence between different work-items;
// - parts share a loop only if their loops have the same test and every dependence between them stays in one iteration;
// - arguments share a parameter only if they are equal and both global pointers, constant pointers or integers of one
//   size;
// - a parameter is exclusive only if no other points into its allocation;
// - stores are dropped only if no later statement reads them, and either their buffer has been released or a transfer
//   that is sure to run overwrites them. Those of a part that may fail are kept, or its fault could go with them.
#include "recipes.h"

#include "failure.h"

namespace rvx::fusion {
namespace {

class RecipeWriter {
public:
  RecipeWriter(std::span<Step> steps, std::span<const Range> released, Dependences &dependences)
      : step_(steps.front()), recipe_(step_.recipe), later_(steps.subspan(1)), released_(released),
        dependences_(dependences) {}

  void write() {
    uint32_t since_barrier = 0, sweep_start = 0;
    for (uint32_t part = 0; part < step_.statements.size(); ++part) {
      Recipe::Part &added = recipe_.parts.emplace_back();
      added.after_barrier = widest_scope(since_barrier, part) == Scope::WorkGroup;
      const std::vector<Wide> &test = statement(part).footprint->sweep_test;
      added.joins_sweep = part > 0 && !added.after_barrier && !test.empty() &&
                          test == statement(part - 1).footprint->sweep_test &&
                          widest_scope(sweep_start, part) <= Scope::Iteration;
      added.goes_round_once = statement(part).footprint->goes_round_once;
      sweep_start = added.joins_sweep ? sweep_start : part;
      since_barrier = added.after_barrier ? part : since_barrier;
      for (uint32_t argument = 0; argument < statement(part).arguments.size(); ++argument)
        added.parameters.push_back(parameter_for({part, argument}));
    }
    for (Recipe::Parameter &parameter : recipe_.parameters)
      if (argument_of(parameter).kind == Argument::Kind::Global)
        describe_pointer(parameter);
    step_.is_repeatable = is_repeatable(step_.statements, dependences_);
  }

private:
  const Statement &statement(uint32_t part) const { return dependences_.statement(step_.statements[part]); }

  /// Of the dependences of `part` on those from `first` up to it.
  Scope widest_scope(uint32_t first, uint32_t part) {
    Scope widest = Scope::None;
    for (uint32_t earlier = first; earlier < part; ++earlier)
      widest = std::max(widest, dependences_.scope(step_.statements[earlier], step_.statements[part]));
    return widest;
  }

  const Argument &argument_of(const Recipe::Parameter &parameter) const {
    return statement(parameter.part).arguments[parameter.argument];
  }

  uint32_t parameter_for(const Recipe::Parameter &wanted) {
    const Argument &argument = argument_of(wanted);
    if (argument.kind != Argument::Kind::Other)
      for (uint32_t index = 0; index < recipe_.parameters.size(); ++index)
        if (const Argument &known = argument_of(recipe_.parameters[index]);
            known.kind == argument.kind && known.bytes == argument.bytes && known.value == argument.value)
          return index;
    recipe_.parameters.push_back(wanted);
    return recipe_.parameters.size() - 1;
  }

  void describe_pointer(Recipe::Parameter &parameter) {
    const Range &allocation = argument_of(parameter).allocation;
    parameter.is_exclusive = std::ranges::count_if(recipe_.parameters, [&](const Recipe::Parameter &other) {
                               return argument_of(other).allocation.overlaps(allocation);
                             }) == 1;
    if (!parameter.is_exclusive)
      return;
    Range written{UINT64_MAX, 0};
    uint64_t traffic = 0, loaded = 0;
    bool writer_may_fail = false;
    for (const uint32_t index : step_.statements) {
      uint64_t reads = 0, writes = 0;
      for (const Touch &touch : dependences_.touches(index)) {
        if (!allocation.overlaps(touch.range))
          continue;
        const uint64_t bytes = touch.pattern->is_exact ? touch.range.end - touch.range.begin : 0;
        reads = std::max(reads, touch.reads ? bytes : 0);
        writes = std::max(writes, touch.writes ? bytes : 0);
        if (touch.writes) {
          written = {std::min(written.begin, touch.range.begin), std::max(written.end, touch.range.end)};
          writer_may_fail |= dependences_.may_fail(index);
        }
      }
      loaded = traffic == 0 ? reads : loaded;
      traffic += reads + writes;
    }
    parameter.is_scratch = !written.empty() && !writer_may_fail && is_dead(written);
    const uint64_t stored = written.empty() || parameter.is_scratch ? 0 : written.end - written.begin;
    step_.saved_bytes += traffic - std::min(traffic, loaded + stored);
  }

  /// Only a failure in its wait list skips a transfer, and the step's own parts have all succeeded by then.
  bool is_never_skipped(const Statement &transfer) const {
    return !transfer.waits_outside && std::ranges::all_of(transfer.after, [&](uint32_t awaited) {
      return std::ranges::count(step_.statements, awaited) != 0;
    });
  }

  /// Whether nothing will read what the step stores in this range.
  bool is_dead(const Range &range) const {
    // A transfer behind another launch might never run: if the device is lost in that launch, it is cancelled.
    bool follows_launch = false;
    for (const Step &step : later_)
      for (const uint32_t index : step.statements) {
        if (std::ranges::any_of(dependences_.touches(index),
                                [&](const Touch &touch) { return touch.reads && touch.range.overlaps(range); }))
          return false;
        const Statement &other = dependences_.statement(index);
        follows_launch |= other.summary != nullptr;
        if (other.is_dense && other.destination.contains(range) && !follows_launch && is_never_skipped(other))
          return true;
      }
    return std::ranges::any_of(released_, [&](const Range &allocation) { return allocation.contains(range); });
  }

  Step &step_;
  Recipe &recipe_;
  std::span<const Step> later_;
  std::span<const Range> released_;
  Dependences &dependences_;
};

} // namespace

void complete_step(std::span<Step> steps, std::span<const Range> released, Dependences &dependences) {
  RecipeWriter(steps, released, dependences).write();
}

} // namespace rvx::fusion
