// Inlines the parts of a recipe into one kernel.
//
// Legal when: the recipe is legal for the launches (lib/fusion/recipes.cpp), and the optimiser assumes nothing across
// parts that is true only within one. OpenCL's rules on types and `restrict` end with a kernel, and memory is constant
// only while one runs, so what a part says of aliasing is removed. Nor may poison pass between parts (arithmetic.cpp).
#include "fusion/merge.h"

#include "attributes.h"
#include "ir/source_scopes.h"
#include "ir/variable_layout.h"
#include "workgroup/builtins.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

/// Between a part's number and the name of its source file, so that the line table tells the parts apart.
constexpr char part_separator = '\x1f';

std::string part_name(size_t part) { return "rvx.part." + std::to_string(part); }

void number_files(Module &module, size_t part) {
  for (DIScope *scope : scopes_with_files(module))
    set_file(*scope,
             DIFile::get(module.getContext(), std::to_string(part) + part_separator + scope->getFilename().str(), "",
                         scope->getFile()->getChecksum()));
}

/// Inlined code keeps its lines only if the function that it goes into has debug information too.
DILocation *add_subprogram(Function &kernel) {
  DIBuilder builder(*kernel.getParent());
  DIFile *file = builder.createFile("merged", "");
  builder.createCompileUnit(dwarf::DW_LANG_OpenCL, file, "pocl-rvx", true, "", 0, "", DICompileUnit::LineTablesOnly);
  DISubprogram *scope = builder.createFunction(file, kernel.getName(), "", file, 0,
                                               builder.createSubroutineType(builder.getOrCreateTypeArray({})), 0,
                                               DINode::FlagArtificial, DISubprogram::SPFlagDefinition);
  builder.finalize();
  kernel.setSubprogram(scope);
  return DILocation::get(kernel.getContext(), 0, 0, scope);
}

Function *declare_kernel(Module &module, const fusion::Recipe &recipe) {
  SmallVector<Type *> types;
  SmallVector<AttributeSet> attributes;
  for (const fusion::Recipe::Parameter &parameter : recipe.parameters) {
    const Function &part = *module.getFunction(part_name(parameter.part));
    types.push_back(part.getArg(parameter.argument)->getType());
    const AttributeSet of_part = part.getAttributes().getParamAttrs(parameter.argument);
    attributes.push_back(of_part.hasAttribute(Attribute::ByVal) ? of_part : AttributeSet());
  }
  Function *kernel = Function::Create(FunctionType::get(Type::getVoidTy(module.getContext()), types, false),
                                      GlobalValue::ExternalLinkage, merged_kernel_symbol, module);
  kernel->setAttributes(AttributeList::get(module.getContext(), {}, {}, attributes));
  for (auto [parameter, argument] : zip(recipe.parameters, kernel->args()))
    if (parameter.is_scratch)
      argument.addAttr(Attribute::get(module.getContext(), scratch_attribute));
  return kernel;
}

CallInst *call_part(IRBuilderBase &builder, const fusion::Recipe &recipe, size_t part, Value *iteration) {
  Function &kernel = *builder.GetInsertBlock()->getParent(), *callee = kernel.getParent()->getFunction(part_name(part));
  auto arguments =
      map_to_vector(recipe.parts[part].parameters, [&](uint32_t index) -> Value * { return kernel.getArg(index); });
  if (iteration)
    arguments.push_back(iteration);
  CallInst *call = builder.CreateCall(callee, arguments);
  call->setAttributes(callee->getAttributes().removeFnAttributes(builder.getContext()));
  return call;
}

/// Calls `part` and the parts that join its sweep, in one loop. They all end when the first does.
void call_sweeps(IRBuilderBase &builder, const fusion::Recipe &recipe, size_t part,
                 SmallVectorImpl<CallInst *> &calls) {
  BasicBlock *before = builder.GetInsertBlock();
  const auto block = [&](StringRef name) {
    return BasicBlock::Create(builder.getContext(), name, before->getParent());
  };
  BasicBlock *first = block("sweep"), *rest = block("sweep.rest"), *after = block("sweep.end");
  builder.CreateBr(first);
  builder.SetInsertPoint(first);
  PHINode *iteration = builder.CreatePHI(builder.getInt64Ty(), 2);
  builder.CreateCondBr(calls.emplace_back(call_part(builder, recipe, part, iteration)), rest, after);
  builder.SetInsertPoint(rest);
  while (++part < recipe.parts.size() && recipe.parts[part].joins_sweep)
    calls.push_back(call_part(builder, recipe, part, iteration));
  iteration->addIncoming(builder.getInt64(0), before);
  iteration->addIncoming(builder.CreateAdd(iteration, builder.getInt64(1), "", true, true), rest);
  builder.CreateBr(first);
  builder.SetInsertPoint(after);
}

