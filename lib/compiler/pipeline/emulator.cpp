#include "pipeline/emulator.h"

#include "frontend/stages.h"
#include "ir/reach.h"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Linker/Linker.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

/// LLVM itself emits no instruction that it does not know. The vectoriser's empty statements do not count.
bool has_assembly(const Module &module) {
  const auto is_assembly = [](const Instruction &instruction) {
    const auto *call = dyn_cast<CallBase>(&instruction);
    return call && call->isInlineAsm() && !cast<InlineAsm>(call->getCalledOperand())->getAsmString().empty();
  };
  return !module.getModuleInlineAsm().empty() ||
         any_of(module, [&](const Function &function) { return any_of(instructions(function), is_assembly); });
}

} // namespace

Outcome<uint64_t> add_emulator(Session &session, Module &kernel) {
  if (session.builtins.emulator.empty() || !has_assembly(kernel))
    return 0;
  Outcome<ModulePointer> emulator = read_module(session, session.builtins.emulator);
  if (!emulator)
    return tl::make_unexpected(emulator.error());
  internalize_others(*(*emulator)->getFunction("__rvx_emulate_at"));
  if (const Outcome<void> prepared = session.run(**emulator, "release-device-builtins,prepare-helpers"); !prepared)
    return tl::make_unexpected(prepared.error());
  if (Linker::linkModules(kernel, std::move(*emulator)))
    return session.fail("");
  // lib/kernel/vendor/rvx/emulator.h saves every register.
  constexpr uint64_t registers = 32, scalar_state_bytes = 1024;
  return scalar_state_bytes + registers * session.target.vlen / 8;
}

} // namespace rvx::compiler
