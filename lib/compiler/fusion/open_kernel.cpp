#include "fusion/open_kernel.h"

#include "pipeline/pipeline.h"

namespace rvx::compiler {

Outcome<OpenKernel> open_kernel(Session &session, const KernelSource &source) {
  Outcome<ModulePointer> program = open_program(session, source.bitcode);
  if (!program)
    return tl::make_unexpected(program.error());
  llvm::Expected<llvm::Function *> kernel = extract_kernel(**program, source.info.name, session.target);
  if (!kernel)
    return session.fail(kernel.takeError());
  llvm::Expected<Machine> machine = Machine::get(session.target, {});
  if (!machine)
    return session.fail(machine.takeError());
  return OpenKernel{std::move(*program), *kernel, std::move(*machine)};
}

} // namespace rvx::compiler
