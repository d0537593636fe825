// Plans for random sequences, checked against what each work-item of each launch really touches.
#include "random_summaries.h"
#include "rvx/fusion/planner.h"

#include <gtest/gtest.h>

#include <deque>

namespace rvx::fusion::testing {
namespace {

constexpr uint64_t allocation_bytes = 4096;
constexpr uint32_t allocations = 4;
constexpr Limits limits{.argument_bytes = 400, .local_bytes = 400, .launches = 4, .instructions = 400};

Range allocation(uint32_t number) { return {(number + 1ULL) << 20, ((number + 1ULL) << 20) + allocation_bytes}; }

/// What a statement really does.
struct Behaviour {
  std::vector<Event> reads, writes; ///< at their addresses, without those that fault
  std::vector<uint64_t> iterations;
  bool fails = false;
  bool tries_to_write = false; ///< a launch's guards may keep all its work-items from that
};

Scope true_scope(const Behaviour &a, const Behaviour &b) {
  return std::max({true_scope(a.writes, b.reads), true_scope(a.reads, b.writes), true_scope(a.writes, b.writes)});
}

bool meet(const std::vector<Event> &a, const std::vector<Event> &b) { return true_scope(a, b) != Scope::None; }

bool is_inside(const Event &event, const Range &range) {
  return event.offset >= range.begin && event.offset + event.bytes <= range.end;
}

class RandomSequence {
public:
  explicit RandomSequence(uint32_t seed) : seed_(seed), dice_(seed * 7919), grid_(random_grid(dice_)) {
    for (uint32_t index = 0, count = 2 + dice_.below(6); index < count; ++index) {
      Statement &added = statements.emplace_back();
      if (index > 0 && dice_.one_in(4))
        added.after = {dice_.below(index)};
      added.waits_outside = dice_.one_in(8);
      behaviours.push_back(dice_.one_in(4) ? make_transfer(added) : make_launch(added));
    }
    if (dice_.one_in(3))
      released = {allocation(dice_.below(allocations))};
  }

  std::vector<Statement> statements;
  std::vector<Behaviour> behaviours;
  std::vector<Range> released;

private:
  Behaviour make_transfer(Statement &transfer) {
    const auto some_range = [&] {
      const Range whole = allocation(dice_.below(allocations));
      return Range{whole.begin,
                   whole.begin + dice_.pick({allocation_bytes, allocation_bytes, allocation_bytes / 2 + 8})};
    };
    const auto events = [](const Range &range) {
      return std::vector<Event>(!range.empty(), {range.begin, range.end - range.begin, UINT32_MAX});
    };
    transfer.source = dice_.one_in(2) ? some_range() : Range();
    transfer.destination = some_range();
    transfer.is_dense = !dice_.one_in(5);
    return {events(transfer.source), events(transfer.destination)};
  }

  Argument some_pointer() {
    const Range whole = allocation(dice_.below(allocations));
    const uint64_t offset = dice_.one_in(8) ? dice_.pick({0, 2052, 2050, 4080}) : allocation_bytes / 2;
    return {.kind = dice_.one_in(30) ? Argument::Kind::Constant : Argument::Kind::Global,
            .bytes = 8,
            .value = whole.begin + offset,
            .allocation = whole,
            .is_shared_with_host = dice_.one_in(10)};
  }

