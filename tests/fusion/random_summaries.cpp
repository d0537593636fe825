#include "random_summaries.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

namespace rvx::fusion::testing {
namespace {

using Kind = Term::Kind;

class Generator {
public:
  Generator(Dice &dice, const Grid &grid, RandomKernel &kernel)
      : dice_(dice), grid_(grid), summary_(kernel.summary), arguments_(kernel.arguments) {}

  void generate() {
    summary_.instructions = 1;
    loops_ = dice_.pick({0, 0, 1, 1, 1, 2});
    const uint8_t bits = dice_.pick({64, 32, 32, 32, 16, 8});
    uint32_t index = position(bits);
    Access access{.reads = true, .writes = true, .bytes = dice_.pick<uint64_t>({4, 4, 4, 1, 8, 16})};
    for (uint32_t loop = 0; loop < loops_; ++loop)
      index = add_loop(loop, index, access);
    for (int guards = dice_.pick({0, 0, 1, 1, 2, 3}); guards > 0; --guards)
      access.guards.push_back(guard(dice_.one_in(3) ? index : atom(dice_.pick({64, 32, 8}), 1)));
    for (int changes = dice_.pick({0, 0, 1, 1, 2}); changes > 0; --changes)
      index = dice_.one_in(2) ? disguise(index) : operation(index, 2);
    const int64_t size = dice_.pick<int64_t>({int64_t(access.bytes), int64_t(access.bytes), 4, -4, 12});
    access.offset = plus(constant(dice_.pick({0, 0, 0, 4, -4, 2}), 64), size, resize(index, 64));
    summary_.accesses = {access};
  }

private:
  uint8_t bits_of(uint32_t term) const { return summary_.terms[term].bits; }
  int64_t extent(unsigned d) const { return grid_.local_size[d] * grid_.groups[d]; }
  int64_t items() const { return extent(0) * extent(1) * extent(2); }

  /// Equal terms become one, as in the compiler.
  uint32_t add(const Term &term) {
    const uint32_t index = std::ranges::find(summary_.terms, term) - summary_.terms.begin();
    if (index == summary_.terms.size())
      summary_.terms.push_back(term);
    return index;
  }
  uint32_t leaf(Kind kind, uint64_t value) { return add({.kind = kind, .value = value}); }
  uint32_t combine(Kind kind, uint32_t a, uint32_t b, bool is_signed = false) {
    return add({kind, bits_of(a), is_signed, a, b});
  }
  uint32_t plus(uint32_t sum, int64_t factor, uint32_t term) {
    const uint32_t product = combine(Kind::Multiply, term, number(factor, bits_of(term)));
    return combine(Kind::Add, sum, product);
  }

  uint32_t constant(int64_t value, uint8_t bits) {
    return add({.kind = Kind::Constant, .bits = bits, .value = uint64_t(value) << (64 - bits) >> (64 - bits)});
  }

  /// A constant or an argument.
  uint32_t number(int64_t value, uint8_t bits) {
    if (!dice_.one_in(3))
      return constant(value, bits);
    const size_t offset = arguments_.size();
    arguments_.resize(offset + bits / 8);
    std::memcpy(&arguments_[offset], &value, bits / 8);
    return add({.kind = Kind::Parameter, .bits = bits, .value = offset});
  }

  int64_t some_value() {
    if (dice_.one_in(8))
      return dice_.pick<int64_t>({127, 128, 250, 32'767, 1'700'000'000, INT32_MIN, INT64_MAX, INT64_MIN, 1LL << 62});
    return dice_.pick<int64_t>({0, 0, 1, 1, 2, 3, 7, -1, -3, extent(0), extent(0) - 1, items(), items() - 1});
  }

  uint32_t resize(uint32_t term, uint8_t bits) {
    const Kind widening = dice_.pick({Kind::SignExtend, Kind::ZeroExtend});
    if (bits == bits_of(term))
      return term;
    return add({.kind = bits < bits_of(term) ? Kind::Truncate : widening, .bits = bits, .left = term});
  }

  uint32_t global_id(unsigned d) {
    const uint32_t first = combine(Kind::Multiply, leaf(Kind::GroupId, d), leaf(Kind::LocalSize, d));
    const uint32_t index = combine(Kind::Add, first, leaf(Kind::LocalId, d));
    return dice_.one_in(2) ? index : combine(Kind::Add, index, leaf(Kind::GlobalOffset, d));
  }

