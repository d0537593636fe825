// From source, SPIR-V, bitcode or other programs to program.bc. Runs in the compiler's own process.
#pragma once

#include "frontend/file_tracker.h"
#include "ir/pass_runner.h"

#include <llvm/IR/Module.h>

namespace rvx::compiler {

using ModulePointer = std::unique_ptr<llvm::Module>;

/// What the stages share while one request is served.
class Session {
public:
  Session(Target target, DeviceBuiltins builtins, PassRunner &passes);
  Session(const Session &) = delete;
  Session &operator=(const Session &) = delete;

  const Target target;
  const DeviceBuiltins builtins;
  PassRunner &passes;
  llvm::LLVMContext context;
  const llvm::IntrusiveRefCntPtr<FileTracker> files = new FileTracker;
  std::string log;             ///< warnings and errors, from Clang and from `context`
  bool has_llvm_error = false; ///< `context` has reported an error
  /// Kernels of the program being made that the back end may be unable to compile: see has_unusual_code.
  std::vector<KernelInfo> unusual_kernels;
  std::vector<SourceText> sources; ///< of the code that Clang has compiled

  /// Runs passes that work on a whole program. A failure of theirs is an error of this kind.
  Outcome<void> run(llvm::Module &module, const llvm::Twine &pipeline, Error::Kind kind = Error::Kind::Failed);

  /// An error with the log so far, and then `reason`.
  tl::unexpected<Error> fail(const std::string &reason, Error::Kind kind = Error::Kind::Failed) const;
  tl::unexpected<Error> fail(llvm::Error reason, Error::Kind kind = Error::Kind::Failed) const;
};

Outcome<Program> make_program(Session &session, const SourceJob &job);
Outcome<Program> make_program(Session &session, const SpirvJob &job);
Outcome<Program> make_program(Session &session, const BitcodeJob &job);
Outcome<Program> make_program(Session &session, const LinkJob &job);

Outcome<DeviceBuiltins> make_device_builtins(Session &session, const BuiltinsJob &job);

/// program.bc with the device's own built-ins, ready to be lowered. `bitcode` must outlive it.
Outcome<ModulePointer> open_program(Session &session, llvm::StringRef bitcode);

} // namespace rvx::compiler