  /// It writes through its first argument and reads through its second, at the same offsets.
  Behaviour make_launch(Statement &launch) {
    launch.grid = dice_.one_in(12) ? random_grid(dice_) : grid_;
    RandomKernel kernel(Dice(seed_, dice_.one_in(2) ? dice_.below(100) : 0), launch.grid);
    const Trace trace = run(kernel, launch.grid);
    launch.arguments = {some_pointer(),
                        some_pointer(),
                        {.kind = dice_.pick({Argument::Kind::Index, Argument::Kind::Other}),
                         .bytes = dice_.pick<uint32_t>({4, 8}),
                         .value = dice_.below(2),
                         .local_bytes = 256}};
    launch.argument_bytes = dice_.one_in(10) ? 350 : 40;
    launch.local_bytes = dice_.one_in(10) ? 350 : 40;
    launch.may_time_out = dice_.one_in(20);

    Summary &summary = summaries_.emplace_back(kernel.summary);
    summary.instructions = dice_.one_in(10) ? 350 : 40;
    summary.may_skip_barriers = dice_.one_in(20);
    summary.may_fault = dice_.one_in(30);
    summary.synchronizes = dice_.one_in(10);
    Access write = summary.accesses.front(), read = write, own = write;
    write.reads = read.writes = false;
    write.alignment = dice_.one_in(10) ? write.bytes : 1;
    read.argument = 1;
    summary.accesses = {write, read};
    own.argument = 2;
    own.variable_bytes = dice_.pick({0, 256});
    summary.own_accesses.assign(dice_.one_in(8), own);
    launch.summary = &summary;
    launch.footprint = &footprints_.emplace_back(evaluate(summary, launch.grid, kernel.arguments));

    Behaviour behaviour{.iterations = trace.iterations,
                        .fails = launch.may_time_out || summary.may_fault,
                        .tries_to_write = !trace.events.empty()};
    const auto surviving = [&](uint64_t address, const Range &allowed, uint64_t alignment) {
      std::vector<Event> events = shifted(trace.events, address);
      behaviour.fails |= std::erase_if(events, [&](const Event &event) {
                           return !is_inside(event, allowed) || event.offset % alignment != 0;
                         }) != 0;
      return events;
    };
    behaviour.writes = surviving(launch.arguments[0].value, launch.arguments[0].allocation, write.alignment);
    behaviour.reads = surviving(launch.arguments[1].value, launch.arguments[1].allocation, 1);
    if (!summary.own_accesses.empty())
      surviving(0, {0, 256}, 1);
    return behaviour;
  }

  uint32_t seed_;
  Dice dice_;
  Grid grid_;
  std::deque<Summary> summaries_;
  std::deque<Footprint> footprints_;
};

class Checker {
public:
  Checker(uint32_t seed, Errors &errors, std::map<std::string, uint32_t> &seen)
      : seed_(seed), errors_(errors), seen_(seen), sequence_(seed), statements_(sequence_.statements),
        behaviours_(sequence_.behaviours), plan_(make_plan(statements_, sequence_.released, limits)) {}

  void check() {
    for (const Step &step : plan_.steps)
      order_.insert(order_.end(), step.statements.begin(), step.statements.end());
    check_order();
    for (const Step &step : plan_.steps)
      if (step.statements.size() > 1) {
        check_parts(step);
        check_failures(step);
        check_parameters(step);
      }
  }

private:
  void expect(bool holds, const char *error) { errors_.expect(holds, error, seed_); }
  bool waits_for(uint32_t waiter, uint32_t other) const { return std::ranges::count(statements_[waiter].after, other); }

  void check_order() {
    expect(order_.size() == statements_.size(), "a statement is lost or repeated");
    for (size_t late = 0; late < order_.size(); ++late)
      for (size_t early = 0; early < late; ++early)
        if (const uint32_t a = order_[early], b = order_[late]; a >= b) {
          ++seen_["moves"];
          expect(a != b && !waits_for(a, b) && true_scope(behaviours_[a], behaviours_[b]) == Scope::None,
                 "a statement has passed one that it depends on");
        }
  }

  void check_parts(const Step &step) {
    Limits used{0, 0, step.statements.size(), 0};
    for (size_t late = 0; late < step.statements.size(); ++late) {
      const Statement &second = statements_[step.statements[late]];
      used.argument_bytes += second.argument_bytes;
      used.local_bytes += second.local_bytes;
      used.instructions += second.summary->instructions;
      bool has_barrier = false, shares_loop = true;
      for (size_t early = late; early-- > 0;) {
        has_barrier |= step.recipe.parts[early + 1].after_barrier;
        shares_loop &= step.recipe.parts[early + 1].joins_sweep;
        const Statement &first = statements_[step.statements[early]];
        const Behaviour &a = behaviours_[step.statements[early]], &b = behaviours_[step.statements[late]];
        const Scope allowed = shares_loop ? Scope::Iteration : has_barrier ? Scope::WorkGroup : Scope::WorkItem;
        expect(true_scope(a, b) <= allowed, "a merged kernel breaks a dependence");
        expect(!shares_loop || a.iterations == b.iterations, "parts that go round differently share a loop");
        expect(first.grid == second.grid && !first.summary->may_skip_barriers, "parts do not fit together");
        seen_["barriers"] += has_barrier;
        seen_["shared loops"] += shares_loop;
      }
    }
    expect(used.argument_bytes <= limits.argument_bytes && used.local_bytes <= limits.local_bytes &&
               used.launches <= limits.launches && used.instructions <= limits.instructions,
           "a merged kernel is too large");
  }

