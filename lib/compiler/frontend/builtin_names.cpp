// SPIR-V has no signed types and no `const` or `volatile` pointees, and translators differ in what they make up for
// them. So a built-in's mangled name may match no symbol of the library, although the library has the function. This
// picks the overload whose parameters are closest.
#include "frontend/stages.h"
#include "ir/calls.h"
#include "lower/library.h"
#include "workgroup/builtins.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>

namespace rvx::compiler {
using namespace llvm;
namespace {

struct Parameter {
  std::string base_type; ///< without qualifiers or sign
  bool is_unsigned = false;
  std::string space;
};

Parameter parse_parameter(StringRef text) {
  Parameter parameter;
  SmallVector<StringRef> words;
  SplitString(text, words, " *");
  for (const StringRef word : words) {
    if (word == "unsigned")
      parameter.is_unsigned = true;
    else if (word.starts_with("AS"))
      parameter.space = word;
    else if (word == "memory_order" || word == "memory_scope")
      parameter.base_type += "int";
    else if (!is_contained({"const", "volatile", "restrict", "signed", "_Atomic"}, word))
      parameter.base_type += word == "_Float16" ? "half" : word;
  }
  parameter.base_type.append(text.count('*'), '*');
  return parameter;
}

std::vector<Parameter> parameters_of(StringRef symbol) {
  const std::string signature = demangle(symbol);
  SmallVector<StringRef> texts;
  StringRef(signature).split('(').second.rsplit(')').first.split(texts, ',', -1, false);
  std::vector<Parameter> parameters;
  for (const StringRef text : texts)
    parameters.push_back(parse_parameter(text));
  return parameters;
}

/// Lower is closer. The sign of the first parameter counts most: for atomic_min and the like it picks the operation.
std::optional<uint64_t> distance(ArrayRef<Parameter> wanted, ArrayRef<Parameter> offered) {
  if (wanted.size() != offered.size())
    return std::nullopt;
  uint64_t signs = 0, spaces = 0;
  for (const auto &[ours, theirs] : zip(wanted, offered)) {
    if (ours.base_type != theirs.base_type)
      return std::nullopt;
    signs = signs * 2 + (ours.is_unsigned != theirs.is_unsigned);
    // The device has one flat address space, so any address space will do, and the generic one best.
    spaces += ours.space == theirs.space ? 0 : theirs.space == "AS4" ? 1 : 2;
  }
  // Any difference in sign outweighs all differences in address space.
  constexpr unsigned space_bits = 16;
  return signs << space_bits | spaces;
}

StringRef closest_in_library(StringRef symbol) {
  const StringRef name = overloaded_name(symbol);
  const std::vector<Parameter> wanted = parameters_of(symbol);
  StringRef closest;
  uint64_t least = UINT64_MAX;
  for (const StringRef candidate : library_symbols(symbol.take_front(name.end() - symbol.begin())))
    if (const uint64_t difference = distance(wanted, parameters_of(candidate)).value_or(UINT64_MAX);
        difference < least) {
      least = difference;
      closest = candidate;
    }
  return closest;
}

} // namespace

void reconcile_builtin_names(Module &module) {
  for (Function &function : make_early_inc_range(module)) {
    const StringRef symbol = function.getName();
    if (!function.isDeclaration() || overloaded_name(symbol).empty() || is_group_builtin(symbol) ||
        library_defines(symbol))
      continue;
    const StringRef name = overloaded_name(symbol) == "printf" ? "printf" : closest_in_library(symbol);
    if (name.empty())
      continue;
    FunctionType *type = function.getFunctionType();
    if (name == "printf")
      type = FunctionType::get(type->getReturnType(), type->params().take_front(), true);
    // Calls whose types differ are adapted afterwards.
    function.replaceAllUsesWith(module.getOrInsertFunction(name, type).getCallee());
    function.eraseFromParent();
  }
}

} // namespace rvx::compiler
