// rvx-opt: runs passes of the compiler on one file and prints the IR, as LLVM's `opt` does for LLVM's.
#include "attributes.h"
#include "frontend/stages.h"
#include "ir/calls.h"
#include "pipeline/compilation.h"
#include "pipeline/registry.h"
#include "rvx/support/files.h"
#include "worker/settings.h"

#include <CLI/CLI.hpp>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Verifier.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/Format.h>
#include <llvm/Support/SourceMgr.h>
#include <regex>

namespace rvx::compiler {
namespace {

struct Arguments {
  std::string file, kernel, pipeline;
  std::vector<std::string> print_after;
  bool list = false, quiet = false, keep_lines = false, verify = true;
  Settings settings;
};

void list_passes() {
  constexpr unsigned name_width = 32;
  for (const PassEntry &pass : all_passes())
    llvm::outs() << llvm::left_justify(pass.name, name_width) << pass.summary << '\n';
}

Outcome<ModulePointer> compile(Session &session, const Arguments &arguments) {
  const Result<std::string> source = read_file(arguments.file);
  if (!source)
    return session.fail(source.error());
  const SourceJob job{.source = *source, .options = arguments.settings.options, .name = arguments.file};
  return make_program(session, job).and_then([&](const Program &program) {
    // The front end has turned names off, but those that our passes give make the output easier to follow.
    session.context.setDiscardValueNames(false);
    return read_module(session, program.bitcode);
  });
}

Outcome<ModulePointer> read_ir(Session &session, const std::string &file, bool verify) {
  llvm::raw_string_ostream log(session.log);
  llvm::SMDiagnostic problem;
  ModulePointer module = llvm::getLazyIRFileModule(file, problem, session.context);
  if (!module)
    problem.print(nullptr, log, false);
  else if (llvm::Error error = finish_loading(*module))
    return session.fail(std::move(error));
  if (!module || (verify && llvm::verifyModule(*module, &log)))
    return session.fail("cannot read IR from " + file);
  return module;
}

/// The function that is named; else the first kernel, the first work-group function, or the first that has a body.
Outcome<KernelInfo> describe_chosen(Session &session, const llvm::Module &module, const std::string &name) {
  const auto rank = [](const llvm::Function &each) {
    return each.isDeclaration() ? 3 : is_kernel(each) ? 0 : each.hasFnAttribute(grid_attribute) ? 1 : 2;
  };
  const auto first = llvm::min_element(module, [&](auto &a, auto &b) { return rank(a) < rank(b); });
  const llvm::Function *chosen = !name.empty() ? module.getFunction(name) : first == module.end() ? nullptr : &*first;
  if (!chosen || !is_kernel(*chosen))
    return KernelInfo{.name = chosen ? chosen->getName().str() : name, .argument_bytes = sizeof(ArgumentHeader)};
  llvm::Expected<KernelInfo> info = describe_interface(*chosen);
  if (!info)
    return session.fail(info.takeError());
  info->optimize = !chosen->hasFnAttribute(opt_disable_attribute);
  return std::move(*info);
}

/// LLVM's parser wants at least one pass. And plain `instcombine` would end the process if one iteration is not enough.
std::string for_llvm(const std::string &pipeline) {
  const std::regex plain_instcombine(R"((^|[,(])instcombine(?![\w<-]))");
  return pipeline.empty() ? "no-op-module" : std::regex_replace(pipeline, plain_instcombine, "$&<no-verify-fixpoint>");
}

Outcome<void> optimize(const Arguments &arguments) {
  const Settings &settings = arguments.settings;
  const Tracing tracing{llvm::outs(), arguments.print_after, arguments.verify};
  Compilation passes(settings.target, tracing);
  Session session(settings.target, {}, passes);
  const bool is_source = llvm::StringRef(arguments.file).ends_with_insensitive(".cl");
  const Outcome<ModulePointer> module =
      is_source ? compile(session, arguments) : read_ir(session, arguments.file, arguments.verify);
  if (!module)
    return tl::make_unexpected(module.error());
  return describe_chosen(session, **module, arguments.kernel)
      .and_then([&](const KernelInfo &info) {
        passes.choose_kernel(info, settings.variant);
        return session.run(**module, for_llvm(arguments.pipeline));
      })
      .map([&] {
        llvm::errs() << session.log;
        if (const std::string remark = passes.full_remark(); !remark.empty())
          llvm::outs() << "; remark: " << remark << '\n';
        if (is_source && !arguments.keep_lines)
          llvm::StripDebugInfo(**module);
        if (!arguments.quiet)
          llvm::outs() << **module;
      });
}

} // namespace
} // namespace rvx::compiler

int main(int count, char **words) {
  using namespace rvx::compiler;
  CLI::App app("Runs passes of pocl-rvx's compiler on one kernel, and prints the IR.", "rvx-opt");
  app.footer("Example:\n  rvx-opt saxpy.cl --local 64 --passes lower,make-item,vectorize");
  Arguments arguments;
  const CLI::Option *file =
      app.add_option("FILE", arguments.file, "OpenCL C in a .cl file; else LLVM IR or bitcode, or - for stdin");
  app.add_option("-p,--passes", arguments.pipeline, "Ours and LLVM's, in order, with commas between them");
  app.add_option("-k,--kernel", arguments.kernel, "The kernel or function to compile; the first by default");
  app.add_option("--print-after", arguments.print_after, "Also print after these passes, or after `all` of ours")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check([](const std::string &name) { return is_pass_name(name) ? "" : "no pass is named '" + name + "'"; });
  app.add_flag("-q,--quiet", arguments.quiet, "Do not print the final IR");
  app.add_flag("--lines", arguments.keep_lines, "Keep the line tables of OpenCL C in the final IR");
  app.add_flag("!--no-verify", arguments.verify, "Do not check the IR at the start and after each pass");
  app.add_flag("--list", arguments.list, "List our passes");
  app.callback([&] {
    if (file->empty() && !arguments.list)
      throw CLI::RequiredError("FILE");
  });
  if (const std::optional<int> status = arguments.settings.parse(app, count, words))
    return *status;
  if (arguments.list) {
    list_passes();
    return 0;
  }
  const Outcome<void> done = optimize(arguments);
  if (!done)
    llvm::errs() << done.error().log;
  return done ? 0 : 1;
}