  void check_failures(const Step &step) {
    const bool fails = std::ranges::any_of(step.statements, [&](uint32_t index) { return behaviours_[index].fails; });
    seen_["failures"] += fails;
    expect(!fails || step.is_repeatable, "a failure takes other parts with it");
    for (size_t early = 0; early < step.statements.size(); ++early)
      for (size_t late = early; late < step.statements.size(); ++late) {
        const uint32_t a = step.statements[early], b = step.statements[late];
        expect(!step.is_repeatable || !meet(behaviours_[a].reads, behaviours_[b].writes),
               "parts would run again on changed data");
        if (a != b && behaviours_[a].fails) {
          expect(!waits_for(b, a), "a part that is skipped has written");
          expect(!meet(behaviours_[a].writes, behaviours_[b].writes), "a fault may go with an overwritten store");
        }
      }
  }

  void check_parameters(const Step &step) {
    const std::vector<Recipe::Parameter> &parameters = step.recipe.parameters;
    const auto argument_of = [&](const Recipe::Parameter &parameter) -> const Argument & {
      return statements_[step.statements[parameter.part]].arguments[parameter.argument];
    };
    for (uint32_t part = 0; part < step.statements.size(); ++part)
      for (uint32_t index = 0; index < step.recipe.parts[part].parameters.size(); ++index) {
        const Recipe::Parameter &parameter = parameters[step.recipe.parts[part].parameters[index]];
        const Argument &wanted = argument_of({part, index}), &given = argument_of(parameter);
        expect(&wanted == &given || (wanted.kind != Argument::Kind::Other && wanted.kind == given.kind &&
                                     wanted.bytes == given.bytes && wanted.value == given.value),
               "different arguments share a parameter");
        for (const Recipe::Parameter &other : parameters)
          expect(&other == &parameter || !other.is_exclusive || argument_of(other).allocation != wanted.allocation,
                 "an exclusive parameter has an alias");
        if (index == 0 && parameter.is_scratch) {
          ++seen_["dropped stores"];
          const Behaviour &writer = behaviours_[step.statements[part]];
          expect(!(writer.fails && writer.tries_to_write) && is_never_seen(writer.writes, step),
                 "a dropped store is missed");
        }
      }
  }

  bool may_be_skipped(uint32_t index, const Step &succeeded) const {
    return statements_[index].waits_outside || std::ranges::any_of(statements_[index].after, [&](uint32_t other) {
             return !std::ranges::count(succeeded.statements, other) &&
                    (behaviours_[other].fails || may_be_skipped(other, succeeded));
           });
  }

  bool is_never_seen(std::vector<Event> stores, const Step &step) const {
    const auto forget = [&](const Range &range) {
      std::erase_if(stores, [&](const Event &store) { return is_inside(store, range); });
    };
    for (auto later = std::ranges::find(order_, step.statements.back()) + 1; later != order_.end(); ++later) {
      if (meet(stores, behaviours_[*later].reads))
        return false;
      if (statements_[*later].is_dense && !may_be_skipped(*later, step))
        forget(statements_[*later].destination);
    }
    std::ranges::for_each(sequence_.released, forget);
    return stores.empty();
  }

  uint32_t seed_;
  Errors &errors_;
  std::map<std::string, uint32_t> &seen_;
  const RandomSequence sequence_;
  const std::vector<Statement> &statements_;
  const std::vector<Behaviour> &behaviours_;
  const Plan plan_;
  std::vector<uint32_t> order_;
};

TEST(Plans, KeepWhatEveryWorkItemDoes) {
  Errors errors;
  std::map<std::string, uint32_t> seen;
  const uint32_t sequences = seed_count() / 2;
  for (uint32_t seed = 1; seed <= sequences; ++seed)
    Checker(seed, errors, seen).check();
  // A planner that changes nothing would pass all of the above.
  for (const char *feature : {"moves", "barriers", "shared loops", "failures", "dropped stores"})
    EXPECT_GT(seen[feature], sequences / 200) << feature;
}

} // namespace
} // namespace rvx::fusion::testing
