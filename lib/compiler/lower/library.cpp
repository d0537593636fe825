#include "lower/library.h"

#include "ir/calls.h"
#include "lower/opaque_types.h"
#include "lower/pocl/passes.h"
#include "rvx/support/layout.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/ValueHandle.h>
#include <llvm/Support/MemoryBuffer.h>
#include <map>

namespace rvx::compiler {
using namespace llvm;
namespace {

std::string library_path(StringRef file) { return layout::share() / "kernel" / file.str(); }

/// Lines of "symbol file", sorted. There are too many to parse for each build, so index_from does a binary search in
/// the text.
const ErrorOr<std::unique_ptr<MemoryBuffer>> &index_file() {
  static const auto file = MemoryBuffer::getFile(library_path("index.txt"), false, false);
  return file;
}

/// The index from the first line that does not sort before `symbol`.
StringRef index_from(StringRef symbol) {
  const StringRef text = index_file() ? (*index_file())->getBuffer() : "";
  size_t low = 0, high = text.size();
  while (low < high) {
    const size_t start = text.rfind('\n', (low + high) / 2) + 1;
    const StringRef line = text.substr(start).split('\n').first;
    if (line.split(' ').first < symbol)
      low = start + line.size() + 1;
    else
      high = start;
  }
  return text.substr(low);
}

StringRef file_defining(StringRef symbol) {
  const auto [found, file] = index_from(symbol).split('\n').first.split(' ');
  return found == symbol ? file : "";
}

/// One file of the library, cut down to `symbols` and what they need. Gives the function behind each symbol.
Expected<std::unique_ptr<Module>> load_functions(LLVMContext &context, StringRef file, ArrayRef<std::string> symbols,
                                                 std::vector<WeakTrackingVH> &functions) {
  auto bytes = MemoryBuffer::getFile(library_path(file), false, false);
  if (!bytes)
    return createFileError(library_path(file), bytes.getError());
  Expected<std::unique_ptr<Module>> part = getOwningLazyBitcodeModule(std::move(*bytes), context, true);
  if (!part)
    return createFileError(library_path(file), part.takeError());
  std::vector<GlobalValue *> roots;
  for (const std::string &symbol : symbols) {
    GlobalValue *value = (*part)->getNamedValue(symbol);
    if (!value || !isa_and_nonnull<Function>(value->getAliaseeObject()))
      return createStringError(library_path(file) + " has no function " + symbol + ", though the index says so");
    roots.push_back(value->getAliaseeObject());
    functions.emplace_back(roots.back());
  }
  if (Error error = keep_only_reachable(**part, roots))
    return error;
  for (GlobalAlias &alias : make_early_inc_range((*part)->aliases())) {
    alias.replaceAllUsesWith(alias.getAliasee());
    alias.eraseFromParent();
  }
  lower_opaque_types(**part);
  return part;
}

/// PoCL's linker matches functions by name alone, and would put a body into a declaration of another type. So the
/// library's internal functions get names that `module` does not use, and `module`'s declarations lose theirs.
/// `displaced` gets each such declaration, with the name of the function that is to replace it.
void avoid_clashes(Module &part, Module &module, std::vector<std::pair<Function *, std::string>> &displaced) {
  for (Function &function : part) {
    function.setComdat(nullptr);
    if (function.hasLocalLinkage())
      while (!function.hasName() || module.getNamedValue(function.getName()))
        function.setName(function.getName() + "_");
    else if (Function *other = module.getFunction(function.getName());
             other && other->isDeclaration() && !function.isDeclaration()) {
      displaced.emplace_back(other, function.getName());
      other->setName("");
    }
  }
  for (GlobalVariable &variable : part.globals()) {
    variable.setComdat(nullptr);
    if (!variable.isDeclaration())
      variable.setLinkage(GlobalValue::InternalLinkage);
  }
}

Error link_file(Module &module, StringRef file, ArrayRef<std::string> symbols) {
  std::vector<WeakTrackingVH> functions;
  Expected<std::unique_ptr<Module>> part = load_functions(module.getContext(), file, symbols, functions);
  if (!part)
    return part.takeError();
  for (NamedMDNode &metadata : make_early_inc_range((*part)->named_metadata()))
    metadata.eraseFromParent();
  std::vector<std::pair<Function *, std::string>> displaced;
  avoid_clashes(**part, module, displaced);

  std::vector<std::string> names;
  for (const auto &[symbol, function] : zip(symbols, functions)) {
    names.push_back(function->getName().str());
    if (Function *through_alias = module.getFunction(symbol); through_alias && symbol != names.back())
      displaced.emplace_back(through_alias, names.back());
  }
  pocl_passes::copy_functions(**part, module, names);
  for (const auto &[declaration, name] : displaced) {
    declaration->replaceAllUsesWith(module.getFunction(name));
    declaration->eraseFromParent();
  }
  for (const Function &function : **part)
    if (Function *copy = module.getFunction(function.getName()))
      copy->setCallingConv(CallingConv::C);
  return Error::success();
}

} // namespace

Error open_library() {
  if (index_file())
    return Error::success();
  return createStringError("the kernel library is missing: " + library_path("index.txt") + ": " +
                           index_file().getError().message());
}

bool library_defines(StringRef name) { return !file_defining(name).empty(); }

std::vector<StringRef> library_symbols(StringRef prefix) {
  std::vector<StringRef> symbols;
  for (StringRef rest = index_from(prefix); !rest.empty() && rest.starts_with(prefix); rest = rest.split('\n').second)
    symbols.push_back(rest.split(' ').first);
  return symbols;
}

Error link_library(Module &module, ArrayRef<StringRef> also) {
  for (;; also = {}) {
    std::map<StringRef, std::vector<std::string>> wanted;
    for (const Function &function : module)
      if (function.isDeclaration() && !function.isIntrinsic())
        wanted[file_defining(function.getName())].push_back(function.getName().str());
    for (const StringRef name : also)
      if (!module.getNamedValue(name))
        wanted[file_defining(name)].push_back(name.str());
    wanted.erase("");
    if (wanted.empty())
      return adapt_calls(module);
    for (const auto &[file, symbols] : wanted)
      if (Error error = link_file(module, file, symbols))
        return error;
  }
}

} // namespace rvx::compiler
