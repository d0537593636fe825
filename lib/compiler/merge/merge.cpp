#include "merge/merge.h"

#include "frontend/stages.h"
#include "pipeline/locals.h"
#include "pipeline/pipeline.h"
#include "workgroup/item_function.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

/// Between a part's number and the name of its source file, so that the line table tells the parts apart.
constexpr char part_separator = '\x1f';

std::string part_name(size_t part) { return "rvx.part." + std::to_string(part); }

void number_files(Module &module, size_t part) {
  DebugInfoFinder finder;
  finder.processModule(module);
  const auto rename = [&](DIScope *scope) {
    if (isa<DILocalScope>(scope) && scope->getFile())
      scope->replaceOperandWith(
          0, DIFile::get(module.getContext(), std::to_string(part) + part_separator + scope->getFilename().str(), ""));
  };
  for_each(finder.scopes(), rename);
  for_each(finder.subprograms(), rename);
}

std::vector<uint32_t> take_numbers(std::vector<std::string> &files) {
  std::vector<uint32_t> parts;
  for (std::string &file : files) {
    const auto [number, name] = StringRef(file).split(part_separator);
    if (!number.getAsInteger(10, parts.emplace_back()))
      file = name.str();
  }
  return parts;
}

Outcome<void> add_part(Session &session, Module &merged, const KernelSource &source, size_t part) {
  Outcome<ModulePointer> program = open_program(session, source.bitcode);
  if (!program)
    return tl::make_unexpected(program.error());
  Expected<Function *> kernel = extract_kernel(**program, source.info.name, session.target);
  if (!kernel)
    return session.fail(kernel.takeError());
  (*kernel)->setName(part_name(part));
  (*kernel)->setLinkage(GlobalValue::ExternalLinkage);
  (*kernel)->setCallingConv(CallingConv::C);
  // What is known of the actual arguments takes the place of `restrict`.
  for (llvm::Argument &argument : (*kernel)->args())
    argument.removeAttr(Attribute::NoAlias);
  for (GlobalVariable &variable : (*program)->globals())
    if (!variable.isDeclaration())
      variable.setLinkage(GlobalValue::InternalLinkage);
  number_files(**program, part);
  if (Linker::linkModules(merged, std::move(*program)))
    return session.fail("");
  return {};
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
    const AttributeSet own = part.getAttributes().getParamAttrs(parameter.argument);
    attributes.push_back(own.hasAttribute(Attribute::ByVal) ? own : AttributeSet());
  }
  Function *kernel = Function::Create(FunctionType::get(Type::getVoidTy(module.getContext()), types, false),
                                      GlobalValue::ExternalLinkage, "rvx.merged", module);
  kernel->setAttributes(AttributeList::get(module.getContext(), {}, {}, attributes));
  for (auto [parameter, argument] : zip(recipe.parameters, kernel->args()))
    if (parameter.is_scratch)
      argument.addAttr(Attribute::get(module.getContext(), scratch_attribute));
  return kernel;
}

void define_kernel(Function &kernel, const fusion::Recipe &recipe) {
  Module &module = *kernel.getParent();
  IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", &kernel));
  builder.SetCurrentDebugLocation(add_subprogram(kernel));
  SmallVector<CallInst *> calls;
  for (const auto &[number, part] : enumerate(recipe.parts)) {
    if (part.after_barrier)
      builder.CreateCall(module.getOrInsertFunction("_Z7barrierj", builder.getVoidTy(), builder.getInt32Ty()),
                         builder.getInt32(0));
    const auto arguments =
        map_to_vector(part.parameters, [&](uint32_t index) -> Value * { return kernel.getArg(index); });
    Function *callee = module.getFunction(part_name(number));
    calls.push_back(builder.CreateCall(callee, arguments));
    calls.back()->setAttributes(callee->getAttributes().removeFnAttributes(module.getContext()));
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
    // A type's size is a multiple of its alignment.
    argument.offset = alignTo(end, commonAlignment(Align(128), argument.size));
    end = argument.offset + argument.size;
  }
  info.argument_bytes = end;
  return info;
}

} // namespace

Outcome<MergedKernel> make_merged_kernel(Session &session, const MergeJob &job) {
  Module module("merged", session.context);
  normalize(module);
  for (const auto &[part, source] : enumerate(job.kernels))
    if (Outcome<void> added = add_part(session, module, source, part); !added)
      return tl::make_unexpected(added.error());
  Function *kernel = declare_kernel(module, job.recipe);
  define_kernel(*kernel, job.recipe);

  MergedKernel merged{describe(*kernel, job)};
  Expected<KernelArtifacts> artifacts = generate_kernel(*kernel, merged.info, session.target, job.variant, false);
  if (!artifacts)
    return session.fail(artifacts.takeError());
  if (session.llvm_objected)
    return session.fail("");
  merged.code = std::move(artifacts->code);
  merged.part_of_file = take_numbers(merged.code.files);
  return merged;
}

} // namespace rvx::compiler
