// The order of the stages from an extracted kernel to kernel.so.
#include "check/bounds.h"
#include "check/probe.h"
#include "codegen/codegen.h"
#include "codegen/device_calls.h"
#include "codegen/elf.h"
#include "optimize/aliasing.h"
#include "optimize/optimizer.h"
#include "pipeline/pipeline.h"
#include "pipeline/vectorizer_seam.h"
#include "workgroup/inlining.h"
#include "workgroup/locals.h"
#include "workgroup/progress.h"
#include "workgroup/scheduling.h"
#include "workgroup/work_item.h"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

/// A kernel that would be larger than this with all its calls inlined is left to LLVM's inliner.
constexpr uint64_t inlining_budget = 20'000;

constexpr StringLiteral line_metadata = "rvx.line";

/// LLVM drops the line of a load that it hoists out of a loop, but a fault there should still name it.
void remember_lines(Function &function) {
  for (Instruction &instruction : instructions(function))
    if (isa<LoadInst>(instruction) && instruction.getDebugLoc() && instruction.getDebugLoc().getLine() != 0)
      instruction.setMetadata(line_metadata, instruction.getDebugLoc().get());
}

void restore_lines(Function &function) {
  for (Instruction &instruction : instructions(function))
    if (auto *line = cast_or_null<DILocation>(instruction.getMetadata(line_metadata))) {
      if ((!instruction.getDebugLoc() || instruction.getDebugLoc().getLine() == 0) &&
          line->getInlinedAtScope()->getSubprogram() == function.getSubprogram())
        instruction.setDebugLoc(line);
      instruction.setMetadata(line_metadata, nullptr);
    }
}

void keep_only(Function &entry) {
  for (GlobalValue &value : entry.getParent()->global_values())
    if (&value != &entry && !value.isDeclaration() && !value.hasAppendingLinkage()) {
      value.setLinkage(GlobalValue::InternalLinkage);
      if (auto *object = dyn_cast<GlobalObject>(&value))
        object->setComdat(nullptr);
    }
}

llvm::Error check_valid(const Module &module, StringRef stage) {
  std::string log;
  raw_string_ostream stream(log);
  if (verifyModule(module, &stream))
    return createStringError("internal error: the kernel is not valid " + stage + ":\n" + log);
  return llvm::Error::success();
}

llvm::Error check_stack(uint64_t bytes, const Target &target, const Variant &variant) {
  if (bytes <= target.stack_bytes)
    return llvm::Error::success();
  return createStringError(
      std::errc::value_too_large,
      "the kernel needs %lu bytes of private memory for a work-group of %lu, and the device has %lu", bytes,
      volume(variant.local_size), target.stack_bytes);
}

/// Refuses what cannot fit before time is spent on it.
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

void make_probe(ItemFunction &item, const KernelInfo &info, const Variant &variant, const Machine &machine) {
  Module &module = *item.function->getParent();
  inline_all(*item.function, max_inlined_instructions);
  fill_uninitialized(item, info, variant);
  promote_variables(module, machine);
  log_accesses(item, info, variant);
  machine.retarget(module);
}

void simplify(ItemFunction &item, const KernelInfo &info, const Variant &variant, const Machine &machine) {
  Module &module = *item.function->getParent();
  if (variant.check)
    inline_all(*item.function, max_inlined_instructions);
  else if (!variant.debug)
    inline_all(*item.function, inlining_budget);
  // Without this each variable would take stack space for every work-item of the group.
  if (!variant.debug && (variant.check || !info.optimize))
    promote_variables(module, machine);
  if (variant.check) {
    add_bounds_checks(item, info, variant);
    machine.retarget(module);
  }
  if (!machine.optimizes)
    return;
  mark_invariant_loads(*item.function);
  remember_lines(*item.function);
  optimize_item(module, machine);
  if (drop_unread_stores(*item.function))
    optimize_item(module, machine);
  restore_lines(*item.function);
  mark_invariant_loads(*item.function);
}

