// Reading, writing, normalising and linking modules.
#include "attributes.h"
#include "frontend/stages.h"
#include "ir/calls.h"
#include "ir/variable_layout.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/StructuralHash.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace rvx::compiler {
using namespace llvm;
namespace {

constexpr const char *spir_triple = "spir64-unknown-unknown";
constexpr const char *spir_layout =
    "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1";

/// The processor is chosen when a kernel is built. What the floating-point options allow is in each instruction's
/// flags, which stay right when functions with different options are merged; the function's attributes would not.
AttributeMask unwanted_attributes() {
  AttributeMask mask;
  for (const char *name :
       {"target-cpu", "target-features", "tune-cpu", "frame-pointer", "unsafe-fp-math", "no-infs-fp-math",
        "no-nans-fp-math", "no-signed-zeros-fp-math", "approx-func-fp-math", "less-precise-fpmad", "no-builtins"})
    mask.addAttribute(name);
  for (const Attribute::AttrKind kind : {Attribute::OptimizeNone, Attribute::NoBuiltin, Attribute::UWTable,
                                         Attribute::StackProtect, Attribute::StackProtectStrong})
    mask.addAttribute(kind);
  return mask;
}

/// For SPIR, Clang names each variable's address space in an operation that gdb does not know. The device has only one,
/// so the operation is dropped.
DIExpression *without_address_space(DIExpression *expression) {
  unsigned space = 0;
  const DIExpression *rest = DIExpression::extractAddressClass(expression, space);
  return DIExpression::get(expression->getContext(), rest ? rest->getElements() : ArrayRef<uint64_t>());
}

void normalize_locations(Module &module) {
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      for (DbgVariableRecord &record : filterDbgVars(instruction.getDbgRecordRange()))
        record.setExpression(without_address_space(record.getExpression()));
  SmallPtrSet<Metadata *, 8> locals;
  for (GlobalVariable &variable : module.globals()) {
    SmallVector<DIGlobalVariableExpression *, 1> descriptions;
    variable.getDebugInfo(descriptions);
    for (DIGlobalVariableExpression *description : descriptions)
      description->replaceOperandWith(1, without_address_space(description->getExpression()));
    if (variable.getAddressSpace() == LocalSpace)
      locals.insert(descriptions.begin(), descriptions.end());
  }
  // A `local` variable gets new debug information when place-locals gives it an address. The old entry has none, and
  // would hide the new one from a debugger.
  for (DICompileUnit *unit : module.debug_compile_units()) {
    SmallVector<Metadata *> kept;
    for (DIGlobalVariableExpression *description : unit->getGlobalVariables())
      if (!locals.contains(description))
        kept.push_back(description);
    if (!locals.empty())
      unit->replaceGlobalVariables(MDTuple::get(module.getContext(), kept));
  }
}

void normalize_function(Function &function, const AttributeMask &unwanted) {
  // Clang at -O0 marks every function both `optnone` and `noinline`, so the second is not the choice of the user.
  if (function.hasOptNone())
    function.removeFnAttr(Attribute::NoInline);
  function.removeFnAttrs(unwanted);
  // An `inline` function is a definition that other units may repeat.
  if (function.hasAvailableExternallyLinkage()) {
    function.addFnAttr(Attribute::InlineHint);
    function.setLinkage(is_kernel(function) ? GlobalValue::WeakODRLinkage : GlobalValue::LinkOnceODRLinkage);
  }
  for (Instruction &instruction : instructions(function)) {
    if (auto *call = dyn_cast<CallBase>(&instruction))
      call->removeFnAttrs(unwanted);
    // Clang promises that an unsigned index never moves a pointer backwards. But ids are unsigned, and kernels count on
    // `row[get_local_id(0) - 1]` reaching the element before `row`.
    if (auto *step = dyn_cast<GetElementPtrInst>(&instruction))
      step->setNoWrapFlags(step->getNoWrapFlags().withoutNoUnsignedWrap());
  }
}

/// Clang writes a null pointer as a cast of the generic one, which LLVM does not fold. Ours is zero in every space.
void fold_null_pointers(Module &module) {
  Constant *generic_null = Constant::getNullValue(PointerType::get(module.getContext(), GenericSpace));
  for (const unsigned space : {PrivateSpace, GlobalSpace, ConstantSpace, LocalSpace}) {
    Type *type = PointerType::get(module.getContext(), space);
    ConstantExpr::getAddrSpaceCast(generic_null, type)->replaceAllUsesWith(Constant::getNullValue(type));
  }
}

/// A block's literal holds the address of its code, but only enqueue_kernel, which the device lacks, would call that.
/// Without the address, a block can be inlined like any function that reaches a barrier or a work-item function.
void forget_block_addresses(Module &module) {
  for (Function &function : module)
    if (function.hasLocalLinkage() && function.getName().contains("_block_invoke"))
      function.replaceUsesWithIf(Constant::getNullValue(function.getType()),
                                 [](const Use &use) { return !isa<CallBase>(use.getUser()); });
}

bool is_inline(const Function &function) {
  return function.hasFnAttribute(Attribute::InlineHint) || function.hasFnAttribute(Attribute::AlwaysInline);
}

/// Units may give one `inline` function different bodies, through macros or options, and each must call its own.
/// The original stays for units that only declare the function.
void give_unit_private_copy(Function &function) {
  if (function.use_empty())
    return;
  ValueToValueMapTy mapping;
  Function *copy = CloneFunction(&function, mapping);
  copy->setLinkage(GlobalValue::InternalLinkage);
  function.replaceAllUsesWith(copy);
}

/// A file of bitcode may have more modules after its first. They give it what it leaves undefined.
Expected<ModulePointer> load_and_join(LLVMContext &context, StringRef bitcode) {
  Expected<std::vector<BitcodeModule>> parts = getBitcodeModuleList(MemoryBufferRef(bitcode, "program"));
  if (!parts)
    return parts.takeError();
  ModulePointer whole;
  for (BitcodeModule &part : *parts) {
    Expected<ModulePointer> module = part.getLazyModule(context, false, false);
    if (llvm::Error error = module ? finish_loading(**module) : module.takeError())
      return error;
    if (!whole)
      whole = std::move(*module);
    else if (Linker::linkModules(*whole, std::move(*module)))
      return createStringError("its modules cannot be linked");
  }
  if (!whole)
    return createStringError("it has no module");
  return whole;
}

} // namespace

