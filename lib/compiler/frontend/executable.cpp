// Checks a linked program and describes its kernels. Mistakes in the source are found here, so that they fail the build
// and not a later launch.
#include "attributes.h"
#include "frontend/constant_arguments.h"
#include "frontend/stages.h"
#include "frontend/unusual.h"
#include "ir/calls.h"
#include "lower/globals.h"
#include "lower/library.h"
#include "rvx/compiler/limits.h"
#include "workgroup/builtins.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

namespace rvx::compiler {
using namespace llvm;
namespace {

llvm::Error over_limit(const Twine &what, uint64_t amount, const char *unit, uint64_t limit) {
  return createStringError(std::make_error_code(std::errc::value_too_large),
                           what + " " + Twine(amount) + " " + unit + ", and the limit is " + Twine(limit));
}

bool is_defined_later(const GlobalValue &global) {
  const auto *function = dyn_cast<Function>(&global);
  const StringRef name = global.getName();
  return function && (function->getIntrinsicID() != Intrinsic::not_intrinsic || name == "printf" ||
                      name == "__translate_sampler_initializer" || is_group_builtin(name) || library_defines(name));
}

/// What only unused `static` and `inline` functions refer to need not exist.
llvm::Error refuse_undefined(Module &module) {
  std::vector<GlobalValue *> roots;
  for (GlobalValue &global : module.global_values())
    if (const auto *function = dyn_cast<Function>(&global);
        !global.isDeclaration() && (!function || function->hasExternalLinkage() || is_kernel(*function)))
      roots.push_back(&global);
  Expected<GlobalSet> needed = reachable_from(roots);
  if (!needed)
    return needed.takeError();
  llvm::Error errors = llvm::Error::success();
  for (const GlobalValue *global : *needed)
    if (global->isDeclaration() && !is_defined_later(*global))
      errors = joinErrors(std::move(errors), createStringError(place_of_use(*global) + "undefined " +
                                                               (isa<Function>(global) ? "function " : "variable ") +
                                                               quoted_name(*global)));
    else if (const auto *function = dyn_cast<Function>(global); function && is_misdeclared_primitive(*function))
      errors =
          joinErrors(std::move(errors), createStringError(place_of_use(*global) + "the built-in function " +
                                                          quoted_name(*global) + " is declared with the wrong type"));
  return errors;
}

llvm::Error refuse_doubles(const Module &module, const Target &target) {
  if (is_contained(language_extensions(target), "cl_khr_fp64"))
    return llvm::Error::success();
  const auto is_double = [](const Value *value) { return value->getType()->getScalarType()->isDoubleTy(); };
  for (const Function &function : module)
    for (const Instruction &instruction : instructions(function))
      if (is_double(&instruction) || any_of(instruction.operand_values(), is_double))
        return createStringError(quoted_name(function) + " uses double, which a device with the ISA " + target.isa +
                                 " does not have");
  return llvm::Error::success();
}

llvm::Error refuse_large_variables(const Module &module) {
  uint64_t bytes = 0;
  for (const GlobalVariable &variable : module.globals())
    if (variable.hasInitializer() && variable.getAddressSpace() != LocalSpace)
      bytes = SaturatingAdd(bytes, module.getDataLayout().getTypeAllocSize(variable.getValueType()).getFixedValue());
  if (bytes > limits::variable_bytes)
    return over_limit("the program's variables and constants take", bytes, "bytes", limits::variable_bytes);
  return llvm::Error::success();
}

/// Whether a call of this built-in can make a kernel's result depend on the local size.
bool sees_work_group(StringRef symbol) {
  const StringRef name = overloaded_name(symbol);
  if (name.starts_with("async_work_group") || name == "wait_group_events" || symbol == "__rvx_barrier")
    return true;
  // A group stays on one hart, and these tell the harts apart.
  if (is_contained({"get_core_id", "get_cluster_id", "__rvx_read_csr"}, symbol))
    return true;
  // With the scope of a group this is no instruction at all, which is right only while the group stays on one hart.
  if (name == "atomic_work_item_fence")
    return true;
  return !name.empty() && is_group_builtin(symbol) && !name.starts_with("get_global_") && name != "get_work_dim";
}

struct PrivateUse {
  uint64_t total = 0;   ///< along the deepest chain of calls
  uint64_t largest = 0; ///< one variable
};

class PrivateMemory {
public:
  PrivateUse of(const Function &function) {
    // A recursive call finds this empty entry, and so adds no bytes.
    if (const auto [known, is_new] = uses_.try_emplace(&function); !is_new)
      return known->second;
    PrivateUse use;
    uint64_t deepest_call = 0;
    for (const Instruction &instruction : instructions(function)) {
      if (const auto *slot = dyn_cast<AllocaInst>(&instruction)) {
        const uint64_t bytes =
            slot->getAllocationSize(function.getDataLayout()).value_or(TypeSize::getZero()).getKnownMinValue();
        use = {SaturatingAdd(use.total, bytes), std::max(use.largest, bytes)};
      } else if (const auto *call = dyn_cast<CallBase>(&instruction); call && call->getCalledFunction()) {
        const PrivateUse below = of(*call->getCalledFunction());
        deepest_call = std::max(deepest_call, below.total);
        use.largest = std::max(use.largest, below.largest);
      }
    }
    use.total = SaturatingAdd(use.total, deepest_call);
    return uses_[&function] = use;
  }

private:
  DenseMap<const Function *, PrivateUse> uses_;
};

Expected<KernelInfo> describe_kernel(Function &kernel, const Target &target, PrivateMemory &private_memory) {
  Expected<KernelInfo> info = describe_interface(kernel);
  if (!info)
    return info;
  Expected<GlobalSet> reached = reachable_from(&kernel);
  if (!reached)
    return reached.takeError();
  const PrivateUse private_use = private_memory.of(kernel);
  info->private_bytes = private_use.total;
  info->static_local_bytes =
      lay_out_locals(*kernel.getParent(), [&](GlobalVariable &variable) { return reached->contains(&variable); }).bytes;
  info->uses_work_group = info->static_local_bytes != 0 || any_of(info->arguments, [](const ArgumentInfo &argument) {
                            return argument.kind == ArgumentKind::LocalPointer;
                          });
  for (const GlobalValue *global : *reached)
    if (global->isDeclaration()) {
      info->uses_printf = info->uses_printf || global->getName() == "printf";
      info->uses_work_group = info->uses_work_group || sees_work_group(global->getName());
    } else if (const auto *function = dyn_cast<Function>(global)) {
      info->optimize = info->optimize && !function->hasFnAttribute(opt_disable_attribute);
    }
  find_constants_that_pay(kernel, *reached, *info);

  const std::string name = "the kernel " + quoted_name(kernel);
  if (info->arguments.size() > limits::argument_count)
    return over_limit(name + " has", info->arguments.size(), "arguments", limits::argument_count);
  if (target.local_memory_bytes != 0 && info->static_local_bytes > target.local_memory_bytes)
    return over_limit(name + " needs", info->static_local_bytes, "bytes of local memory", target.local_memory_bytes);
  if (target.stack_bytes != 0 && private_use.largest > target.stack_bytes)
    return over_limit(name + " has a variable of", private_use.largest, "bytes in private memory", target.stack_bytes);
  return info;
}

llvm::Error describe(Session &session, Module &module, Program &program) {
  const Target &target = session.target;
  if (llvm::Error error = open_library())
    return error;
  if (llvm::Error error = joinErrors(refuse_undefined(module), refuse_large_variables(module)))
    return error;
  if (llvm::Error error = refuse_doubles(module, target))
    return error;
  const VariableLayout globals = lay_out_globals(module);
  program.global_bytes = globals.bytes;
  const FunctionSet to_inline = functions_reaching(module, [&](GlobalValue &global) {
    auto *variable = dyn_cast<GlobalVariable>(&global);
    return variable ? globals.offsets.contains(variable)
                    : global.isDeclaration() && (is_group_builtin(global.getName()) ||
                                                 sees_work_group(global.getName()) || global.getName() == "printf");
  });
  if (llvm::Error error = refuse_recursion(module, to_inline))
    return error;

  const auto is_unusual = [](GlobalValue &global) {
    return isa<Function>(global) && has_unusual_code(cast<Function>(global));
  };
  const FunctionSet reach_unusual = functions_reaching(module, is_unusual);
  PrivateMemory private_memory;
  for (Function &kernel : make_filter_range(module, is_kernel)) {
    Expected<KernelInfo> info = describe_kernel(kernel, target, private_memory);
    if (!info)
      return info.takeError();
    if (reach_unusual.contains(&kernel) || is_unusual(kernel))
      session.unusual_kernels.push_back(*info);
    program.kernels.push_back(std::move(*info));
  }
  return llvm::Error::success();
}

} // namespace

Outcome<void> describe_executable(Session &session, Module &module, Program &program) {
  if (module.getNamedValue(globals_initializer))
    return session.fail(std::string("the name ") + globals_initializer + " is reserved");
  return link_device_builtins(session, module).and_then([&]() -> Outcome<void> {
    if (llvm::Error error = describe(session, module, program))
      return session.fail(std::move(error));
    return {};
  });
}

} // namespace rvx::compiler
