#include "failure.h"

namespace rvx::fusion {
namespace {

/// Whether `writer` may write what `other` reads or writes, as `use` chooses.
bool overwrites(uint32_t writer, uint32_t other, bool Touch::*use, const Dependences &dependences) {
  return std::ranges::any_of(dependences.touches(writer), [&](const Touch &store) {
    return store.writes && std::ranges::any_of(dependences.touches(other), [&](const Touch &touch) {
             return touch.*use && touch.range.overlaps(store.range);
           });
  });
}

} // namespace

bool is_repeatable(std::span<const uint32_t> parts, const Dependences &dependences) {
  for (size_t reader = 0; reader < parts.size(); ++reader)
    for (const uint32_t writer : parts.subspan(reader))
      if (overwrites(writer, parts[reader], &Touch::reads, dependences))
        return false;
  return true;
}

std::string_view failure_objection(std::span<const uint32_t> parts, const Dependences &dependences) {
  bool any_may_fail = false;
  for (size_t part = 0; part < parts.size(); ++part) {
    if (!dependences.may_fail(parts[part]))
      continue;
    any_may_fail = true;
    for (const uint32_t later : parts.subspan(part + 1)) {
      if (std::ranges::count(dependences.statement(later).after, parts[part]) != 0)
        return "a launch waits for one that might fault or time out";
      if (overwrites(later, parts[part], &Touch::writes, dependences))
        return "a launch overwrites the results of one that might fault or time out";
    }
  }
  return any_may_fail && !is_repeatable(parts, dependences)
             ? "one might fault or time out, and an update in place could not be undone"
             : "";
}

} // namespace rvx::fusion
