#include "frontend/stages.h"
#include "wire/digest.h"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/TargetParser/Triple.h>

namespace rvx::compiler {
namespace {

/// Without a handler, LLVM ends the process at the first error.
void log_diagnostic(const llvm::DiagnosticInfo *diagnostic, void *data) {
  Session &session = *static_cast<Session *>(data);
  if (diagnostic->getSeverity() == llvm::DS_Remark)
    return;
  session.has_llvm_error = session.has_llvm_error || diagnostic->getSeverity() == llvm::DS_Error;
  llvm::raw_string_ostream log(session.log);
  llvm::DiagnosticPrinterRawOStream printer(log);
  log << llvm::LLVMContext::getDiagnosticMessagePrefix(diagnostic->getSeverity()) << ": ";
  diagnostic->print(printer);
  log << '\n';
}

/// `bitcode` is the module's, where the caller has it already.
Outcome<Program> finish(Session &session, llvm::Module &module, ProgramKind kind, std::string bitcode = {}) {
  if (Outcome<void> adapted = session.run(module, "adapt-calls"); !adapted)
    return tl::make_unexpected(adapted.error());
  Program program{.kind = kind, .bitcode = bitcode.empty() ? write_module(module) : std::move(bitcode)};
  program.key = digest(program.bitcode);
  if (kind == ProgramKind::Executable)
    if (Outcome<void> described = describe_executable(session, module, program); !described)
      return tl::make_unexpected(described.error());
  program.log = session.log;
  program.sources = std::move(session.sources);
  return program;
}

/// The source file name that marks a module as one that we made. Such bitcode is kept byte for byte when it is loaded,
/// so that it has the same digest, and finds the cached kernels of the program that it was saved from.
constexpr const char *own_module_mark = "pocl-rvx program";

Outcome<Program> finish_new(Session &session, ModulePointer module, ProgramKind kind) {
  module->setSourceFileName(own_module_mark);
  return finish(session, *module, kind);
}

} // namespace

Session::Session(Target target, DeviceBuiltins builtins, PassRunner &passes)
    : target(std::move(target)), builtins(std::move(builtins)), passes(passes) {
  context.setDiagnosticHandlerCallBack(log_diagnostic, this);
}

Outcome<void> Session::run(llvm::Module &module, const llvm::Twine &pipeline, Error::Kind kind) {
  passes.run(module, pipeline);
  if (llvm::Error error = passes.take_error())
    return fail(std::move(error), kind);
  return {};
}

tl::unexpected<Error> Session::fail(const std::string &reason, Error::Kind kind) const {
  return tl::make_unexpected(Error{kind, log + (reason.empty() ? "" : refusal(kind, reason).value().log)});
}

tl::unexpected<Error> Session::fail(llvm::Error reason, Error::Kind kind) const {
  std::string text;
  llvm::handleAllErrors(std::move(reason), [&](const llvm::ErrorInfoBase &cause) {
    text += (text.empty() ? "" : "\nerror: ") + cause.message();
    if (cause.convertToErrorCode() == std::errc::value_too_large)
      kind = Error::Kind::OverLimit;
  });
  return fail(text, kind);
}

Outcome<Program> make_program(Session &session, const SourceJob &job) {
  return parse_options(job.options, OptionStage::Compile)
      .and_then([&](Options options) {
        options.uniform_groups = options.uniform_groups || options.standard < "CL2.0";
        return compile_opencl(session, {job.name, job.source, job.headers}, options);
      })
      .and_then([&](ModulePointer module) { return finish_new(session, std::move(module), job.kind); });
}

Outcome<Program> make_program(Session &session, const SpirvJob &job) {
  return parse_options(job.options, OptionStage::Compile).and_then([&](const Options &options) {
    return translate_spirv(session, job).and_then([&](ModulePointer module) {
      return session.run(*module, "import-foreign").and_then([&] {
        record_options(*module, options);
        return finish_new(session, std::move(module), job.kind);
      });
    });
  });
}

Outcome<Program> make_program(Session &session, const BitcodeJob &job) {
  return read_module(session, job.bitcode).and_then([&](ModulePointer module) -> Outcome<Program> {
    if (module->getSourceFileName() == own_module_mark) {
      Outcome<Program> stored = finish(session, *module, job.kind, job.bitcode);
      // A stored binary must open even if one of its kernels cannot run on this device.
      session.unusual_kernels.clear();
      return stored;
    }
    const llvm::Triple triple(module->getTargetTriple());
    if (triple.getArch() != llvm::Triple::spir64 && !triple.isRISCV64())
      return session.fail("the bitcode is for '" + triple.str() + "', and not for spir64 or riscv64",
                          Error::Kind::InvalidBinary);
    return session.run(*module, "import-foreign", Error::Kind::InvalidBinary).and_then([&] {
      return finish_new(session, std::move(module), job.kind);
    });
  });
}

Outcome<Program> make_program(Session &session, const LinkJob &job) {
  const Outcome<Options> options = parse_options(job.options, OptionStage::Link);
  if (!options)
    return tl::make_unexpected(options.error());
  auto linked = std::make_unique<llvm::Module>("program", session.context);
  normalize(*linked);
  // One unit that needs uniform work-groups makes the whole program need them, as the specification says.
  bool uniform_groups = options->uniform_groups;
  for (const std::string &input : job.inputs) {
    const Outcome<void> added = read_module(session, input).and_then([&](ModulePointer module) {
      uniform_groups = uniform_groups || any_of(*module, needs_uniform_groups);
      return link_modules(session, *linked, std::move(module));
    });
    if (!added)
      return tl::make_unexpected(added.error());
  }
  record_options(*linked, {.uniform_groups = uniform_groups});
  return finish_new(session, std::move(linked),
                    options->create_library ? ProgramKind::Library : ProgramKind::Executable);
}

} // namespace rvx::compiler