void normalize(Module &module) {
  module.setTargetTriple(Triple(spir_triple));
  module.setDataLayout(spir_layout);
  for (const char *name : {"llvm.used", "llvm.compiler.used", "llvm.global.annotations", "llvm.global_dtors"})
    if (GlobalVariable *list = module.getNamedGlobal(name); list && list->use_empty())
      list->eraseFromParent();
  for (GlobalObject &object : module.global_objects())
    object.setComdat(nullptr);
  module.getComdatSymbolTable().clear();
  const AttributeMask unwanted = unwanted_attributes();
  for (Function &function : module)
    normalize_function(function, unwanted);
  normalize_locations(module);
  forget_block_addresses(module);
  fold_null_pointers(module);

  for (NamedMDNode &metadata : make_early_inc_range(module.named_metadata()))
    if (metadata.getName() != "llvm.dbg.cu")
      metadata.eraseFromParent();
  module.addModuleFlag(Module::Max, "Dwarf Version", 5);
  module.addModuleFlag(Module::Warning, "Debug Info Version", DEBUG_METADATA_VERSION);
}

void record_options(Module &module, const Options &options) {
  for (Function &function : module) {
    if (!options.optimize && !function.isDeclaration())
      function.addFnAttr(opt_disable_attribute);
    if (options.uniform_groups && !function.isDeclaration())
      function.addFnAttr(uniform_groups_attribute, "true");
  }
}

bool needs_uniform_groups(const Function &function) {
  return function.getFnAttribute(uniform_groups_attribute).getValueAsString() == "true";
}

Outcome<ModulePointer> read_module(Session &session, StringRef bitcode) {
  Expected<ModulePointer> module = load_and_join(session.context, bitcode);
  if (!module)
    return session.fail("cannot read the bitcode: " + toString(module.takeError()), Error::Kind::InvalidBinary);
  std::string problems;
  raw_string_ostream stream(problems);
  bool broken_debug_info = false;
  if (verifyModule(**module, &stream, &broken_debug_info))
    return session.fail("the module is not valid: " + problems, Error::Kind::InvalidBinary);
  if (broken_debug_info)
    StripDebugInfo(**module);
  return std::move(*module);
}

std::string write_module(const Module &module) {
  std::string bitcode;
  raw_string_ostream stream(bitcode);
  WriteBitcodeToFile(module, stream);
  return bitcode;
}

Outcome<void> link_modules(Session &session, Module &into, ModulePointer other) {
  for (Function *function : to_vector(make_pointer_range(*other))) {
    if (function->isDeclaration() || !function->isWeakForLinker())
      continue;
    const Function *existing = into.getFunction(function->getName());
    const bool is_repeated = existing && !existing->isDeclaration() && existing->isWeakForLinker();
    if (is_kernel(*function) && is_repeated && StructuralHash(*function, true) != StructuralHash(*existing, true))
      return session.fail("two units define the kernel " + quoted_name(*function) + " differently");
    // Every caller of a weak function must reach the one definition that the linker picks.
    if (function->hasWeakAnyLinkage())
      continue;
    if (!is_kernel(*function) && (is_repeated || is_inline(*function)))
      give_unit_private_copy(*function);
    // The linker takes only what is needed of `inline` functions, but a unit that is yet to come may need them.
    function->setLinkage(GlobalValue::WeakODRLinkage);
  }
  if (Linker::linkModules(into, std::move(other)))
    return session.fail("");
  return {};
}

Outcome<void> link_device_builtins(Session &session, Module &program) {
  if (session.builtins.bitcode.empty())
    return {};
  return read_module(session, session.builtins.bitcode).and_then([&](ModulePointer builtins) -> Outcome<void> {
    if (llvm::Error error = finish_loading(program))
      return session.fail(std::move(error));
    if (Linker::linkModules(program, std::move(builtins), Linker::LinkOnlyNeeded))
      return session.fail("");
    if (llvm::Error error = adapt_calls(program))
      return session.fail(std::move(error));
    return {};
  });
}

Outcome<ModulePointer> open_program(Session &session, StringRef bitcode) {
  Expected<ModulePointer> program = getLazyBitcodeModule(MemoryBufferRef(bitcode, "program"), session.context);
  if (!program)
    return session.fail(program.takeError(), Error::Kind::InvalidBinary);
  return link_device_builtins(session, **program).map([&] { return std::move(*program); });
}

} // namespace rvx::compiler
