// Two accesses share a byte if the difference of their addresses, a sum of bounded variables, can be small enough.
//
// Legal when: both patterns are of one grid. A scope is claimed only if the search has ruled out every solution in
// which the two accesses are further apart. Whatever it cannot rule out within its budget counts as a solution.
#include "arithmetic.h"

namespace rvx::fusion {
namespace {

/// How many values the search tries before it gives up. An index that counts through rows and planes leaves only one
/// value to try for each variable; other indices may leave very many.
constexpr int search_budget = 256;

class Equation {
public:
  Equation(const Pattern &first, const Pattern &second, Wide distance) {
    const Wide gap = distance + second.base - first.base;
    target_ = {gap - Wide(first.bytes) + 1, gap + Wide(second.bytes) - 1};
    for (const Stride &stride : first.others)
      add_free(stride, 1);
    for (const Stride &stride : second.others)
      add_free(stride, -1);
  }

  /// A variable that may have any value on each side.
  void add_free(const Stride &first, const Stride &second) {
    add_free(first, 1);
    add_free(second, -1);
  }

  /// An id that is a key: the question is whether the accesses can meet while it differs between the two sides.
  void add_key(const Stride &first, const Stride &second) {
    const Interval difference = first.range - second.range;
    if (first.factor != second.factor || first.factor == 0) {
      keys_are_loose_ |= difference.low != 0 || difference.high != 0;
      add_free(first, second);
    } else {
      unknowns_.push_back({{first.factor, difference}, true});
    }
  }

  /// Whether it may have a solution in which a key differs.
  bool may_hold_apart() {
    std::ranges::sort(unknowns_, std::greater(),
                      [](const Unknown &each) { return std::max(each.stride.factor, -each.stride.factor); });
    for (size_t index = unknowns_.size(); index-- > 1;)
      unknowns_[index - 1].later = unknowns_[index].later + span_of(unknowns_[index].stride);
    return search(0, target_, keys_are_loose_);
  }

private:
  struct Unknown {
    Stride stride;
    bool is_key = false;
    Interval later; ///< what the smaller terms can add up to
  };

  void add_free(Stride stride, int sign) {
    if (stride.factor == 0)
      return;
    if ((stride.factor < 0) != (sign < 0))
      stride.range = Interval{} - stride.range;
    stride.factor = std::max(stride.factor, -stride.factor);
    for (Unknown &known : unknowns_)
      if (!known.is_key && known.stride.factor == stride.factor) {
        known.stride.range = known.stride.range + stride.range;
        return;
      }
    unknowns_.push_back({stride});
  }

  bool search(size_t index, const Interval &target, bool apart) {
    if (index == unknowns_.size())
      return apart && target.low <= 0 && target.high >= 0;
    const auto &[stride, is_key, later] = unknowns_[index];
    if (!apart && std::none_of(unknowns_.begin() + index, unknowns_.end(), [](auto &each) { return each.is_key; }))
      return false;
    if (later.high >= huge / 2)
      return true;
    const Interval choices = intersect(stride.range, divide(target - later, stride.factor));
    for (Wide choice = choices.low; choice <= choices.high; ++choice) {
      const Wide part = choice * stride.factor;
      if (--budget_ < 0 || search(index + 1, target - Interval{part, part}, apart || (is_key && choice != 0)))
        return true;
    }
    return false;
  }

  std::vector<Unknown> unknowns_;
  Interval target_;
  bool keys_are_loose_ = false;
  int budget_ = search_budget;
};

} // namespace

Scope shared_scope(const Pattern &first, const Pattern &second, Wide distance) {
  if (intersect(first.extent, second.extent + Interval{distance, distance}).empty())
    return Scope::None;

  Equation by_item(first, second, distance);
  for (unsigned d = 0; d < 3; ++d) {
    const Pattern::Ids &a = first.ids[d], &b = second.ids[d];
    if (a.by_global && b.by_global) {
      by_item.add_key(a.global, b.global);
    } else {
      by_item.add_key(a.local, b.local);
      by_item.add_key(a.group, b.group);
    }
  }
  Equation by_iteration = by_item;
  by_iteration.add_key(first.sweep, second.sweep);
  if (!by_iteration.may_hold_apart())
    return Scope::Iteration;
  by_item.add_free(first.sweep, second.sweep);
  if (!by_item.may_hold_apart())
    return Scope::WorkItem;

  Equation by_group(first, second, distance);
  by_group.add_free(first.sweep, second.sweep);
  for (unsigned d = 0; d < 3; ++d) {
    by_group.add_free(first.ids[d].local, second.ids[d].local);
    by_group.add_key(first.ids[d].group, second.ids[d].group);
  }
  return by_group.may_hold_apart() ? Scope::Any : Scope::WorkGroup;
}

} // namespace rvx::fusion
