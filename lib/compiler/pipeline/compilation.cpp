#include "pipeline/compilation.h"

#include "optimize/llvm_passes.h"
#include "pipeline/budgets.h"
#include "pipeline/registry.h"

#include <llvm/Analysis/LazyCallGraph.h>
#include <llvm/IR/Verifier.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

/// A row of passes.def in the form that LLVM's pass managers take.
struct NamedPass : PassInfoMixin<NamedPass> {
  NamedPass(Compilation &compilation, PassCall call, bool &changed)
      : compilation(compilation), call(std::move(call)), changed(changed) {}

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &) { return run({compilation, module}); }

  PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) {
    return run({compilation, *function.getParent(), &function, &analyses});
  }

  PreservedAnalyses run(const PassInput &input) {
    if (!compilation.run_one(call, input))
      return PreservedAnalyses::all();
    changed = true;
    return PreservedAnalyses::none();
  }

  Compilation &compilation;
  PassCall call;
  bool &changed;
};

/// Teaches LLVM's parser of pipelines our names.
void add_our_names(PassBuilder &builder, Compilation &compilation, bool &changed) {
  using Inner = ArrayRef<PassBuilder::PipelineElement>;
  builder.registerPipelineParsingCallback([&](StringRef name, ModulePassManager &passes, Inner) {
    const std::optional<PassCall> call = find_pass(name);
    if (call && call->entry->unit == Unit::Function)
      passes.addPass(createModuleToFunctionPassAdaptor(NamedPass(compilation, *call, changed)));
    else if (call)
      passes.addPass(NamedPass(compilation, *call, changed));
    return call.has_value();
  });
  builder.registerPipelineParsingCallback([&](StringRef name, FunctionPassManager &passes, Inner) {
    const std::optional<PassCall> call = find_pass(name);
    if (!call || call->entry->unit != Unit::Function)
      return false;
    passes.addPass(NamedPass(compilation, *call, changed));
    return true;
  });
}

/// The function that a pass of LLVM's has worked on, or one of them; null for a module pass.
const Function *function_of(const Any &unit) {
  if (const auto *function = any_cast<const Function *>(&unit))
    return *function;
  if (const auto *loop = any_cast<const Loop *>(&unit))
    return (*loop)->getHeader()->getParent();
  const auto *component = any_cast<const LazyCallGraph::SCC *>(&unit);
  return component ? &(*component)->begin()->getFunction() : nullptr;
}

} // namespace

void Compilation::choose_kernel(const KernelInfo &kernel, const Variant &launches) {
  info = kernel;
  variant = launches;
  entry = kernel.name;
  // Checked code has a branch at each access, which leaves vectors nothing to gain.
  Variant wanted = launches;
  if (wanted.check)
    wanted.vectorize = VectorizeMode::Off;
  if (Expected<Machine> found = Machine::get(target, wanted, info.optimize))
    machine = std::move(*found);
  else
    fail(found.takeError());
}

Function *Compilation::kernel(Module &module) {
  Function *function = module.getFunction(entry);
  if (function && !function->isDeclaration())
    return function;
  fail(createStringError("the program has no kernel named '" + entry + "'"));
  return nullptr;
}

// Each run has analyses of its own, so none outlives a function that its caller goes on to change or erase.
bool Compilation::run(Module &module, const Twine &pipeline) {
  LlvmPasses llvm(machine, *this);
  bool changed = false;
  add_our_names(llvm.builder, *this, changed);
  ModulePassManager passes;
  // Left to itself, the parser would take a pipeline that starts with a function pass for one of function passes alone.
  fail(llvm.builder.parsePassPipeline(passes, ("module(" + pipeline + ")").str()));
  if (!failed)
    passes.run(module, llvm.modules);
  return changed;
}

bool Compilation::run(Function &function, const Twine &pipeline) {
  LlvmPasses llvm(machine, *this);
  bool changed = false;
  add_our_names(llvm.builder, *this, changed);
  FunctionPassManager passes;
  fail(llvm.builder.parsePassPipeline(passes, pipeline.str()));
  if (!failed)
    passes.run(function, llvm.functions);
  return changed;
}

bool Compilation::run_one(const PassCall &call, PassInput input) {
  const PassEntry &pass = *call.entry;
  input.parameters = call.parameters;
  if (pass.unit == Unit::Kernel || pass.unit == Unit::Item)
    input.function = kernel(input.module);
  if (failed)
    return false;
  Expected<bool> changed = pass.run(input);
  if (!changed) {
    fail(changed.takeError());
    return true;
  }
  if (!failed)
    after_pass(pass.plain_name(), true, input.module, pass.unit == Unit::Function ? input.function : nullptr);
  return *changed;
}

void Compilation::instrument(PassInstrumentationCallbacks &callbacks) {
  callbacks.registerShouldRunOptionalPassCallback([this](StringRef pass, const Any &unit) {
    const StringRef loss = past_budget(pass, unit);
    simplified_if(!loss.empty(), loss);
    return !failed && loss.empty();
  });
  if (tracing.print_after.empty() && !tracing.verify)
    return;
  callbacks.registerAfterPassCallback([this, &callbacks](StringRef type, const Any &unit, const PreservedAnalyses &) {
    const StringRef name = callbacks.getPassNameForClassName(type);
    const Function *function = function_of(unit);
    if (!name.empty())
      after_pass(name, false, function ? *function->getParent() : *any_cast<const Module *>(unit), function);
  });
}

void Compilation::after_pass(StringRef name, bool is_ours, const Module &module, const Function *function) {
  if (is_contained(tracing.print_after, name) || (is_ours && is_contained(tracing.print_after, "all"))) {
    tracing.out << "; IR after " << name << (entry.empty() ? "" : " of ") << info.name << '\n';
    if (function)
      tracing.out << *function;
    else
      tracing.out << module;
  }
  // A stored program is made valid only when the last of its functions has been read.
  if (tracing.verify && module.isMaterialized())
    fail(verify_ir(module, function, "the IR is not valid after " + name));
}

void Compilation::fail(llvm::Error reason) {
  if (!reason)
    return;
  if (std::exchange(failed, true))
    consumeError(std::move(reason));
  else
    error = joinErrors(std::move(error), std::move(reason));
}

void Compilation::simplified_if(bool is_past_budget, StringRef how) {
  if (is_past_budget)
    simplifications.insert(how.str());
}

std::string Compilation::full_remark() const {
  constexpr const char *start = "; to save compile time, ";
  std::string full = remark;
  for (const std::string &how : simplifications)
    full += (StringRef(full).contains(start) ? " and " : start) + how;
  return full;
}

llvm::Error Compilation::take_error() {
  failed = false;
  return std::exchange(error, llvm::Error::success());
}

llvm::Error verify_ir(const Module &module, const Function *function, const Twine &complaint) {
  std::string problems;
  raw_string_ostream stream(problems);
  if (function ? verifyFunction(*function, &stream) : verifyModule(module, &stream))
    return createStringError("internal error: " + complaint + ":\n" + problems);
  return llvm::Error::success();
}

bool is_pass_name(StringRef name) {
  ModulePassManager unused;
  return name == "all" || find_pass(name) || !errorToBool(PassBuilder().parsePassPipeline(unused, name));
}

} // namespace rvx::compiler