  uint32_t atom(uint8_t bits, int depth) {
    const unsigned d = dice_.one_in(8) ? dice_.below(3) : dice_.below(grid_.dimensions);
    switch (dice_.below(depth > 0 ? 10 : 8)) {
    case 0:
      return resize(leaf(dice_.pick({Kind::LocalId, Kind::GroupId}), d), bits);
    case 1:
      return resize(leaf(dice_.pick({Kind::LocalSize, Kind::GroupCount, Kind::GlobalOffset, Kind::LocalId}), d), bits);
    case 2:
      return add({.bits = bits, .value = summary_.terms.size()});
    case 3:
      return loops_ ? resize(leaf(Kind::Iteration, dice_.below(loops_)), bits) : number(some_value(), bits);
    case 8:
    case 9:
      return operation(atom(bits, depth - 1), depth - 1);
    default:
      return resize(global_id(d), bits);
    }
  }

  uint32_t operation(uint32_t left, int depth) {
    const uint8_t bits = bits_of(left);
    const uint32_t right = dice_.one_in(3) ? atom(bits, depth) : number(some_value(), bits);
    const bool is_signed = dice_.one_in(2);
    const Kind kind = dice_.pick({Kind::Add, Kind::Subtract, Kind::Multiply, Kind::ShiftLeft, Kind::ShiftRight,
                                  Kind::And, Kind::Divide, Kind::Divide, Kind::Minimum, Kind::Maximum});
    const bool has_sign = kind == Kind::ShiftRight || kind >= Kind::Divide;
    const uint32_t result = combine(kind, left, right, has_sign && is_signed);
    if (kind == Kind::Divide && dice_.one_in(2)) // the remainder
      return combine(Kind::Subtract, left, combine(Kind::Multiply, result, right));
    return result;
  }

  /// The same index, unless it wraps on its way through a narrower type.
  uint32_t disguise(uint32_t index) {
    const uint8_t bits = bits_of(index);
    const uint32_t bias = number(some_value(), bits);
    const uint32_t narrow = resize(combine(Kind::Add, index, bias), dice_.pick({32, 16, 8}));
    return combine(Kind::Subtract, resize(narrow, bits), bias);
  }

  /// Mostly the work-item's place in an array that has the grid's shape, or nearly so.
  uint32_t position(uint8_t bits) {
    uint32_t index = constant(0, bits);
    const unsigned first = dice_.one_in(4) ? dice_.below(grid_.dimensions) : 0;
    int64_t pitch = 1;
    for (unsigned turn = 0; turn < grid_.dimensions; ++turn) {
      const unsigned d = (first + turn) % grid_.dimensions;
      if (dice_.one_in(4)) {
        index = plus(index, dice_.pick<int64_t>({-pitch, -pitch, 0, pitch}), resize(leaf(Kind::LocalId, d), bits));
        index = plus(index, pitch * grid_.local_size[d], resize(leaf(Kind::GroupId, d), bits));
      } else if (!dice_.one_in(8)) {
        index = plus(index, pitch, resize(global_id(d), bits));
      }
      pitch *= extent(d) + dice_.pick({0, 0, 0, 0, 1, -1});
    }
    return index;
  }

  Condition guard(uint32_t subject) {
    using enum Condition::Kind;
    const uint8_t bits = bits_of(subject);
    Condition condition{dice_.pick({Less, Less, Less, LessOrEqual, Equal, NotEqual}), dice_.one_in(2), subject,
                        dice_.one_in(4) ? atom(bits, 1) : number(some_value(), bits)};
    if (dice_.one_in(4))
      std::swap(condition.left, condition.right);
    return dice_.one_in(5) ? with_second_bound(condition, atom(bits, 0)) : condition;
  }

  /// Mostly `left < min(right, bound)`, as in a loop over some rows. The other forms say less, or something else.
  Condition with_second_bound(Condition condition, uint32_t bound) {
    uint32_t &side = dice_.one_in(4) ? condition.left : condition.right;
    const Kind kind = dice_.one_in(3) ? Kind::Maximum : Kind::Minimum;
    side = combine(kind, side, bound, condition.is_signed != dice_.one_in(4));
    return condition;
  }

