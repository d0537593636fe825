#include "lower/pocl/passes.h"

// Each of these includes PassBuilder.h, so they build several times faster as one file.
#include <AllocasToEntry.cc>
#include <HandleSamplerInitialization.cc>
#include <InlineKernels.cc>
#include <LLVMUtils.cc>
#include <linker.cpp>

// The passes say that they preserve these analyses, which belong to PoCL's barrier lowering and are never run.
llvm::AnalysisKey pocl::WorkitemHandlerChooser::Key;
llvm::AnalysisKey pocl::VariableUniformityAnalysis::Key;

namespace rvx::compiler::pocl_passes {
namespace {

template <typename Pass>
void run(llvm::Function &function) {
  llvm::FunctionAnalysisManager analyses;
  if (!function.isDeclaration())
    Pass().run(function, analyses);
}

} // namespace

void copy_functions(const llvm::Module &from, llvm::Module &to, llvm::ArrayRef<std::string> names) {
  std::vector<const char *> list;
  for (const std::string &name : names)
    list.push_back(name.c_str());
  list.push_back(nullptr);
  copyKernelFromBitcode(list.front(), &to, &from, list.data() + 1);
}

void inline_kernels(llvm::Function &kernel) {
  kernel.getParent()->setModuleFlag(llvm::Module::Warning, "KernelName",
                                    llvm::MDString::get(kernel.getContext(), kernel.getName()));
  run<pocl::InlineKernels>(kernel);
}

void handle_samplers(llvm::Function &function) { run<pocl::HandleSamplerInitialization>(function); }

void move_allocas_to_entry(llvm::Function &function) { run<pocl::AllocasToEntry>(function); }

} // namespace rvx::compiler::pocl_passes
