#include "backend/vectorizer_seam.h"

#include "vectorize/vectorize.h"

namespace rvx::compiler {

std::string vectorize_items([[maybe_unused]] ItemFunction &item, [[maybe_unused]] const Target &target,
                            const Machine &) {
#ifdef RVX_HAS_VECTORIZER
  const Vectorized result = vectorize(*item.function, item.grid, target);
  if (result.function) {
    result.function->takeName(item.function);
    result.function->setLinkage(item.function->getLinkage());
    item.function->eraseFromParent();
    item.function = result.function;
    item.chunk = result.chunk;
  }
  return result.remark;
#else
  return "left to LLVM's loop vectoriser";
#endif
}

} // namespace rvx::compiler
