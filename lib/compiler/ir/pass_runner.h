// How a stage runs passes by name, without depending on the table that lists them all.
#pragma once

#include <llvm/ADT/Twine.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Support/Error.h>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace rvx::compiler {

/// A pipeline is text as LLVM's `opt` takes it: names of passes.def and of LLVM's passes, with commas between them.
/// Once a pass has failed no other runs, so a caller may go on and ask for the error at the end.
class PassRunner {
public:
  /// Both tell whether one of our own passes may have changed the IR.
  virtual bool run(llvm::Module &module, const llvm::Twine &pipeline) = 0;
  /// Only for function passes.
  virtual bool run(llvm::Function &function, const llvm::Twine &pipeline) = 0;

  virtual bool has_failed() const = 0;
  virtual llvm::Error take_error() = 0;

  /// For a pass that runs a pipeline of LLVM's, so that those passes can be printed after too.
  virtual void instrument(llvm::PassInstrumentationCallbacks &callbacks) = 0;

protected:
  ~PassRunner() = default;
};

} // namespace rvx::compiler
