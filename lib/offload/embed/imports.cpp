// Device functions in other files. A file that defines some holds an image of them, under one symbol for each. An image
// that calls one refers to that symbol, so the host's linker finds it wherever it is: an object, an archive or a shared
// library. The images themselves are joined when the kernel is first launched.
#include "embed/stages.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>

namespace rvx::offload {
using namespace llvm;
namespace {

/// Linkers show the suffix after the function's demangled name, so it reads as the cause if the symbol is undefined.
std::string symbol_for(StringRef name) { return (name + ".compiled_for_the_rvx_device").str(); }

/// The name with its namespaces and classes, and without the return type that a template's has in front.
std::string qualified_name(const std::string &mangled) {
  ItaniumPartialDemangler parts;
  if (parts.partialDemangle(mangled.c_str()) || !parts.isFunction())
    return demangle(mangled);
  const std::unique_ptr<char, decltype(&std::free)> name(parts.getFunctionName(nullptr, nullptr), std::free);
  return name.get();
}

} // namespace

bool may_be_imported(const GlobalValue &global) {
  const StringRef name = global.getName();
  if (!global.isDeclaration() || !name.starts_with(isa<Function>(global) ? "_Z" : "_ZTV"))
    return false;
  const std::string text = qualified_name(name.str());
  StringRef rest = text;
  rest.consume_front("vtable for ");
  return none_of(
      std::array{"std::", "__gnu_cxx::", "__cxxabiv1::", "Kokkos::", "rvx::", "operator new", "operator delete"},
      [&](StringRef library) { return rest.starts_with(library); });
}

std::vector<std::string> imports_of(const Module &device) {
  std::vector<std::string> names;
  for (const GlobalValue &global : device.global_values())
    if (const auto *function = dyn_cast<Function>(&global);
        !global.use_empty() && may_be_imported(global) && !(function && is_builtin(*function)))
      names.push_back(global.getName().str());
  return names;
}

std::vector<GlobalValue *> find_exports(Module &device) {
  std::vector<GlobalValue *> exports;
  for (GlobalValue &global : device.global_values())
    if (!global.isDeclaration() && (global.hasExternalLinkage() || global.hasWeakODRLinkage()) &&
        global.getName().starts_with(isa<GlobalVariable>(global) ? "_ZTV" : "_Z"))
      exports.push_back(&global);
  return exports;
}

GlobalVariable &add_image(Module &host, const Image &image, bool needs_imports) {
  LLVMContext &context = host.getContext();
  PointerType *pointer = PointerType::getUnqual(context);
  const auto add_constant = [&](Constant *value) {
    return new GlobalVariable(host, value->getType(), true, GlobalValue::PrivateLinkage, value, "rvx.image");
  };
  const auto add_bytes = [&](StringRef bytes) {
    return add_constant(ConstantDataArray::getString(context, bytes, false));
  };
  GlobalVariable *plain = add_bytes(image.plain);
  if (needs_imports && image.for_lanes.empty() && image.imports.empty())
    return *plain;

  const auto word = [&](uint64_t value, unsigned bits) {
    return ConstantInt::get(Type::getIntNTy(context, bits), value);
  };
  SmallVector<Constant *> fields{word(image_magic, 32), word(linked_image_version, 32), plain,
                                 image.for_lanes.empty() ? Constant::getNullValue(pointer) : add_bytes(image.for_lanes),
                                 word(image.imports.size(), 64)};
  for (const std::string &name : image.imports) {
    GlobalValue *symbol = host.getNamedValue(symbol_for(name));
    if (!symbol)
      symbol = new GlobalVariable(host, Type::getInt8Ty(context), true, GlobalValue::ExternalWeakLinkage, nullptr,
                                  symbol_for(name));
    if (needs_imports && symbol->isDeclaration())
      symbol->setLinkage(GlobalValue::ExternalLinkage);
    fields.push_back(symbol);
  }
  return *add_constant(ConstantStruct::getAnon(fields));
}

void export_image(GlobalVariable &image, ArrayRef<std::string> names) {
  for (const std::string &name : names) {
    const GlobalValue *on_host = image.getParent()->getNamedValue(name);
    GlobalAlias *symbol = GlobalAlias::create(GlobalValue::WeakODRLinkage, symbol_for(name), &image);
    symbol->setVisibility(on_host ? on_host->getVisibility() : GlobalValue::DefaultVisibility);
  }
}

} // namespace rvx::offload
