// Finds what the statements of a sequence touch, as addresses, and which of them may fail.
//
// Legal when: an access through an argument stays in that argument's root allocation or faults. One that lands in
// another allocation is undefined in OpenCL. A launch counts as unable to fail only if every access is proved to be
// aligned and inside its allocation or variable.
#include "dependences.h"

#include "arithmetic.h"

namespace rvx::fusion {
namespace {

bool is_aligned(const Pattern &pattern, uint64_t address) {
  Wide low_bits = (pattern.base + address) | pattern.sweep.factor;
  for (const Pattern::Ids &ids : pattern.ids)
    low_bits |= ids.local.factor | ids.group.factor;
  for (const Stride &stride : pattern.others)
    low_bits |= stride.factor;
  return low_bits % pattern.alignment == 0;
}

/// `address` is where the pattern is counted from.
bool may_fault(const Pattern &pattern, uint64_t address, const Range &allowed) {
  return pattern.extent.low + address < allowed.begin || pattern.extent.high + address >= allowed.end ||
         !is_aligned(pattern, address);
}

/// Null if every access is proved to be safe.
const Pattern *first_unproved(const Statement &launch) {
  const auto in_buffer = [&](const Pattern &pattern) {
    const Argument &argument = launch.arguments[pattern.argument];
    return may_fault(pattern, argument.value, argument.allocation);
  };
  const auto in_own_memory = [&](const Pattern &pattern) {
    const uint64_t bytes =
        pattern.variable_bytes ? pattern.variable_bytes : launch.arguments[pattern.argument].local_bytes;
    return may_fault(pattern, 0, {0, bytes});
  };
  const auto &shared = launch.footprint->patterns, &own = launch.footprint->own_patterns;
  if (const auto found = std::ranges::find_if(shared, in_buffer); found != shared.end())
    return &*found;
  const auto found = std::ranges::find_if(own, in_own_memory);
  return found == own.end() ? nullptr : &*found;
}

} // namespace

Dependences::Dependences(std::span<const Statement> statements)
    : statements_(statements), touches_(statements.size()), obstacles_(statements.size()), may_fail_(statements.size()),
      scopes_(statements.size() * statements.size()) {
  for (uint32_t index = 0; index < statements.size(); ++index)
    if (const Statement &each = statements[index]; each.summary)
      add_launch(index);
    else
      touches_[index] = {{.range = each.source, .reads = true}, {.range = each.destination, .writes = true}};
}

void Dependences::add_launch(uint32_t index) {
  const Statement &launch = statements_[index];
  may_fail_[index] = launch.may_time_out || launch.summary->may_fault || first_unproved(launch);
  touches_[index].reserve(launch.footprint->patterns.size());
  for (const Pattern &pattern : launch.footprint->patterns) {
    const Argument &argument = launch.arguments[pattern.argument];
    const Interval wanted = pattern.extent + Interval{argument.value, argument.value};
    const Interval inside = intersect(wanted, {argument.allocation.begin, Wide(argument.allocation.end) - 1});
    // A launch that is likely to fault runs by itself, so that its fault cannot interrupt other launches.
    if (inside.empty() || (pattern.is_exact && (inside.low != wanted.low || inside.high != wanted.high)))
      obstacles_[index] = {"an access may lie outside its buffer", {{{index, pattern.access}}}};
    else if (argument.is_shared_with_host && launch.summary->synchronizes)
      obstacles_[index] = {"it might wait for the host through shared memory", {{{index, pattern.access}}}};
    if (!inside.empty())
      touches_[index].push_back(
          {{uint64_t(inside.low), uint64_t(inside.high + 1)}, pattern.reads, pattern.writes, &pattern});
  }
}

Site Dependences::unproved_access(uint32_t index) const {
  const Pattern *pattern = first_unproved(statements_[index]);
  return {index, pattern ? pattern->access : nullptr};
}

Dependences::Dependence Dependences::find_dependence(uint32_t a, uint32_t b) const {
  const Statement &first = statements_[a], &second = statements_[b];
  Dependence widest;
  for (const Touch &one : touches_[a])
    for (const Touch &other : touches_[b]) {
      if (!(one.writes || other.writes) || !one.range.overlaps(other.range))
        continue;
      if (!one.pattern || !other.pattern || first.grid != second.grid)
        return {Scope::Any};
      const Argument &x = first.arguments[one.pattern->argument], &y = second.arguments[other.pattern->argument];
      // The compiler assumes that constant memory does not change, and the addresses of an image's pixels are unknown.
      const Scope scope = x.kind == Argument::Kind::Global && y.kind == Argument::Kind::Global
                              ? shared_scope(*one.pattern, *other.pattern, Wide(y.value) - Wide(x.value))
                              : Scope::Any;
      if (scope > widest.scope)
        widest = {scope, {{{a, one.pattern->access}, {b, other.pattern->access}}}};
      if (scope == Scope::Any)
        return widest;
    }
  return widest;
}

Scope Dependences::scope(uint32_t a, uint32_t b) {
  std::optional<Scope> &known = scopes_[std::min(a, b) * statements_.size() + std::max(a, b)];
  if (!known)
    known = find_dependence(a, b).scope;
  return *known;
}

bool Dependences::must_stay_ordered(uint32_t a, uint32_t b) {
  return obstacles_[a] || obstacles_[b] || std::ranges::count(statements_[std::max(a, b)].after, std::min(a, b)) != 0 ||
         scope(a, b) != Scope::None;
}

} // namespace rvx::fusion
