#include "optimize/lines.h"

#include "attributes.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

bool has_line(const Instruction &instruction) {
  return instruction.getDebugLoc() && instruction.getDebugLoc().getLine() != 0;
}

} // namespace

// The verifier allows a source location only in a few places, and a load's own metadata is not one. A named list in the
// module is, so the load gets an index into such a list.
void remember_lines(Function &function) {
  NamedMDNode &lines = *function.getParent()->getOrInsertNamedMetadata(line_metadata);
  LLVMContext &context = function.getContext();
  for (Instruction &instruction : instructions(function))
    if (isa<LoadInst>(instruction) && has_line(instruction)) {
      Constant *index = ConstantInt::get(Type::getInt32Ty(context), lines.getNumOperands());
      instruction.setMetadata(line_metadata, MDNode::get(context, ConstantAsMetadata::get(index)));
      lines.addOperand(instruction.getDebugLoc().get());
    }
}

void restore_lines(Function &function) {
  NamedMDNode &lines = *function.getParent()->getOrInsertNamedMetadata(line_metadata);
  for (Instruction &instruction : instructions(function))
    if (const MDNode *note = instruction.getMetadata(line_metadata)) {
      const uint64_t index = mdconst::extract<ConstantInt>(note->getOperand(0))->getZExtValue();
      assert(index < lines.getNumOperands() && "the list of lines was dropped before its loads were");
      auto *line = cast<DILocation>(lines.getOperand(index));
      if (!has_line(instruction) && line->getInlinedAtScope()->getSubprogram() == function.getSubprogram())
        instruction.setDebugLoc(line);
      instruction.setMetadata(line_metadata, nullptr);
    }
  lines.eraseFromParent();
}

} // namespace rvx::compiler
