#include "check/accesses.h"

#include "ir/primitives.h"

#include <llvm/IR/DataLayout.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

using namespace llvm;

namespace rvx::compiler {

SmallVector<MemoryAccess> find_shared_accesses(Function &function) {
  SmallVector<MemoryAccess> accesses;
  for (Instruction &instruction : instructions(function)) {
    const auto add = [&](auto *access, Type *type, bool writes) {
      const uint64_t bytes = function.getDataLayout().getTypeStoreSize(type);
      accesses.push_back({access, access->getPointerOperand(),
                          ConstantInt::get(size_type(*function.getParent()), bytes), access->getAlign(), writes});
    };
    if (auto *load = dyn_cast<LoadInst>(&instruction))
      add(load, load->getType(), false);
    else if (auto *store = dyn_cast<StoreInst>(&instruction))
      add(store, store->getValueOperand()->getType(), true);
    else if (auto *update = dyn_cast<AtomicRMWInst>(&instruction))
      add(update, update->getType(), true);
    else if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(&instruction))
      add(exchange, exchange->getNewValOperand()->getType(), true);
    if (auto *copy = dyn_cast<MemTransferInst>(&instruction))
      accesses.push_back({copy, copy->getRawSource(), copy->getLength(), copy->getSourceAlign().valueOrOne(), false});
    if (auto *block = dyn_cast<MemIntrinsic>(&instruction))
      accesses.push_back({block, block->getRawDest(), block->getLength(), block->getDestAlign().valueOrOne(), true});
  }
  erase_if(accesses, [](const MemoryAccess &access) { return is_private(access.pointer); });
  return accesses;
}

Value *strip_offsets(Value *pointer) {
  while (isa<GEPOperator, AddrSpaceCastOperator>(pointer))
    pointer = cast<User>(pointer)->getOperand(0);
  return pointer;
}

bool is_private(Value *pointer) { return isa<AllocaInst, Argument>(strip_offsets(pointer)); }

void print_shared_accesses(raw_ostream &out, Function &function) {
  out << function.getName() << ":\n";
  for (const MemoryAccess &access : find_shared_accesses(function)) {
    out << (access.writes ? "  writes " : "  reads ");
    access.bytes->printAsOperand(out, false);
    out << " bytes at ";
    access.pointer->printAsOperand(out, false);
    out << ", aligned to " << access.alignment.value() << '\n';
  }
}

} // namespace rvx::compiler
