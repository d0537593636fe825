// What a kernel cannot have: the host's functions and variables, exceptions, and long double.
#include "embed/stages.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>

#include <set>

namespace rvx::offload {
using namespace llvm;
namespace {

std::string quoted(const GlobalValue &global) { return "'" + demangle(global.getName()) + "'"; }

/// Why a kernel cannot use this function or variable; empty if it can.
std::string objection_to(const GlobalValue &global) {
  if (const auto *variable = dyn_cast<GlobalVariable>(&global))
    return variable->isConstant() && variable->hasInitializer()
               ? ""
               : "a kernel uses the host's variable " + quoted(global) + "; capture its value, or make it constexpr";
  const auto *function = dyn_cast<Function>(&global);
  if (!function || !function->isDeclaration() || is_builtin(*function))
    return {};
  if (any_of(function->getFunctionType()->subtypes(), [](const Type *type) { return type->isFP128Ty(); }))
    return {}; // its call is refused for the type, and one message is enough
  if (function->getName() == "__cxa_throw" || function->getName() == "__cxa_allocate_exception")
    return "a kernel cannot throw an exception";
  return "a kernel calls " + quoted(global) + ", which only the host has: this translation unit does not define it";
}

bool uses_long_double(const Instruction &instruction) {
  const auto is_long = [](const Value *value) { return value->getType()->isFP128Ty(); };
  return is_long(&instruction) || any_of(instruction.operand_values(), is_long);
}

std::string place(const DILocation &location) {
  return file_of(location).string() + ":" + std::to_string(location.getLine()) + ":" +
         std::to_string(location.getColumn()) + ": ";
}

/// Walks from the entry, and remembers through which instruction each function or constant was first reached.
class Search {
public:
  explicit Search(const GlobalValue &entry) {
    pending_.insert(&entry);
    for (size_t next = 0; next < pending_.size(); ++next)
      visit(*pending_[next]);
  }

  std::vector<std::string> diagnostics;
  bool is_refused = false;

private:
  void visit(const Constant &constant) {
    const Instruction *origin = origins_.lookup(&constant);
    if (const auto *global = dyn_cast<GlobalValue>(&constant))
      if (const std::string objection = objection_to(*global); !objection.empty()) {
        is_refused = is_refused || !may_be_imported(*global);
        return report(origin, objection);
      }
    reach_operands(constant, origin);
    if (const auto *function = dyn_cast<Function>(&constant))
      for (const Instruction &instruction : instructions(*function)) {
        if (uses_long_double(instruction)) {
          is_refused = true;
          report(&instruction, "a kernel cannot use long double, which has another format on the device");
        }
        reach_operands(instruction, &instruction);
      }
  }

  void reach_operands(const User &user, const Instruction *origin) {
    for (const Value *operand : user.operand_values())
      if (const auto *constant = dyn_cast<Constant>(operand); constant && !isa<ConstantData>(constant))
        if (pending_.insert(constant))
          origins_[constant] = origin;
  }

  void report(const Instruction *use, const std::string &objection) {
    if (!reported_.insert(objection).second)
      return;
    std::string text;
    const DILocation *callee = nullptr;
    for (; use; use = origins_.lookup(use->getFunction()))
      for (const DILocation *at = use->getDebugLoc().get(); at; callee = at, at = at->getInlinedAt()) {
        if (!callee)
          text = place(*at) + "error: " + objection + "\n";
        else if (!at->getFilename().contains("share/pocl-rvx/"))
          text += place(*at) + "note: in '" + callee->getScope()->getSubprogram()->getName().str() + "', called here\n";
      }
    diagnostics.push_back(text.empty() ? "error: " + objection + "\n" : text);
  }

  SetVector<const Constant *> pending_;
  DenseMap<const Constant *, const Instruction *> origins_;
  std::set<std::string> reported_;
};

} // namespace

bool is_builtin(const Function &function) {
  const StringRef name = function.getName();
  return function.isIntrinsic() || function.hasFnAttribute(builtin_attribute) ||
         is_contained(
             {exchange_marker, size_question, lanes_question, vector_range_start, vector_range_end, lock_marker},
             name) ||
         is_contained({"printf", "get_cluster_id", "get_core_id", "_Z13get_global_idj", "_Z12get_local_idj",
                       "_Z14get_local_sizej", "_Z12get_group_idj", "_Z14get_num_groupsj"},
                      name);
}

std::vector<std::string> find_host_uses(const GlobalValue &entry) {
  Search search(entry);
  return search.is_refused ? std::move(search.diagnostics) : std::vector<std::string>();
}

} // namespace rvx::offload
