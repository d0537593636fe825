// The order of the stages, and of the passes in each. passes.def says what each pass does.
//
//   source, SPIR-V or bitcode -> import-* -> program.bc
//   program.bc -> lower -> make-item -> make-work-group -> parallel.bc -> prepare-codegen -> kernel.so
//
// For fusion, prepare-summary leads to what a kernel may access. The parts of a merged kernel each go through
// prepare-part and are inlined into one kernel, which then goes on from make-item.
#include "pipeline/pipeline.h"

#include "attributes.h"
#include "fusion/summary.h"
#include "ir/large_code.h"
#include "ir/volume.h"
#include "optimize/aliasing.h"
#include "rvx/compiler/probe.h"
#include "vectorize/fallback.h"
#include "workgroup/deferred_calls.h"
#include "workgroup/item_function.h"

using namespace llvm;

namespace rvx::compiler {
namespace {

/// A kernel that would be larger than this with all its calls inlined is left to LLVM's inliner.
constexpr uint64_t inlining_budget = 20'000;

/// Puts variables in registers and does nothing else, so that every access that the source has is still there.
constexpr const char *promote_variables = "sroa<modify-cfg>";

/// Why the work-item vectoriser does not run; empty if it does.
StringRef reason_for_no_lanes(const Compilation &compilation, bool has_yields) {
  if (!compilation.machine.optimizes)
    return "not optimised: built with -cl-opt-disable or for debugging";
  if (compilation.machine.vlen == 0)
    return compilation.target.vlen == 0 ? "the device has no vector unit" : "vector code is off";
  if (has_yields)
    return "not vectorised: its sub-groups may wait for each other by polling memory";
  return compilation.variant.vectorize == VectorizeMode::Loop ? "left to LLVM's loop vectoriser" : "";
}

void optimize_chunks(Compilation &passes, Module &module, bool has_scalar_loops) {
  passes.run(module, has_scalar_loops ? "optimize-work-group<loops>" : "optimize-work-group");
  if (passes.run(module, "narrow-masked-stores"))
    passes.run(module, "function(instcombine<no-verify-fixpoint>,early-cse<memssa>,dce)");
  // Unrolled rows each compute their addresses afresh, where one addition would do.
  passes.run(module, "function(slsr,early-cse,nary-reassociate,early-cse,dce),finish-chunk-function");
}

/// Fusion's summaries and its merged kernels both start from this, so that they see the same loops and branches.
void expose_structure(Compilation &passes, Module &module) {
  passes.run(module, "inline-all<" + Twine(max_analysed_instructions) + ">,unreachableblockelim," + promote_variables +
                         ",fold-instructions");
}

} // namespace

void import_opencl(Compilation &passes, Module &module) {
  passes.run(module, "simplify-clang-output,note-loop-statements,lower-opaque-types,normalize-module");
}

void import_c(Compilation &passes, Module &module) {
  passes.run(module, "note-loop-statements,mark-device-builtins,normalize-module");
}

void import_foreign(Compilation &passes, Module &module) {
  if (module.getTargetTriple().isRISCV())
    passes.run(module, "adopt-riscv-kernels");
  passes.run(module, "lower-opaque-types,normalize-module,expand-spirv-calls,reconcile-builtin-names");
}

void lower(Compilation &passes, Module &module) {
  passes.run(module, "lower-globals,drop-unreachable,refuse-variable-arrays,keep-iterations-apart,inline-kernels,"
                     "hide-definitions");
  // What OpenCL leaves open is decided here, once, so that no optimisation can change a result.
  passes.run(module, "function(handle-samplers,narrow-component-stores,define-division,define-conversions),"
                     "lower-printf,fix-rounding");
  passes.run(module,
             "link-library,choose-estimates,inline-group-calls,allocas-to-entry,drop-unreachable,internalize-others");
}

void make_item(Compilation &passes, Module &module) {
  const Variant &variant = passes.variant;
  passes.run(module, "make-item-function,internalize-others,retarget");
  if (passes.info.attributes == probe_attribute)
    passes.run(module, "inline-all,inline-deferred<any-format>,fill-uninitialized," + Twine(promote_variables) +
                           ",log-accesses,retarget");

  if (variant.check)
    passes.run(module, "inline-all,inline-deferred<any-format>");
  else if (!variant.debug)
    passes.run(module, "inline-all<" + Twine(inlining_budget) + ">");
  // Without this, each variable of unoptimised code would take stack space for every work-item of the group.
  if (!variant.debug && (variant.check || !passes.info.optimize))
    passes.run(module, promote_variables);
  if (variant.check)
    passes.run(module, "add-bounds-checks,add-race-checks,retarget");

  if (!passes.machine.optimizes)
    return;
  // In a group of several rows, assume-arguments looks for the counters of filters' loops.
  if (variant.local_size[1] > 1 &&
      std::ranges::count(variant.facts, ArgumentFact::Kind::Value, &ArgumentFact::kind) != 0)
    passes.run(module, promote_variables);
  passes.run(module, "assume-arguments,mark-invariant-loads");
  // The second bind-images is for the sizes and pitches that the inlined code reads.
  if (has_deferred_functions(module))
    passes.run(module, Twine(promote_variables) + ",early-cse<memssa>,bind-images,inline-deferred,bind-images");
  passes.run(module, "remember-lines,optimize-item");
  if (passes.run(module, "drop-unread-stores"))
    passes.run(module, "optimize-item");
  if (passes.run(module, "forward-recurrences"))
    passes.run(module, "dce");
  // LLVM has simplified the halves while it could still see them. What is left to tidy is repeated conversions.
  if (passes.run(module, "lower-halves"))
    passes.run(module, "function(early-cse,instcombine<no-verify-fixpoint>,loop-mssa(licm),adce)");
  passes.run(module, "restore-lines,mark-invariant-loads");
}

void make_work_group(Compilation &passes, Module &module) {
  const bool has_yields = passes.run(module, "add-yields");
  passes.run(module, "forget-aliasing-across-barriers");
  if (passes.has_failed())
    return;
  const bool may_hoist_constants = reads_constants_first(*passes.kernel(module));

  passes.remark = reason_for_no_lanes(passes, has_yields);
  if (passes.remark.empty())
    passes.run(module, "vectorize");
  Function &kernel = *passes.kernel(module);
  passes.lanes = volume(ItemFunction::of(kernel, passes.variant).chunk);
  const Attribute no_lanes = kernel.getFnAttribute(lanes::no_lanes_attribute);
  const bool left_to_llvm =
      passes.machine.optimizes && passes.machine.vlen != 0 && passes.lanes == 1 && !no_lanes.isValid();

  passes.run(module, left_to_llvm ? "lower-sub-groups,lower-barriers<parallel>" : "lower-sub-groups,lower-barriers");
  // Constant propagation and the vectoriser may have put `local` variables into other functions.
  passes.run(module, "inline-required,inline-estimates");
  if (passes.machine.optimizes)
    passes.run(module, "scope-accesses");
  passes.run(module, "place-locals,release-device-builtins,verify-module");

  if (passes.machine.optimizes) {
    passes.run(module, may_hoist_constants ? "remember-lines,hoist-constant-loads" : "remember-lines");
    if (const Attribute lanes = kernel.getFnAttribute(lanes_attribute); lanes.isValid())
      optimize_chunks(passes, module, lanes.getValueAsString() == wants_loop_vectorizer);
    else if (no_lanes.isValid() && no_lanes.getValueAsString() == wants_loop_vectorizer)
      passes.run(module, "optimize-work-group<loops>");
    else
      passes.run(module, left_to_llvm ? "optimize-work-group<loops;blocks>" : "optimize-work-group");
    passes.run(module, "function(drop-last-local-stores,dce,sink-hoisted-loads),restore-lines");
  }
  passes.simplified_if(any_of(module, has_long_block), "instructions are not scheduled");
  passes.run(module, "check-private-memory,add-stack-probes,lower-device-calls");
}

// `vectorize` prepares several copies of the item function with different parameters, and emits the cheapest:
//
//   prepare-control-flow -> prepare-loops -> [scalarize-loop] -> [unroll-walks] -> [merge-rows, share-row-loads]
//     -> prepare-values -> [transpose-locals] -> unmask-full-chunks -> the chunk function
//
// Between these steps it asks whether a loop may wait, what the scalar code costs, and whether the rows could be
// merged.

void prepare_control_flow(Compilation &passes, Function &function, StringRef parameters) {
  if (has(parameters, "delay-stores"))
    passes.run(function, "delay-stores");
  if (has(parameters, "combine-scalars"))
    passes.run(function, "combine-scalars");
  passes.run(function, "simplify-control-flow");
  if (passes.run(function, "count-searches"))
    passes.run(function, "loop(loop-unroll-full),instcombine<no-verify-fixpoint>,simplify-control-flow");
}

void prepare_loops(Compilation &passes, Function &function) {
  passes.run(function, "outline-retry-loops,narrow-exit-tests,load-ahead,simplify-control-flow,number-loops");
}

void prepare_values(Compilation &passes, Function &function, StringRef parameters) {
  passes.run(function, "skew-rows,unmerge-accesses,fold-equal-phis,split-vectors<" + parameters +
                           ">,expand-memory-intrinsics,lay-out-private-memory,simplify-control-flow,expose-indices");
}

void combine_scalars(Compilation &passes, Function &function) {
  passes.run(function, "slp-vectorizer,instcombine<no-verify-fixpoint>");
}

void simplify_control_flow(Compilation &passes, Function &function) {
  passes.run(function, "drop-hints,lower-switch,fold-branches,fix-irreducible,loop-simplify,lcssa,drop-dead-code");
}

void finish_chunk_function(Compilation &passes, Function &function) {
  passes.run(function, "define-vector-operands,restore-mask-reductions,mask-increments,keep-comparisons-in-place,"
                       "sink-tile-addresses,hide-loop-bases");
}

void prepare_codegen(Compilation &passes, Module &module) {
  if (!passes.machine.llvm->getTargetFeatureString().contains("+zve64x"))
    passes.run(module, "narrow-tail-masks");
  passes.run(module, "expand-checked-products");
}

void prepare_helpers(Compilation &passes, Module &module) {
  passes.run(module, passes.machine.vlen != 0 ? "retarget,optimize-work-group<loops;blocks>,prepare-codegen"
                                              : "retarget,optimize-work-group,prepare-codegen");
}

void prepare_summary(Compilation &passes, Module &module) {
  passes.run(module, "lower,mark-library-variables");
  expose_structure(passes, module);
}

void prepare_part(Compilation &passes, Module &module, StringRef parameters) {
  passes.run(module, "lower");
  expose_structure(passes, module);
  if (has(parameters, "sweep"))
    passes.run(module, "split-sweep");
  else if (has(parameters, "once"))
    passes.run(module, "straighten-loops");
  passes.run(module, "forget-aliasing,freeze-conversions,confine-relaxed-math");
  if (has(parameters, "after-another"))
    passes.run(module, "wrap-loaded-values");
  if (has(parameters, "before-another"))
    passes.run(module, "wrap-stored-values");
}

} // namespace rvx::compiler
