// Evaluates terms to sums of variables with constant factors. Such a sum is right modulo 2^bits; wherever its true
// value matters, its range shows that it does not wrap, or else it becomes a new variable of which only the range is
// known.
//
// Legal when: each term has one value for one work-item and one value of the loop counters, an access's guards hold
// whenever it happens, and a loop's `to_repeat` whenever it goes round again. A pattern then covers every byte that the
// access touches. Nothing is assumed of overflow, and a division by zero or a shift by the width may give any value.
#include "arithmetic.h"

#include <cstring>
#include <map>
#include <optional>

namespace rvx::fusion {
namespace {

using Kind = Term::Kind;

// Variables are numbered: the ids, then the loops' counters, then one for each term.
constexpr uint32_t first_local = 0, first_group = 3, first_global = 6, first_counter = 9;
/// The bound of a loop counter of which nothing is known.
constexpr Wide endless = Wide{1} << 64;
/// The search for a loop's bound tries limits that grow by this factor, up to `most_iterations`.
constexpr Wide bound_growth = 4, most_iterations = Wide{1} << 44;
/// A bound such as min(a, min(b, c)) is taken apart into at most this many.
constexpr size_t most_bounds = 8;
/// Below the value of any sum, even one of many saturated terms.
constexpr Wide minus_infinity = -huge * 64;

/// How an unknown term's bits are read. The readings are different numbers, so each has a variable of its own.
enum Reading : unsigned { Modular, Unsigned, Signed, ReadingCount };

struct Sum {
  Wide constant = 0;
  std::map<uint32_t, Wide> factors;

  Wide factor(uint32_t variable) const {
    const auto found = factors.find(variable);
    return found == factors.end() ? 0 : found->second;
  }

  auto operator<=>(const Sum &) const = default;
};

Interval values_of(unsigned bits, bool is_signed) {
  const Wide count = Wide{1} << bits;
  return is_signed ? Interval{-count / 2, count / 2 - 1} : Interval{0, count - 1};
}

Wide wrap(Wide value, unsigned bits) {
  const Wide count = Wide{1} << bits;
  return ((value + count / 2) & (count - 1)) - count / 2;
}

/// a + scale * b, modulo 2^bits.
Sum add_wrapping(const Sum &a, Wide scale, const Sum &b, unsigned bits) {
  const auto combine = [&](Wide x, Wide y) { return wrap(x + wrap(scale, bits) * wrap(y, bits), bits); };
  Sum sum{combine(a.constant, b.constant), a.factors};
  sum.factors.insert(b.factors.begin(), b.factors.end());
  for (auto &[variable, factor] : sum.factors)
    factor = combine(a.factor(variable), b.factor(variable));
  std::erase_if(sum.factors, [](const auto &entry) { return entry.second == 0; });
  return sum;
}

/// What is known of the variables at one place in the kernel.
class Knowledge {
public:
  Knowledge(const Summary &summary, const Grid &grid, std::span<const std::byte> arguments)
      : summary_(summary), grid_(grid), arguments_(arguments), first_unknown_(first_counter + summary.loops.size()) {
    for (unsigned d = 0; d < 3; ++d) {
      ranges_[first_local + d] = {0, Wide(grid.local_size[d]) - 1};
      ranges_[first_group + d] = {0, Wide(grid.groups[d]) - 1};
      ranges_[first_global + d] = {0, saturating_product(grid.groups[d], grid.local_size[d]) - 1};
    }
    for (uint32_t loop = 0; loop < summary.loops.size(); ++loop)
      ranges_[first_counter + loop] = {0, endless};
    for (uint32_t loop = 0; loop < summary.loops.size(); ++loop)
      bound_loop(loop);
  }

  /// False if the conditions cannot all hold.
  bool assume(const std::vector<Condition> &conditions) {
    return std::ranges::all_of(conditions, [&](const Condition &condition) {
      return std::ranges::all_of(separate_bounds(condition), [&](const Condition &each) { return assume(each); });
    });
  }

