// Legal when: always. A yield changes only the order in which work-items run, so one in a loop that does not wait costs
// time and nothing else. A loop in a recursive function gets none.
#include "workgroup/progress.h"

#include "attributes.h"
#include "ir/waiting.h"
#include "workgroup/inlining.h"
#include "workgroup/work_item.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace rvx::compiler {

bool is_yield(const CallInst &point) { return point.getMetadata(yield_metadata) != nullptr; }

bool add_yields(ItemFunction &item) {
  Function &function = *item.function;
  assert(volume(item.chunk) == 1 && "yields are added before work-items are put into chunks");
  if (!function.hasFnAttribute(sub_group_attribute))
    return false;
  inline_where(function, may_wait);
  const auto edges = waiting_edges(function);
  for (const auto &[from, to] : edges) {
    IRBuilder<> builder(SplitBlockPredecessors(to, from, ".yield")->getTerminator());
    create_sub_group_barrier(builder)->setMetadata(yield_metadata, MDNode::get(builder.getContext(), {}));
  }
  return !edges.empty();
}

} // namespace rvx::compiler