  /// Returns the index within the loop.
  uint32_t add_loop(uint32_t loop, uint32_t index, Access &access) {
    const bool strides = !dice_.one_in(3);
    const uint8_t bits = strides ? bits_of(index) : dice_.pick({64, 32, 8});
    const int64_t step = strides && !dice_.one_in(4) ? items() : dice_.pick({1, 1, 1, 2, -1, 100});
    const uint32_t start = strides ? index : number(dice_.pick({0, 0, 3, 250}), bits);
    const uint32_t counter = plus(start, step, resize(leaf(Kind::Iteration, loop), bits));
    Condition test{Condition::Kind::Less, dice_.one_in(2), counter,
                   number(step * dice_.below(4) + dice_.below(3), bits)};
    if (dice_.one_in(5))
      test = guard(counter);
    else if (dice_.one_in(4))
      test = with_second_bound(test, combine(Kind::Add, start, number(step * dice_.pick({1, 1, 2}), bits)));
    summary_.loops.push_back({{test}});
    if (dice_.one_in(8))
      summary_.loops.back().to_repeat.push_back(guard(atom(32, 1)));
    if (!dice_.one_in(5)) // otherwise the test comes after the access
      access.guards.push_back(test);
    if (loop == 0 && !dice_.one_in(4)) {
      summary_.is_sweep = true;
      summary_.sweep_counter = counter;
    }
    if (dice_.one_in(6)) // a variable that changes in a way that the compiler cannot follow
      return add({Kind::Carried, bits_of(index), false, index,
                  add({.bits = bits_of(index), .value = summary_.terms.size()}), loop});
    if (strides)
      return counter;
    const uint32_t row = plus(constant(0, bits_of(index)), dice_.pick({1, 2, 3}), index);
    return combine(Kind::Add, row, resize(counter, bits_of(index)));
  }

  Dice &dice_;
  const Grid &grid_;
  Summary &summary_;
  std::vector<std::byte> &arguments_;
  uint32_t loops_ = 0;
};

/// Holds the bits of every term, for one work-item in one iteration.
class Machine {
public:
  Machine(const RandomKernel &kernel, const Grid &grid)
      : kernel_(kernel), grid_(grid), terms_(kernel.summary.terms), values_(terms_.size()) {}

  void run_item(uint32_t group, uint32_t local, uint32_t item, Trace &trace) {
    for (uint32_t d = 0, g = group; d < 3; g /= grid_.groups[d], local /= grid_.local_size[d], ++d) {
      group_id_[d] = g % grid_.groups[d];
      local_id_[d] = local % grid_.local_size[d];
    }
    const Access &access = kernel_.summary.accesses.front();
    counters_[0] = 0;
    do {
      counters_[1] = 0;
      do {
        for (size_t index = 0; index < terms_.size(); ++index)
          values_[index] = compute(terms_[index]) << (64 - terms_[index].bits) >> (64 - terms_[index].bits);
        if (hold(access.guards))
          trace.events.push_back(
              {read(access.offset, true), access.bytes, group, item, kernel_.summary.is_sweep ? counters_[0] : 0});
        ++trace.bodies;
      } while (repeats(1));
    } while (repeats(0));
    trace.iterations.push_back(counters_[0]);
  }

private:
  bool repeats(uint32_t loop) {
    constexpr uint64_t most_iterations[] = {12, 5};
    if (loop >= kernel_.summary.loops.size() || counters_[loop] == most_iterations[loop] ||
        !hold(kernel_.summary.loops[loop].to_repeat))
      return false;
    ++counters_[loop];
    return true;
  }

  Wide read(uint32_t term, bool is_signed) const {
    const unsigned unused = 64 - terms_[term].bits;
    return is_signed ? Wide(int64_t(values_[term] << unused) >> unused) : Wide(values_[term]);
  }

  bool hold(const std::vector<Condition> &conditions) const {
    return std::ranges::all_of(conditions, [&](const Condition &condition) {
      const Wide a = read(condition.left, condition.is_signed), b = read(condition.right, condition.is_signed);
      const bool outcomes[] = {a < b, a <= b, a == b, a != b};
      return outcomes[int(condition.kind)];
    });
  }

  /// Mostly small, so that guards pass and accesses meet.
  uint64_t anything() { return noise_() % 4 ? noise_() % 9 - 2 : noise_(); }

