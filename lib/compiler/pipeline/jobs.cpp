#include "pipeline/jobs.h"

#include "codegen/codegen.h"
#include "codegen/disassemble.h"
#include "codegen/stack.h"
#include "frontend/stages.h"
#include "fusion/merge.h"
#include "fusion/summary.h"
#include "ir/volume.h"
#include "pipeline/compilation.h"
#include "pipeline/emulator.h"

#include <ctime>

namespace rvx::compiler {
namespace {

/// All that one job needs. A job that is tried again gets a new one.
struct Workspace {
  Workspace(const Target &target, const DeviceBuiltins &builtins, const Tracing &tracing)
      : passes(target, tracing), session(target, builtins, passes) {}

  /// Opens the kernel's program, and runs `pipeline` on it.
  Outcome<ModulePointer> open(llvm::StringRef bitcode, const KernelInfo &info, const Variant &variant,
                              const llvm::Twine &pipeline) {
    passes.choose_kernel(info, variant);
    return open_program(session, bitcode).and_then([&](ModulePointer module) {
      return session.run(*module, pipeline).map([&] { return std::move(module); });
    });
  }

  Compilation passes;
  Session session;
};

/// From a lowered kernel to kernel.so.
Outcome<KernelArtifacts> generate(Workspace &work, llvm::Module &module, bool with_assembly) {
  auto &[passes, session] = work;
  const Size3 &local_size = passes.variant.local_size;
  if (llvm::any_of(local_size, [](uint64_t size) { return size == 0 || size > UINT16_MAX; }) ||
      volume(local_size) > UINT16_MAX)
    return session.fail("a work-group has from 1 to " + std::to_string(UINT16_MAX) + " work-items",
                        Error::Kind::OverLimit);
  passes.run(module, "make-item,make-work-group");
  KernelArtifacts artifacts{{.entry = passes.entry, .lanes = passes.lanes, .remark = passes.full_remark()}};
  if (!passes.has_failed())
    artifacts.parallel_bitcode = write_module(module);
  passes.run(module, "prepare-codegen");
  if (!passes.has_failed()) {
    const Outcome<uint64_t> emulator_stack_bytes = add_emulator(session, module);
    if (!emulator_stack_bytes)
      return tl::make_unexpected(emulator_stack_bytes.error());
    passes.fail(compile_and_link(module, passes.machine, passes, with_assembly, artifacts));
    artifacts.code.stack_bytes += *emulator_stack_bytes;
  }
  passes.fail(check_stack(artifacts.code.stack_bytes, session.target, passes.variant));
  if (passes.has_failed())
    return session.fail(passes.take_error());
  if (session.has_llvm_error)
    return session.fail("");
  return artifacts;
}

Outcome<KernelArtifacts> compile_kernel(Workspace &work, const KernelJob &job) {
  return work.open(job.bitcode, job.info, job.variant, "lower").and_then([&](ModulePointer module) {
    return generate(work, *module, job.with_assembly);
  });
}

/// -cl-opt-disable must not make a kernel unusable. Some fit the stack, or lose their long doubles, only if optimised.
Outcome<KernelArtifacts> make_kernel(Workspace &work, const KernelJob &job) {
  Outcome<KernelArtifacts> code = compile_kernel(work, job);
  if (code || job.info.optimize)
    return code;
  KernelJob optimised = job;
  optimised.info.optimize = true;
  Workspace again(work.session.target, work.session.builtins, work.passes.tracing);
  return compile_kernel(again, optimised);
}

Outcome<fusion::Summary> make_summary(Workspace &work, const SummaryJob &job) {
  const KernelInfo &info = job.kernel.info;
  if (info.uses_printf)
    return fusion::Summary{.obstacle = "it calls printf, whose order would change"};
  if (!info.optimize)
    return fusion::Summary{.obstacle = "it was built with -cl-opt-disable"};
  const Outcome<ModulePointer> module = work.open(job.kernel.bitcode, info, {}, "prepare-summary");
  if (!module)
    return tl::make_unexpected(module.error());
  llvm::Expected<fusion::Summary> summary = summarize(*work.passes.kernel(**module), info, work.session.target);
  if (!summary)
    return work.session.fail(summary.takeError());
  return std::move(*summary);
}

Outcome<MergedKernel> make_merged_kernel(Workspace &work, const MergeJob &job) {
  llvm::Module merged("merged", work.session.context);
  normalize(merged);
  for (const auto &[part, source] : llvm::enumerate(job.kernels)) {
    const std::string parameters = std::string(shares_loop(job.recipe, part) ? "sweep;" : "") +
                                   (job.recipe.parts[part].goes_round_once ? "once;" : "") +
                                   (part > 0 ? "after-another;" : "") +
                                   (part + 1 < job.kernels.size() ? "before-another" : "");
    Outcome<ModulePointer> module = work.open(source.bitcode, source.info, {}, "prepare-part<" + parameters + ">");
    if (!module)
      return tl::make_unexpected(module.error());
    llvm::Function &kernel = *work.passes.kernel(**module);
    if (!link_part(merged, std::move(*module), kernel, part))
      return work.session.fail("");
  }
  const KernelInfo info = merge_parts(merged, job);
  work.passes.choose_kernel(info, job.variant);
  work.passes.entry = merged_kernel_symbol;
  return generate(work, merged, false).map([&](KernelArtifacts artifacts) {
    MergedKernel result{info};
    result.code = std::move(artifacts.code);
    result.part_of_file = take_part_numbers(result.code.files);
    return result;
  });
}

Outcome<Disassembly> make_disassembly(Workspace &work, const DisassemblyJob &job) {
  llvm::Expected<Disassembly> instructions = disassemble_elf(job.elf);
  if (!instructions)
    return work.session.fail(instructions.takeError(), Error::Kind::InvalidBinary);
  return std::move(*instructions);
}

/// Kernels are compiled at their first launch, but one that can never run should fail its program's build.
Outcome<Program> try_unusual_kernels(Workspace &work, Program program) {
  Session &session = work.session;
  // Whether private memory fits depends on the local size, so that is left to the launch.
  Target roomy = session.target;
  roomy.stack_bytes = UINT64_MAX;
  for (const KernelInfo &info : session.unusual_kernels) {
    // In a small group, code under a test of the local id would be dropped without being tried.
    Variant variant{.local_size = {256, 4, 4}, .zero_offset = false, .vectorize = VectorizeMode::Loop};
    if (info.required_local_size != Size3{})
      variant.local_size = info.required_local_size;
    Workspace trial(roomy, session.builtins, work.passes.tracing);
    const Outcome<KernelArtifacts> code = make_kernel(trial, {program.bitcode, info, variant});
    if (!code && code.error().kind != Error::Kind::OverLimit) {
      session.log += code.error().log;
      return session.fail("the kernel '" + info.name + "' cannot be compiled for this device");
    }
  }
  return program;
}

struct Dispatcher {
  Workspace &work;
  Session &session = work.session;