  Pattern pattern_of(const Access &access) {
    const Sum offset = exact(access.offset, true);
    Pattern pattern{access.argument, access.reads, access.writes, true, access.bytes, offset.constant};
    for (unsigned d = 0; d < 3; ++d) {
      const std::optional<Wide> global = global_factor(offset, d);
      pattern.ids[d] = {{offset.factor(first_local + d), ranges_[first_local + d]},
                        {offset.factor(first_group + d), ranges_[first_group + d]},
                        {global.value_or(0), ranges_[first_global + d]},
                        global.has_value()};
    }
    for (const auto &[variable, factor] : offset.factors)
      if (variable >= first_counter) {
        if (variable != first_counter || !summary_.is_sweep)
          pattern.others.push_back({factor, ranges_[variable]});
        pattern.is_exact &= variable < first_unknown_ && ranges_[variable].high <= most_iterations;
      }
    if (summary_.is_sweep)
      pattern.sweep = {offset.factor(first_counter), ranges_[first_counter]};
    pattern.access = &access;
    pattern.alignment = access.alignment;
    pattern.variable_bytes = access.variable_bytes;
    pattern.extent = range_of(offset) + Interval{0, Wide(access.bytes) - 1};
    return pattern;
  }

  /// An upper bound: it counts each instruction as if it were inside every loop.
  Wide most_instructions() const {
    Wide count = summary_.instructions;
    for (uint32_t variable = first_global; variable < first_unknown_; ++variable)
      count = saturating_product(count, ranges_.at(variable).high + 1);
    return count;
  }

  bool goes_round_once() const {
    for (uint32_t counter = first_counter; counter < first_unknown_; ++counter)
      if (ranges_.at(counter).high > 1)
        return false;
    return !summary_.loops.empty();
  }

  std::vector<Wide> sweep_test() {
    if (!summary_.is_sweep || summary_.loops.front().to_repeat.size() != 1)
      return {};
    const Sum counter = exact(summary_.sweep_counter, true);
    const auto rises = [&](const auto &entry) { return entry.first <= first_counter && entry.second > 0; };
    if (counter.constant < 0 || !std::ranges::all_of(counter.factors, rises))
      return {};
    const Condition &condition = summary_.loops.front().to_repeat.front();
    const Sum test = difference_of(condition);
    std::vector<Wide> numbers{Wide(condition.kind), test.constant};
    for (const auto &[variable, factor] : test.factors) {
      if (variable > first_counter)
        return {};
      numbers.insert(numbers.end(), {variable, factor});
    }
    return numbers;
  }

private:
  /// By induction: suppose that the counter is at most n. If the loop then repeats only while the counter is below n,
  /// the counter never passes n.
  void bound_loop(uint32_t loop) {
    const uint32_t counter = first_counter + loop;
    for (Wide limit = 1; limit <= most_iterations; limit *= bound_growth) {
      Knowledge trial = *this;
      trial.ranges_[counter] = {0, limit};
      const Wide repeats = trial.assume(summary_.loops[loop].to_repeat) ? trial.ranges_[counter].high + 1 : 0;
      if (repeats <= limit) {
        ranges_[counter] = {0, repeats};
        return;
      }
    }
  }

  std::optional<Wide> global_factor(const Sum &sum, unsigned d) const {
    const Wide local = sum.factor(first_local + d), group = sum.factor(first_group + d);
    if (grid_.local_size[d] == 1)
      return group;
    if (grid_.groups[d] == 1 || group == local * grid_.local_size[d])
      return local;
    return std::nullopt;
  }

  /// The same sum with global ids where they fit, since guards usually limit those.
  Sum with_global_ids(Sum sum) const {
    for (unsigned d = 0; d < 3; ++d)
      if (const std::optional<Wide> factor = global_factor(sum, d)) {
        sum.factors.erase(first_local + d);
        sum.factors.erase(first_group + d);
        if (*factor != 0)
          sum.factors[first_global + d] = *factor;
      }
    return sum;
  }

  Interval plain_range(const Sum &sum) {
    Interval range{sum.constant, sum.constant};
    for (const auto &[variable, factor] : sum.factors)
      range = range + span_of({factor, ranges_[variable]});
    return range;
  }

  Interval range_of(const Sum &sum) {
    return intersect(intersect(plain_range(sum), plain_range(with_global_ids(sum))), joint_limit(sum));
  }

  /// A guard such as `id + k * stride < n` limits a multiple of that sum more than it does each variable.
  Interval joint_limit(const Sum &sum) const {
    Interval limit{-huge, huge};
    for (const auto &[guarded, range] : guarded_sums_) {
      const auto &[first, first_factor] = *guarded.factors.begin();
      const Wide scale = sum.factor(first) / first_factor;
      const auto is_scaled = [&](const auto &ours, const auto &theirs) {
        return ours.first == theirs.first && ours.second == saturating_product(theirs.second, scale);
      };
      if (std::ranges::equal(sum.factors, guarded.factors, is_scaled))
        limit = intersect(limit, span_of({scale, range - Interval{guarded.constant, guarded.constant}}) +
                                     Interval{sum.constant, sum.constant});
    }
    return limit;
  }

