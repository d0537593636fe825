#include "pipeline/registry.h"

#include "check/accesses.h"
#include "check/bounds.h"
#include "check/probe.h"
#include "check/races.h"
#include "codegen/device_calls.h"
#include "codegen/legalize.h"
#include "codegen/stack.h"
#include "frontend/c_builtins.h"
#include "frontend/stages.h"
#include "fusion/arithmetic.h"
#include "fusion/merge.h"
#include "fusion/straighten.h"
#include "fusion/summary.h"
#include "fusion/sweep.h"
#include "ir/calls.h"
#include "ir/device_builtins.h"
#include "ir/estimates.h"
#include "ir/waiting.h"
#include "lower/component_stores.h"
#include "lower/conversions.h"
#include "lower/division.h"
#include "lower/globals.h"
#include "lower/halves.h"
#include "lower/isolate.h"
#include "lower/opaque_types.h"
#include "lower/pocl/passes.h"
#include "lower/printf.h"
#include "lower/rounding.h"
#include "optimize/aliasing.h"
#include "optimize/lines.h"
#include "optimize/loop_guards.h"
#include "optimize/memory_traffic.h"
#include "optimize/optimizer.h"
#include "optimize/program_order.h"
#include "optimize/recurrences.h"
#include "optimize/scopes.h"
#include "optimize/specialize.h"
#include "pipeline/pipeline.h"
#include "vectorize/emit/finish.h"
#include "vectorize/given_chunk.h"
#include "vectorize/prepare/count_searches.h"
#include "vectorize/prepare/load_ahead.h"
#include "vectorize/prepare/prepare.h"
#include "vectorize/prepare/share_row_loads.h"
#include "vectorize/prepare/unroll_walks.h"
#include "vectorize/print_analyses.h"
#include "vectorize/vectorize.h"
#include "workgroup/convergence.h"
#include "workgroup/deferred_calls.h"
#include "workgroup/inlining.h"
#include "workgroup/locals.h"
#include "workgroup/progress.h"
#include "workgroup/scheduling.h"
#include "workgroup/uniformity.h"

namespace rvx::compiler {
namespace {

llvm::Error inline_up_to(llvm::Function &kernel, llvm::StringRef limit) {
  uint64_t instructions = max_inlined_instructions;
  if (!limit.empty() && limit.getAsInteger(10, instructions))
    return llvm::createStringError("inline-all takes a number of instructions, and not '" + limit + "'");
  inline_all(kernel, instructions);
  return llvm::Error::success();
}

/// Puts what the vectoriser has made in the place of the item function.
llvm::Error replace_item(Compilation &compilation, ItemFunction &item, llvm::Expected<Vectorized> result) {
  if (!result)
    return result.takeError();
  compilation.remark = result->remark;
  if (result->function) {
    result->function->takeName(item.function);
    result->function->setLinkage(item.function->getLinkage());
    item.function->eraseFromParent();
    item.function = result->function;
    item.chunk = result->chunk;
  }
  return llvm::Error::success();
}

/// Gives the several things that a row's expression may return one meaning.
template <typename Expression>
llvm::Expected<bool> evaluate(Compilation &compilation, Expression expression) {
  using Result = decltype(expression());
  if constexpr (std::is_same_v<Result, bool> || std::is_same_v<Result, llvm::Expected<bool>>) {
    return expression();
  } else if constexpr (std::is_same_v<Result, llvm::Error>) {
    if (llvm::Error error = expression())
      return error;
  } else if constexpr (std::is_same_v<Result, llvm::Expected<ItemFunction>>) {
    Result item = expression();
    if (!item)
      return item.takeError();
    item->record();
    compilation.entry = item->function->getName();
  } else {
    static_assert(std::is_void_v<Result>);
    expression();
  }
  return true;
}

/// An ItemFunction whose changes go back into the IR.
struct RecordedItem : ItemFunction {
  ~RecordedItem() { record(); }
};

#define NAMES_OF_Module [[maybe_unused]] llvm::Module &module = input.module;
#define NAMES_OF_Kernel NAMES_OF_Module [[maybe_unused]] llvm::Function &function = *input.function;
#define NAMES_OF_Item NAMES_OF_Kernel RecordedItem item{ItemFunction::of(function, variant)};
#define NAMES_OF_Function NAMES_OF_Kernel [[maybe_unused]] llvm::FunctionAnalysisManager &analyses = *input.analyses;

const PassEntry passes[] = {
#define PASS(unit, name, summary, ...)                                                                                 \
  {Unit::unit, name, summary, [](const PassInput &input) {                                                             \
     Compilation &compilation = input.compilation;                                                                     \
     [[maybe_unused]] const Target &target = compilation.target;                                                       \
     [[maybe_unused]] const KernelInfo &info = compilation.info;                                                       \
     [[maybe_unused]] const Variant &variant = compilation.variant;                                                    \
     [[maybe_unused]] const Machine &machine = compilation.machine;                                                    \
     [[maybe_unused]] const llvm::StringRef parameters = input.parameters;                                             \
     [[maybe_unused]] llvm::raw_ostream &out = compilation.tracing.out;                                                \
     NAMES_OF_##unit return evaluate(compilation, [&] { return __VA_ARGS__; });                                        \
   }},
#include "passes.def"
};

} // namespace

llvm::ArrayRef<PassEntry> all_passes() { return passes; }

std::optional<PassCall> find_pass(llvm::StringRef text) {
  for (const PassEntry &entry : passes) {
    llvm::StringRef rest = text;
    if (!rest.consume_front(entry.plain_name()))
      continue;
    const bool takes_parameters = entry.name != entry.plain_name();
    if (rest.empty() || (takes_parameters && rest.consume_front("<") && rest.consume_back(">")))
      return PassCall{&entry, rest.str()};
  }
  return std::nullopt;
}

} // namespace rvx::compiler
