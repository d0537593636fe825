#include "codegen/stack.h"

#include "ir/volume.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace rvx::compiler {

llvm::Error check_stack(uint64_t bytes, const Target &target, const Variant &variant) {
  if (bytes <= target.stack_bytes)
    return llvm::Error::success();
  return createStringError(
      std::errc::value_too_large,
      "the kernel needs %lu bytes of private memory for a work-group of %lu, and the device has %lu", bytes,
      volume(variant.local_size), target.stack_bytes);
}

llvm::Error check_private_memory(const Module &module, const Target &target, const Variant &variant) {
  for (const Function &function : module)
    for (const Instruction &instruction : instructions(function))
      if (const auto *memory = dyn_cast<AllocaInst>(&instruction)) {
        const auto bytes = memory->getAllocationSize(module.getDataLayout());
        if (!bytes)
          return createStringError("the size of a private array must be a constant");
        if (auto error = check_stack(bytes->getKnownMinValue(), target, variant))
          return error;
      }
  return llvm::Error::success();
}

} // namespace rvx::compiler
