#include "vectorize/parameters.h"

#include <llvm/Support/FormatVariadic.h>

using namespace llvm;

namespace rvx::compiler::lanes {

bool Parameters::flag(StringRef name) {
  const bool is_given = is_contained(unread_, name);
  erase(unread_, name);
  return is_given;
}

unsigned Parameters::number(StringRef name, unsigned least, unsigned most) {
  const auto found = find_if(unread_, [&](StringRef each) { return each.split('=').first == name; });
  if (found == unread_.end())
    return least;
  const StringRef text = found->split('=').second;
  unread_.erase(found);
  unsigned value = 0;
  if (!text.getAsInteger(10, value) && value >= least && value <= most)
    return value;
  if (problem_.empty())
    problem_ = formatv("the parameter {0} takes a number from {1} to {2}, and not '{3}'", name, least, most, text);
  return least;
}

llvm::Error Parameters::check() const {
  if (!problem_.empty())
    return createStringError(problem_);
  if (!unread_.empty())
    return createStringError("the parameter '" + unread_.front() + "' is unknown or repeated");
  return llvm::Error::success();
}

} // namespace rvx::compiler::lanes