  uint64_t compute(const Term &term) {
    const Wide a = read(term.left, term.is_signed), b = read(term.right, term.is_signed);
    switch (uint64_t argument = 0; term.kind) {
    case Kind::Unknown:
      return anything();
    case Kind::Constant:
      return term.value;
    case Kind::Parameter:
      std::memcpy(&argument, &kernel_.arguments[term.value], term.bits / 8);
      return argument;
    case Kind::LocalId:
      return local_id_[term.value];
    case Kind::GroupId:
      return group_id_[term.value];
    case Kind::LocalSize:
      return grid_.local_size[term.value];
    case Kind::GroupCount:
      return grid_.groups[term.value];
    case Kind::GlobalOffset:
      return grid_.offset[term.value];
    case Kind::Iteration:
      return counters_[term.value];
    case Kind::Truncate:
    case Kind::ZeroExtend:
      return a;
    case Kind::SignExtend:
      return read(term.left, true);
    case Kind::Add:
      return a + b;
    case Kind::Subtract:
      return a - b;
    case Kind::Multiply:
      return uint64_t(a) * uint64_t(b);
    case Kind::ShiftLeft:
      return b < term.bits ? uint64_t(a) << b : anything();
    case Kind::ShiftRight:
      return b >= 0 && b < term.bits ? a >> b : anything();
    case Kind::And:
      return a & b;
    case Kind::Divide:
      return b != 0 ? a / b : anything();
    case Kind::Minimum:
      return std::min(a, b);
    case Kind::Maximum:
      return std::max(a, b);
    case Kind::Carried:
      return counters_[term.value] == 0 ? a : b;
    }
    return 0;
  }

  const RandomKernel &kernel_;
  const Grid &grid_;
  const std::vector<Term> &terms_;
  std::vector<uint64_t> values_;
  uint64_t local_id_[3]{}, group_id_[3]{}, counters_[2]{};
  std::mt19937_64 noise_;
};

} // namespace

Grid random_grid(Dice &dice) {
  Grid grid{.dimensions = dice.pick<uint32_t>({1, 1, 2, 2, 3})};
  for (unsigned d = 0; d < grid.dimensions; ++d) {
    grid.local_size[d] = 1 + dice.below(grid.dimensions == 1 ? 8 : 5 - grid.dimensions);
    grid.groups[d] = 1 + dice.below(5 - grid.dimensions);
    grid.offset[d] = dice.pick<uint64_t>({0, 0, 0, 0, 0, 1, 5, 254, INT32_MAX - 2, UINT32_MAX - 1});
  }
  return grid;
}

RandomKernel::RandomKernel(Dice dice, const Grid &grid) { Generator(dice, grid, *this).generate(); }

Trace run(const RandomKernel &kernel, const Grid &grid) {
  Machine machine(kernel, grid);
  Trace trace;
  uint32_t item = 0;
  for (uint32_t group = 0; group < grid.groups[0] * grid.groups[1] * grid.groups[2]; ++group)
    for (uint32_t local = 0; local < grid.local_size[0] * grid.local_size[1] * grid.local_size[2]; ++local)
      machine.run_item(group, local, item++, trace);
  return trace;
}

std::vector<Event> shifted(std::vector<Event> events, Wide distance) {
  for (Event &event : events)
    event.offset += distance;
  return events;
}

Scope true_scope(const std::vector<Event> &first, std::vector<Event> second) {
  std::ranges::sort(second, {}, &Event::offset);
  const auto end_of = [](const Event &event) { return event.offset + event.bytes; };
  Scope widest = Scope::None;
  for (const Event &a : first)
    for (auto b = std::ranges::upper_bound(second, a.offset, {}, end_of); b != second.end() && b->offset < end_of(a);
         ++b) {
      if (a.group != b->group)
        return Scope::Any;
      widest = std::max(widest, a.item != b->item             ? Scope::WorkGroup
                                : a.iteration != b->iteration ? Scope::WorkItem
                                                              : Scope::Iteration);
    }
  return widest;
}

uint32_t seed_count() {
  const char *wanted = std::getenv("RVX_TEST_SEEDS");
  return wanted ? std::stoul(wanted) : 4000;
}

Errors::~Errors() {
  for (const auto &[error, seeds] : seeds_)
    ADD_FAILURE() << error << ": " << seeds.size() << " times, first with the seed " << seeds.front();
}

} // namespace rvx::fusion::testing