  template <typename Product>
  Reply reply(Outcome<Product> outcome) const {
    if (!outcome)
      return {std::move(outcome.error())};
    return {std::move(*outcome), session.files->dependencies(), !session.files->depends_on_clock()};
  }

  Reply operator()(const BuiltinsJob &job) const { return reply(make_device_builtins(session, job)); }
  Reply operator()(const KernelJob &job) const { return reply(make_kernel(work, job)); }
  Reply operator()(const SummaryJob &job) const { return reply(make_summary(work, job)); }
  Reply operator()(const MergeJob &job) const { return reply(make_merged_kernel(work, job)); }
  Reply operator()(const DisassemblyJob &job) const { return reply(make_disassembly(work, job)); }
  Reply operator()(const auto &job) const {
    return reply(make_program(session, job).and_then([&](Program program) {
      return try_unusual_kernels(work, std::move(program));
    }));
  }
};

} // namespace

Reply execute(const Request &request) {
  std::string printed;
  llvm::raw_string_ostream out(printed);
  const Tracing tracing{out, request.conditions.print_after, request.conditions.verify_ir};
  for (const std::string &name : tracing.print_after)
    if (!is_pass_name(name))
      out << "pocl-rvx: RVX_PRINT_AFTER: no pass is named '" << name << "'; `rvx-opt --list` shows ours\n";
  Workspace work(request.target, request.builtins, tracing);
  const std::clock_t start = std::clock();
  Reply reply = std::visit(Dispatcher{work}, request.job);
  if (KernelCode *code = kernel_code_of(reply))
    code->compile_seconds = double(std::clock() - start) / CLOCKS_PER_SEC;
  reply.printed = std::move(printed);
  return reply;
}

} // namespace rvx::compiler