  bool narrow(const Sum &sum, const Interval &allowed) {
    for (const auto &[variable, factor] : sum.factors) {
      Sum rest = sum;
      rest.factors.erase(variable);
      Interval &range = ranges_[variable];
      range = intersect(range, divide(allowed - plain_range(rest), factor));
      if (range.empty())
        return false;
    }
    return true;
  }

  Sum difference_of(const Condition &condition) {
    Sum difference = exact(condition.left, condition.is_signed);
    const Sum right = exact(condition.right, condition.is_signed);
    difference.constant -= right.constant;
    for (const auto &[variable, factor] : right.factors)
      if ((difference.factors[variable] -= factor) == 0)
        difference.factors.erase(variable);
    return difference;
  }

  /// `y < min(rows, y0 + 1)` says that `y < rows` and `y < y0 + 1`, and so does its mirror with a maximum. Only the
  /// separate bounds show how often a loop from `y0` goes round.
  std::vector<Condition> separate_bounds(const Condition &whole) const {
    std::vector<Condition> bounds{whole};
    if (whole.kind != Condition::Kind::Less && whole.kind != Condition::Kind::LessOrEqual)
      return bounds;
    for (size_t index = 0; index < bounds.size(); ++index)
      for (const auto &[side, extreme] :
           {std::pair{&Condition::left, Kind::Maximum}, {&Condition::right, Kind::Minimum}})
        while (bounds.size() < most_bounds) {
          const Term &term = summary_.terms[bounds[index].*side];
          if (term.kind != extreme || term.is_signed != whole.is_signed)
            break;
          bounds[index].*side = term.left;
          bounds.push_back(bounds[index]);
          bounds.back().*side = term.right;
        }
    return bounds;
  }

  bool assume(const Condition &condition) {
    const Sum difference = difference_of(condition);
    Interval allowed = range_of(difference);
    if (condition.kind == Condition::Kind::NotEqual)
      allowed = {allowed.low + (allowed.low == 0), allowed.high - (allowed.high == 0)};
    else
      allowed = intersect(allowed, {condition.kind == Condition::Kind::Equal ? 0 : minus_infinity,
                                    condition.kind == Condition::Kind::Less ? -1 : 0});
    if (allowed.empty())
      return false;
    if (difference.factors.size() > 1)
      guarded_sums_.emplace_back(difference, allowed);
    return narrow(difference, allowed) && narrow(with_global_ids(difference), allowed);
  }

  /// A variable for the term, of which only the range is known.
  Sum unknown(uint32_t index, const Interval &range, Reading reading = Modular) {
    const uint32_t variable = first_unknown_ + ReadingCount * index + reading;
    ranges_.try_emplace(variable, range);
    return {0, {{variable, 1}}};
  }

  /// The term's true value, with its bits read as signed or not.
  Sum exact(uint32_t index, bool is_signed) {
    const unsigned bits = summary_.terms[index].bits;
    const Interval all = values_of(bits, is_signed);
    Sum sum = modular(index);
    const Interval range = range_of(sum);
    const Wide count = Wide{1} << bits, shift = floor_divide(range.low - all.low, count) * count;
    if (range.high - shift > all.high)
      return unknown(index, all, is_signed ? Signed : Unsigned);
    sum.constant -= shift;
    return sum;
  }

  Sum modular(uint32_t index) {
    if (const auto known = sums_.find(index); known != sums_.end())
      return known->second;
    const Term &term = summary_.terms[index];
    const std::optional<Sum> sum = compute(index, term);
    return sums_[index] = sum ? add_wrapping({}, 1, *sum, term.bits) : unknown(index, values_of(term.bits, true));
  }

