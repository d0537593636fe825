#include "embed/embed.h"

#include "embed/stages.h"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Constants.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include <set>

namespace rvx::offload {
using namespace llvm;
namespace {

using ModulePointer = std::unique_ptr<Module>;

struct Closure {
  const Site *host;
  Function *entry;
  uint64_t bytes;
  Align alignment;
};

/// Function bodies are read when they are asked for.
Result<ModulePointer> open_module(const std::filesystem::path &path, LLVMContext &context) {
  SMDiagnostic problem;
  if (ModulePointer module = getLazyIRFileModule(path.string(), problem, context))
    return module;
  return failure("error: cannot read " + path.string() + ": " + problem.getMessage().str() + "\n");
}

Result<Sites> read_sites(Module &module) {
  if (llvm::Error error = module.materializeAll())
    return failure("error: " + toString(std::move(error)) + "\n");
  return find_sites(module);
}

/// A module of its own for each kernel: then a device without doubles refuses only the kernels that use them, and a
/// program builds only the kernels that it launches.
std::string extract_image(const Module &device, const Closure &closure, const std::set<const GlobalValue *> &entries) {
  ValueToValueMapTy copies;
  const ModulePointer module = CloneModule(
      device, copies, [&](const GlobalValue *global) { return global == closure.entry || !entries.contains(global); });
  run_passes(*module, "globaldce");
  return make_image(*cast<Function>(copies[closure.entry]), closure.bytes, closure.alignment);
}

void store_image(CallBase *site, StringRef image) {
  Constant *bytes = ConstantDataArray::getString(site->getContext(), image, false);
  auto *variable =
      new GlobalVariable(*site->getModule(), bytes->getType(), true, GlobalValue::PrivateLinkage, bytes, "rvx.image");
  if (auto *invoke = dyn_cast<InvokeInst>(site))
    site = changeToCall(invoke);
  site->replaceAllUsesWith(variable);
  site->eraseFromParent();
}

Result<> refuse_host_uses(ArrayRef<Closure> closures) {
  std::set<std::string> first_lines;
  std::string errors;
  for (const Closure &closure : closures)
    for (const std::string &diagnostic : find_host_uses(*closure.entry))
      if (first_lines.insert(diagnostic.substr(0, diagnostic.find('\n'))).second)
        errors += diagnostic;
  return errors.empty() ? Result<>() : failure(errors);
}

Result<> embed_from(Module &device, const Sites &host_sites, const Folders &libraries) {
  const Result<Sites> device_sites = read_sites(device);
  if (const Result<> matched =
          device_sites.and_then([&](const Sites &sites) { return match_sites(host_sites, sites); });
      !matched)
    return matched;

  std::vector<Closure> closures;
  std::vector<Function *> entries;
  for (const auto &[name, site] : host_sites) {
    const Site &twin = device_sites->at(name);
    closures.push_back({&site, twin.entry, device.getDataLayout().getTypeAllocSize(twin.shape), twin.alignment});
    entries.push_back(twin.entry);
  }
  // Simplify before linking the C library too: that folds many math intrinsics, so fewer of its functions are needed.
  simplify(device, entries);
  if (const Result<> linked = link_c_library(device); !linked)
    return linked;
  simplify(device, entries);
  if (const Result<> accepted = refuse_host_uses(closures); !accepted)
    return accepted;
  show_user_lines(device, libraries);

  const std::set<const GlobalValue *> all_entries(entries.begin(), entries.end());
  for (const Closure &closure : closures)
    store_image(closure.host->call, extract_image(device, closure, all_entries));
  return {};
}

Result<> write_module(const Module &module, const std::filesystem::path &path) {
  const std::string name = path.string();
  if (llvm::Error error = writeToOutput(name, [&](raw_ostream &stream) {
        WriteBitcodeToFile(module, stream);
        return llvm::Error::success();
      }))
    return failure("error: " + toString(std::move(error)) + "\n");
  return {};
}

} // namespace

Result<> embed_kernels(const std::filesystem::path &host, const Folders &libraries,
                       const std::function<Result<std::filesystem::path>()> &compile_for_device) {
  LLVMContext host_context, device_context;
  return open_module(host, host_context).and_then([&](const ModulePointer &module) -> Result<> {
    if (!module->getFunction(image_marker))
      return {};
    return read_sites(*module)
        .and_then([&](const Sites &sites) {
          return compile_for_device()
              .and_then([&](const std::filesystem::path &path) { return open_module(path, device_context); })
              .and_then([&](const ModulePointer &device) { return embed_from(*device, sites, libraries); });
        })
        .and_then([&] { return write_module(*module, host); });
  });
}

} // namespace rvx::offload
