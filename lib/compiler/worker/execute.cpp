#include "worker/execute.h"

#include "frontend/frontend.h"
#include "fusion/merge.h"
#include "fusion/summary.h"
#include "pipeline/pipeline.h"

namespace rvx::compiler {
namespace {

Outcome<KernelArtifacts> compile_kernel(Session &session, const KernelJob &job, std::string *extracted) {
  const Outcome<ModulePointer> program = open_program(session, job.bitcode);
  if (!program)
    return tl::make_unexpected(program.error());
  llvm::Expected<llvm::Function *> kernel = extract_kernel(**program, job.info.name, session.target);
  if (!kernel)
    return session.fail(kernel.takeError());
  if (extracted)
    llvm::raw_string_ostream(*extracted) << **program;
  llvm::Expected<KernelArtifacts> artifacts =
      generate_kernel(**kernel, job.info, session.target, job.variant, job.with_assembly);
  if (!artifacts)
    return session.fail(artifacts.takeError());
  if (session.llvm_objected)
    return session.fail("");
  return std::move(*artifacts);
}

/// -cl-opt-disable must not make a kernel unusable. Some fit the stack, or lose their long doubles, only if optimised.
Outcome<KernelArtifacts> make_kernel(Session &session, const KernelJob &job, std::string *extracted) {
  Outcome<KernelArtifacts> code = compile_kernel(session, job, extracted);
  if (code || job.info.optimize)
    return code;
  KernelJob optimised = job;
  optimised.info.optimize = true;
  Session again(session.target, session.builtins);
  return compile_kernel(again, optimised, nullptr);
}

/// Kernels are compiled at their first launch, but one that can never run should fail its program's build.
Outcome<Program> try_unusual_kernels(Session &session, Program program) {
  // Whether private memory fits depends on the local size, so that is left to the launch.
  Target roomy = session.target;
  roomy.stack_bytes = UINT64_MAX;
  for (const KernelInfo &info : session.unusual_kernels) {
    // In a small group, code under a test of the local id would be dropped without being tried.
    Variant variant{.local_size = {256, 4, 4}, .zero_offset = false, .vectorize = VectorizeMode::Loop};
    if (info.required_local_size != Size3{})
      variant.local_size = info.required_local_size;
    Session trial(roomy, session.builtins);
    const Outcome<KernelArtifacts> code = make_kernel(trial, {program.bitcode, info, variant}, nullptr);
    if (!code && code.error().kind != Error::Kind::OverLimit) {
      session.log += code.error().log;
      return session.fail("the kernel '" + info.name + "' cannot be compiled for this device");
    }
  }
  return program;
}

struct Dispatcher {
  Session &session;
  std::string *extracted;

  template <typename Product>
  Reply reply(Outcome<Product> outcome) const {
    if (!outcome)
      return {std::move(outcome.error())};
    return {std::move(*outcome), session.files->dependencies(), !session.files->depends_on_clock()};
  }

  Reply operator()(const BuiltinsJob &job) const { return reply(make_device_builtins(session, job)); }
  Reply operator()(const KernelJob &job) const { return reply(make_kernel(session, job, extracted)); }
  Reply operator()(const SummaryJob &job) const { return reply(make_summary(session, job)); }
  Reply operator()(const MergeJob &job) const { return reply(make_merged_kernel(session, job)); }
  Reply operator()(const auto &job) const {
    return reply(make_program(session, job).and_then([&](Program program) {
      return try_unusual_kernels(session, std::move(program));
    }));
  }
};

} // namespace

Reply execute(const Request &request, std::string *extracted) {
  Session session(request.target, request.builtins);
  return std::visit(Dispatcher{session, extracted}, request.job);
}

} // namespace rvx::compiler
