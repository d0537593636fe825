#include "pipeline/vectorizer_seam.h"

#include "optimize/optimizer.h"
#include "vectorize/vectorize.h"

namespace rvx::compiler {

std::string vectorize_items(ItemFunction &item, const Target &target, const Machine &machine) {
  const Vectorized result =
      vectorize(*item.function, item.grid, target, [&](llvm::Function &copy) { combine_scalars(copy, machine); });
  if (result.function) {
    result.function->takeName(item.function);
    result.function->setLinkage(item.function->getLinkage());
    item.function->eraseFromParent();
    item.function = result.function;
    item.chunk = result.chunk;
  }
  return result.remark;
}

} // namespace rvx::compiler
