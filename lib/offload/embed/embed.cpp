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

Result<> read_bodies(Module &module) {
  if (llvm::Error error = module.materializeAll())
    return failure("error: " + toString(std::move(error)) + "\n");
  return {};
}

/// A module of its own for each kernel: then a device without doubles refuses only the kernels that use them, and a
/// program builds only the kernels that it launches.
Image extract_image(const Module &device, const Closure &closure, const std::set<const GlobalValue *> &entries) {
  ValueToValueMapTy copies;
  const ModulePointer module = CloneModule(
      device, copies, [&](const GlobalValue *global) { return global == closure.entry || !entries.contains(global); });
  run_passes(*module, "globaldce");
  inline_into(*cast<Function>(copies[closure.entry]));
  Image image{.imports = imports_of(*module)};
  if (!calls_of(*module, vector_range_start).empty()) {
    const ModulePointer copy = CloneModule(*module);
    if (Function &entry = *copy->getFunction(closure.entry->getName()); share_vector_ranges(entry))
      image.for_lanes = make_image(entry, closure.bytes, closure.alignment);
  }
  image.plain = make_image(*cast<Function>(copies[closure.entry]), closure.bytes, closure.alignment);
  return image;
}

void store_image(CallBase *site, const Image &image) {
  if (auto *invoke = dyn_cast<InvokeInst>(site))
    site = changeToCall(invoke);
  site->replaceAllUsesWith(&add_image(*site->getModule(), image, true));
  site->eraseFromParent();
}

/// Simplifying comes before linking the C library too: it folds many math intrinsics, so fewer functions are needed.
Result<> complete(Module &device, ArrayRef<GlobalValue *> entries) {
  mark_lock_free_loops(device);
  simplify(device, entries);
  return link_c_library(device).map([&] { simplify(device, entries); });
}

/// Functions that use what only the host has are left out without a word, since most are not meant for the device.
Result<> embed_functions(Module &host, Module &device, const Folders &libraries) {
  std::vector<GlobalValue *> exports = find_exports(device);
  const auto is_for_host = [](const GlobalValue *global) { return !find_host_uses(*global).empty(); };
  // They are dropped before anything is inlined, which for the host's code would take long.
  keep_reached(device, exports);
  if (const Result<> linked = link_c_library(device); !linked)
    return linked;
  erase_if(exports, is_for_host);
  if (exports.empty())
    return {};
  if (const Result<> completed = complete(device, exports); !completed)
    return completed;
  show_user_lines(device, libraries);
  std::vector<std::string> names;
  for (GlobalValue *global : exports) {
    global->setLinkage(GlobalValue::WeakODRLinkage); // several files may instantiate one template
    names.push_back(global->getName().str());
  }
  const std::string plain = make_library_image(device);
  export_image(add_image(host, {plain, "", imports_of(device)}, false), names);
  return {};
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
  const Result<Sites> device_sites = find_sites(device);
  if (const Result<> matched =
          device_sites.and_then([&](const Sites &sites) { return match_sites(host_sites, sites); });
      !matched)
    return matched;

  std::vector<Closure> closures;
  std::vector<GlobalValue *> entries;
  for (const auto &[name, site] : host_sites) {
    const Site &twin = device_sites->at(name);
    closures.push_back({&site, twin.entry, device.getDataLayout().getTypeAllocSize(twin.shape), twin.alignment});
    entries.push_back(twin.entry);
  }
  if (const Result<> completed = complete(device, entries); !completed)
    return completed;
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

Result<> embed_kernels(const std::filesystem::path &host, const Folders &libraries, bool may_export,
                       const DeviceCompile &compile_for_device) {
  LLVMContext host_context;
  return open_module(host, host_context).and_then([&](const ModulePointer &module) -> Result<> {
    const bool has_kernels = module->getFunction(image_marker),
               has_exports = may_export && !find_exports(*module).empty();
    if (!has_kernels && !has_exports)
      return {};
    // A file without kernels need not compile for the device at all.
    const Result<std::filesystem::path> bitcode = compile_for_device(!has_kernels);
    if (!bitcode)
      return has_kernels ? failure(bitcode.error()) : Result<>();
    const auto with_device_module = [&](const std::function<Result<>(Module &)> &step) {
      LLVMContext context;
      return open_module(*bitcode, context).and_then([&](const ModulePointer &device) {
        return read_bodies(*device).and_then([&] { return step(*device); });
      });
    };
    Result<> done = read_bodies(*module);
    if (done && has_exports)
      done = with_device_module([&](Module &device) { return embed_functions(*module, device, libraries); });
    if (done && has_kernels)
      done = find_sites(*module).and_then([&](const Sites &sites) {
        return with_device_module([&](Module &device) { return embed_from(device, sites, libraries); });
      });
    return done.and_then([&] { return write_module(*module, host); });
  });
}

} // namespace rvx::offload