/// From the item function to the optimised work-group function.
llvm::Error build_work_group(ItemFunction &item, const Target &target, const Variant &variant, const Machine &machine,
                             KernelCode &code) {
  Module &module = *item.function->getParent();
  const bool yields = add_yields(item);
  forget_aliasing_across_stops(*item.function);
  const bool may_hoist_constants = reads_constants_first(*item.function);
  if (!machine.optimizes)
    code.remark = "not optimised: built with -cl-opt-disable or for debugging";
  else if (machine.vlen == 0)
    code.remark = target.vlen == 0 ? "the device has no vector unit" : "vector code is off";
  else if (yields)
    code.remark = "not vectorised: its sub-groups may wait for each other by polling memory";
  else if (variant.vectorize == VectorizeMode::Loop)
    code.remark = "left to LLVM's loop vectoriser";
  else
    code.remark = vectorize_items(item, target, machine);
  code.lanes = volume(item.chunk);
  const bool with_llvm_vectorizers = machine.optimizes && machine.vlen != 0 && code.lanes == 1;

  lower_sub_groups(item, variant);
  lower_barriers(item, variant, with_llvm_vectorizers);
  // Constant propagation and the vectoriser may have put local variables into other functions.
  if (auto error = inline_required(*item.function))
    return error;
  place_locals(*item.function);
  if (auto error = check_valid(module, "after barrier lowering"))
    return error;
  if (machine.optimizes) {
    remember_lines(*item.function);
    if (may_hoist_constants)
      hoist_constant_loads(*item.function, machine);
    optimize_work_group(module, machine, with_llvm_vectorizers);
    restore_lines(*item.function);
  }
  if (auto error = check_private_memory(module, target, variant))
    return error;
  add_stack_probes(*item.function);
  return lower_device_calls(module);
}

llvm::Error compile_and_link(Module &module, const Machine &machine, bool with_assembly, KernelArtifacts &artifacts) {
  raw_string_ostream bitcode(artifacts.parallel_bitcode);
  WriteBitcodeToFile(module, bitcode);
  if (with_assembly) {
    auto assembly = generate_code(*CloneModule(module), machine, CodeGenFileType::AssemblyFile);
    if (!assembly)
      return assembly.takeError();
    artifacts.assembly = std::move(assembly->bytes);
  }
  auto object = generate_code(module, machine, CodeGenFileType::ObjectFile);
  if (!object)
    return object.takeError();
  auto helpers = generate_helpers(object->bytes, module.getContext(), machine);
  if (!helpers)
    return helpers.takeError();
  auto elf = link_objects({object->bytes, helpers->bytes});
  if (!elf)
    return elf.takeError();
  artifacts.object = std::move(object->bytes);
  artifacts.code.elf = std::move(*elf);
  artifacts.code.stack_bytes = object->stack_bytes + helpers->stack_bytes;
  return read_line_table(artifacts.code);
}

} // namespace

Expected<KernelArtifacts> generate_kernel(Function &kernel, const KernelInfo &info, const Target &target,
                                          const Variant &variant, bool with_assembly) {
  if (any_of(variant.local_size, [](uint64_t size) { return size == 0 || size > UINT16_MAX; }) ||
      volume(variant.local_size) > UINT16_MAX)
    return createStringError(std::errc::value_too_large, "a work-group has from 1 to %d work-items", UINT16_MAX);
  Module &module = *kernel.getParent();
  // Checked code has a branch at each access, which leaves vectors nothing to gain.
  Variant scalar = variant;
  scalar.vectorize = VectorizeMode::Off;
  auto machine = Machine::get(target, variant.check ? scalar : variant, info.optimize);
  if (!machine)
    return machine.takeError();
  auto item = make_item_function(kernel, info, target, variant);
  if (!item)
    return item.takeError();
  keep_only(*item->function);
  machine->retarget(module);
  if (info.attributes == probe_attribute)
    make_probe(*item, info, variant, *machine);
  simplify(*item, info, variant, *machine);

  KernelArtifacts artifacts;
  artifacts.code.entry = item->function->getName();
  if (auto error = build_work_group(*item, target, variant, *machine, artifacts.code))
    return error;
  if (auto error = compile_and_link(module, *machine, with_assembly, artifacts))
    return error;
  if (auto error = check_stack(artifacts.code.stack_bytes, target, variant))
    return error;
  return artifacts;
}

} // namespace rvx::compiler