void define_kernel(Function &kernel, const fusion::Recipe &recipe) {
  Module &module = *kernel.getParent();
  IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", &kernel));
  builder.SetCurrentDebugLocation(add_subprogram(kernel));
  SmallVector<CallInst *> calls;
  while (calls.size() < recipe.parts.size()) {
    const size_t part = calls.size();
    if (recipe.parts[part].after_barrier)
      builder.CreateCall(module.getOrInsertFunction("_Z7barrierj", builder.getVoidTy(), builder.getInt32Ty()),
                         builder.getInt32(global_fence));
    if (shares_loop(recipe, part))
      call_sweeps(builder, recipe, part, calls);
    else
      calls.push_back(call_part(builder, recipe, part, nullptr));
  }
  builder.CreateRetVoid();
  for (CallInst *call : calls) {
    Function *callee = call->getCalledFunction();
    InlineFunctionInfo inlined;
    if (InlineFunction(*call, inlined).isSuccess())
      callee->eraseFromParent();
  }
}

KernelInfo describe(Function &kernel, const MergeJob &job) {
  KernelInfo info{.name = "merged", .static_local_bytes = lay_out_locals(*kernel.getParent()).bytes};
  uint64_t end = sizeof(ArgumentHeader);
  for (const fusion::Recipe::Parameter &parameter : job.recipe.parameters) {
    ArgumentInfo &argument =
        info.arguments.emplace_back(job.kernels[parameter.part].info.arguments[parameter.argument]);
    argument.is_restrict = parameter.is_exclusive;
    // ArgumentInfo has no alignment, but a type's size is a multiple of it, so the size's largest power of two is
    // enough.
    argument.offset = alignTo(end, commonAlignment(argument_block_alignment, argument.size));
    end = argument.offset + argument.size;
  }
  info.argument_bytes = end;
  return info;
}

} // namespace

std::vector<uint32_t> take_part_numbers(std::vector<std::string> &files) {
  std::vector<uint32_t> parts;
  for (std::string &file : files) {
    const auto [number, name] = StringRef(file).split(part_separator);
    if (!number.getAsInteger(10, parts.emplace_back()))
      file = name.str();
  }
  return parts;
}

bool shares_loop(const fusion::Recipe &recipe, size_t part) {
  return recipe.parts[part].joins_sweep || (part + 1 < recipe.parts.size() && recipe.parts[part + 1].joins_sweep);
}

void forget_aliasing(Function &kernel) {
  for (llvm::Argument &argument : kernel.args())
    argument.removeAttr(Attribute::NoAlias);
  for (Function &function : *kernel.getParent())
    for (Instruction &instruction : instructions(function)) {
      instruction.setAAMetadata(AAMDNodes());
      instruction.setMetadata(LLVMContext::MD_invariant_load, nullptr);
      instruction.setMetadata(LLVMContext::MD_invariant_group, nullptr);
    }
}

bool link_part(Module &merged, std::unique_ptr<Module> module, Function &kernel, size_t part) {
  kernel.setName(part_name(part));
  kernel.setLinkage(GlobalValue::ExternalLinkage);
  kernel.setCallingConv(CallingConv::C);
  number_files(*module, part);
  return !Linker::linkModules(merged, std::move(module));
}

KernelInfo merge_parts(Module &merged, const MergeJob &job) {
  assert(all_of(seq(job.recipe.parts.size()), [&](size_t part) { return merged.getFunction(part_name(part)); }) &&
         "link_part must have added every part");
  Function *kernel = declare_kernel(merged, job.recipe);
  define_kernel(*kernel, job.recipe);
  return describe(*kernel, job);
}

} // namespace rvx::compiler
