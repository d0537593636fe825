// Runs named passes under LLVM's pass manager, and holds what they know besides the IR.
#pragma once

#include "ir/machine.h"
#include "ir/pass_runner.h"

#include <llvm/ADT/StringExtras.h>

#include <set>

namespace rvx::compiler {

struct PassCall;
struct PassInput;

/// What happens after each pass, for those who work on the compiler.
struct Tracing {
  llvm::raw_ostream &out;
  std::vector<std::string> print_after; ///< names of our passes or LLVM's, or "all" for all of ours
  bool verify = false;
};

class Compilation final : public PassRunner {
public:
  Compilation(Target target, const Tracing &tracing) : target(std::move(target)), tracing(tracing) {}
  Compilation(const Compilation &) = delete;
  Compilation &operator=(const Compilation &) = delete;
  ~Compilation() { llvm::consumeError(std::move(error)); }

  /// Says which kernel is compiled, and for what launches. Passes that work on a whole program need no such call.
  void choose_kernel(const KernelInfo &kernel, const Variant &launches);

  /// The function that is being compiled. Null, and a failure, if the module lacks it.
  llvm::Function *kernel(llvm::Module &module);

  bool run(llvm::Module &module, const llvm::Twine &pipeline) override;
  bool run(llvm::Function &function, const llvm::Twine &pipeline) override;
  bool has_failed() const override { return failed; }
  llvm::Error take_error() override;
  void instrument(llvm::PassInstrumentationCallbacks &callbacks) override;

  /// Only the first failure is kept. Success is no failure.
  void fail(llvm::Error reason);

  /// Notes that a kernel past some budget gets simpler code.
  void simplified_if(bool is_past_budget, llvm::StringRef how);
  /// `remark` with those notes.
  std::string full_remark() const;

  /// Runs one pass of ours, then prints and verifies as asked. Tells whether the IR may have changed.
  bool run_one(const PassCall &call, PassInput input);

  const Target target;
  const Tracing &tracing;
  KernelInfo info;
  Variant variant;
  Machine machine;
  std::string entry;  ///< the name that the kernel has by now
  std::string remark; ///< what the vectoriser did and why
  unsigned lanes = 1;

private:
  void after_pass(llvm::StringRef name, bool is_ours, const llvm::Module &module, const llvm::Function *function);

  llvm::Error error = llvm::Error::success();
  bool failed = false;
  std::set<std::string> simplifications;
};

/// Whether a pass's parameters, which have semicolons between them, include `word`.
inline bool has(llvm::StringRef parameters, llvm::StringRef word) {
  return llvm::is_contained(llvm::split(parameters, ';'), word);
}

/// Verifies `function`, or the whole module if that is null. LLVM's own `verify` pass would end the process.
llvm::Error verify_ir(const llvm::Module &module, const llvm::Function *function, const llvm::Twine &complaint);

/// Whether Tracing::print_after may have this name.
bool is_pass_name(llvm::StringRef name);

} // namespace rvx::compiler
