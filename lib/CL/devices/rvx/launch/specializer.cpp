// The first launch has to be compiled anyway, so it is compiled for all its facts. Later ones rely on the facts that
// have held in every launch, so an argument that keeps changing costs one more compilation, and not one for each value.
#include "launch/specializer.h"

#include <algorithm>
#include <utility>

namespace rvx::umd {
namespace {

using compiler::ArgumentFact;
using compiler::ArgumentFacts;

/// Enough for an argument that goes through the passes of a sort or an FFT before it repeats.
constexpr size_t max_candidates = 32;

/// Code for any format or any sampler is several times slower, and takes longer to compile too.
bool pays_at_once(const ArgumentFact &fact) {
  return fact.kind == ArgumentFact::Kind::ImageFormat || fact.kind == ArgumentFact::Kind::Sampler;
}

} // namespace

ArgumentFacts Specializer::choose(const ArgumentFacts &holding) {
  if (!std::exchange(has_launched_, true))
    common_ = holding;
  std::erase_if(common_, [&](const ArgumentFact &fact) { return !std::ranges::binary_search(holding, fact); });

  ArgumentFacts best;
  for (const ArgumentFacts &known : chosen_)
    if (known.size() > best.size() && std::ranges::includes(holding, known))
      best = known;
  if (best == holding || chosen_.size() == max_sets)
    return best;

  ArgumentFacts wanted = holding;
  if (!repeats(holding))
    std::erase_if(wanted, [&](const ArgumentFact &fact) {
      return !pays_at_once(fact) && !std::ranges::binary_search(common_, fact);
    });
  if (std::ranges::includes(best, wanted))
    return best;
  if (std::ranges::count(chosen_, wanted) == 0)
    chosen_.push_back(wanted);
  return wanted;
}

bool Specializer::repeats(const ArgumentFacts &holding) {
  if (const auto known = std::ranges::find(candidates_, holding, &Candidate::facts); known != candidates_.end())
    return ++known->launches >= repeats_to_pay;
  if (candidates_.size() == max_candidates)
    candidates_.pop_front();
  candidates_.push_back({holding, 1});
  return false;
}

} // namespace rvx::umd
