#pragma once

#include <llvm/IR/IRBuilder.h>

namespace rvx::compiler {

/// Emits a loop of a constant, positive number of iterations around what is built between its start and close().
class CountedLoop {
public:
  CountedLoop(llvm::IRBuilderBase &builder, uint64_t count, const llvm::Twine &name) : builder(builder), count(count) {
    assert(count > 0 && "the body runs before the first test");
    if (count == 1)
      return;
    llvm::BasicBlock *before = builder.GetInsertBlock();
    llvm::BasicBlock *header = new_block(builder, name);
    builder.CreateBr(header);
    builder.SetInsertPoint(header);
    counter = builder.CreatePHI(builder.getInt32Ty(), 2, name);
    counter->addIncoming(builder.getInt32(0), before);
  }

  llvm::Value *index() const { return counter ? llvm::cast<llvm::Value>(counter) : builder.getInt32(0); }

  /// The branch that closes the loop; null if it runs only once.
  llvm::BranchInst *close() {
    if (!counter)
      return nullptr;
    llvm::Value *next = builder.CreateAdd(counter, builder.getInt32(1), "", true, true);
    counter->addIncoming(next, builder.GetInsertBlock());
    llvm::BasicBlock *after = new_block(builder, counter->getName() + ".end");
    llvm::BranchInst *latch =
        builder.CreateCondBr(builder.CreateICmpULT(next, builder.getInt32(count)), counter->getParent(), after);
    builder.SetInsertPoint(after);
    return latch;
  }

  static llvm::BasicBlock *new_block(llvm::IRBuilderBase &builder, const llvm::Twine &name) {
    return llvm::BasicBlock::Create(builder.getContext(), name, builder.GetInsertBlock()->getParent());
  }

private:
  llvm::IRBuilderBase &builder;
  uint64_t count;
  llvm::PHINode *counter = nullptr;
};

} // namespace rvx::compiler
