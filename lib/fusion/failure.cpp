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

Objection failure_objection(std::span<const uint32_t> parts, const Dependences &dependences) {
  const auto because_of = [&](uint32_t risky, std::string_view reason) {
    return Objection{reason, {dependences.unproved_access(risky)}};
  };
  std::optional<uint32_t> risky;
  for (size_t part = 0; part < parts.size(); ++part) {
    if (!dependences.may_fail(parts[part]))
      continue;
    risky = parts[part];
    for (const uint32_t later : parts.subspan(part + 1)) {
      if (std::ranges::count(dependences.statement(later).after, parts[part]) != 0)
        return because_of(*risky, "a launch waits for one that might fault or time out");
      if (overwrites(later, parts[part], &Touch::writes, dependences))
        return because_of(*risky, "a launch overwrites the results of one that might fault or time out");
    }
  }
  if (risky && !is_repeatable(parts, dependences))
    return because_of(*risky, "one might fault or time out, and an update in place could not be undone");
  return {};
}

} // namespace rvx::fusion
