#include "pipeline/budgets.h"

#include "ir/large_code.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Function.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

/// A pass on a loop walks all the loops in it, and some walk those again for each level. The loops over work-items
/// count too, and take up to three levels.
constexpr unsigned max_optimized_levels = 12;

/// The vectoriser of straight-line code tries many groupings of a block's instructions, and schedules each.
constexpr unsigned max_combined_instructions = 4000;

constexpr StringLiteral passes_over_all_loops[] = {"LoopVectorizePass", "LoopUnrollPass", "LoopLoadEliminationPass"};

bool has_more_levels(const Loop &loop, unsigned levels) {
  return levels == 0 || any_of(loop, [&](const Loop *inner) { return has_more_levels(*inner, levels - 1); });
}

} // namespace

StringRef past_budget(StringRef pass, const Any &unit) {
  if (const auto *loop = any_cast<const Loop *>(&unit);
      loop && ((*loop)->getNumBlocks() > max_optimized_blocks || has_more_levels(**loop, max_optimized_levels)))
    return "large loops are not optimised";
  const auto *function = any_cast<const Function *>(&unit);
  if (function && is_contained(passes_over_all_loops, pass) && has_large_loop(**function))
    return "large loops are not optimised";
  if (function && pass == "SLPVectorizerPass" && (*function)->getInstructionCount() > max_combined_instructions)
    return "like operations are not combined";
  return "";
}

} // namespace rvx::compiler