  std::optional<Sum> compute(uint32_t index, const Term &term) {
    switch (term.kind) {
    case Kind::Unknown:
      return std::nullopt;
    case Kind::Constant:
      return Sum{term.value};
    case Kind::Parameter:
      return parameter(term);
    case Kind::LocalId:
      return Sum{0, {{first_local + term.value, 1}}};
    case Kind::GroupId:
      return Sum{0, {{first_group + term.value, 1}}};
    case Kind::LocalSize:
      return Sum{grid_.local_size[term.value]};
    case Kind::GroupCount:
      return Sum{grid_.groups[term.value]};
    case Kind::GlobalOffset:
      return Sum{grid_.offset[term.value]};
    case Kind::Iteration:
      return Sum{0, {{first_counter + term.value, 1}}};
    case Kind::Carried:
      return modular(ranges_[first_counter + term.value].high == 0 ? term.left : term.right);
    case Kind::Truncate:
      return modular(term.left);
    case Kind::ZeroExtend:
    case Kind::SignExtend:
      return exact(term.left, term.kind == Kind::SignExtend);
    case Kind::Add:
    case Kind::Subtract:
      return add_wrapping(modular(term.left), term.kind == Kind::Add ? 1 : -1, modular(term.right), term.bits);
    case Kind::Multiply:
      return product(modular(term.left), modular(term.right), term.bits);
    default:
      return by_ranges(index, term);
    }
  }

  std::optional<Sum> parameter(const Term &term) const {
    uint64_t value = 0;
    if (term.value + term.bits / 8 > arguments_.size())
      return std::nullopt;
    std::memcpy(&value, &arguments_[term.value], term.bits / 8);
    return Sum{value};
  }

  static std::optional<Sum> product(const Sum &a, const Sum &b, unsigned bits) {
    if (a.factors.empty())
      return add_wrapping({}, a.constant, b, bits);
    return b.factors.empty() ? product(b, a, bits) : std::nullopt;
  }

  /// Equal divisions share a variable, so that `i / w * w + i % w` is seen to be i. A remainder is smaller than its
  /// divisor, so that `table[i % w]` is seen to stay inside.
  Sum quotient(uint32_t index, const Sum &dividend, Wide divisor) {
    const Interval range = range_of(dividend), quotients{range.low / divisor, range.high / divisor};
    if (quotients.low == quotients.high)
      return {quotients.low};
    const auto [known, is_new] = quotients_.try_emplace({dividend, divisor}, unknown(index, quotients));
    if (is_new) {
      Sum remainder = dividend;
      remainder.factors[known->second.factors.begin()->first] = -divisor;
      guarded_sums_.emplace_back(std::move(remainder), Interval{range.low < 0 ? 1 - divisor : 0, divisor - 1});
    }
    return known->second;
  }

  std::optional<Sum> by_ranges(uint32_t index, const Term &term) {
    const Sum left = exact(term.left, term.is_signed), right = exact(term.right, term.is_signed);
    const Interval a = range_of(left), b = range_of(right);
    const auto within = [&](Wide low, Wide high) { return low == high ? Sum{low} : unknown(index, {low, high}); };
    if (term.kind == Kind::Minimum)
      return a.high <= b.low ? left : within(std::min(a.low, b.low), std::min(a.high, b.high));
    if (term.kind == Kind::Maximum)
      return a.low >= b.high ? left : within(std::max(a.low, b.low), std::max(a.high, b.high));
    if (term.kind == Kind::And)
      return a.low == a.high && b.low == b.high ? Sum{a.low & b.low} : within(0, std::min(a.high, b.high));
    if (b.low != b.high || b.low < 0)
      return std::nullopt;
    if (term.kind == Kind::Divide)
      return b.low == 0 ? std::nullopt : std::optional(quotient(index, left, b.low));
    if (b.low >= term.bits)
      return std::nullopt;
    if (term.kind == Kind::ShiftRight)
      return within(a.low >> b.low, a.high >> b.low);
    return add_wrapping({}, Wide{1} << b.low, modular(term.left), term.bits);
  }

  const Summary &summary_;
  const Grid &grid_;
  std::span<const std::byte> arguments_;
  uint32_t first_unknown_;
  std::map<uint32_t, Interval> ranges_;
  std::map<uint32_t, Sum> sums_;
  std::map<std::pair<Sum, Wide>, Sum> quotients_; ///< by dividend and divisor
  std::vector<std::pair<Sum, Interval>> guarded_sums_;
};

} // namespace

Footprint evaluate(const Summary &summary, const Grid &grid, std::span<const std::byte> arguments) {
  const Knowledge everywhere(summary, grid, arguments);
  const auto patterns_of = [&](const std::vector<Access> &accesses) {
    std::vector<Pattern> patterns;
    for (const Access &access : accesses)
      if (Knowledge here = everywhere; here.assume(access.guards))
        patterns.push_back(here.pattern_of(access));
    return patterns;
  };
  return {patterns_of(summary.accesses), patterns_of(summary.own_accesses), everywhere.most_instructions(),
          Knowledge(everywhere).sweep_test(), everywhere.goes_round_once()};
}

} // namespace rvx::fusion
