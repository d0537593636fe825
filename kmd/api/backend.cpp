#include "backend.h"

#include "accel_backend.h"
#include "agent_backend.h"
#include "rvx/support/log.h"

#include <dlfcn.h>

namespace rvx::kmd {
namespace {

constexpr const char *entry_point = "rvxGetBackend";

struct Function {
  const char *name;
  bool is_null;
  uint64_t capability = 0; ///< that needs it; 0 if every backend does
  const char *capability_name = nullptr;
};

/// All of the table but the optional functions.
std::vector<Function> functions_of(const rvxBackend &table) {
#define ALWAYS(name) {#name, table.name == nullptr}
#define WITH(capability, name)                                                                                         \
  {                                                                                                                    \
    #name, table.name == nullptr, capability, #capability                                                              \
  }
  return {ALWAYS(open),
          ALWAYS(close),
          ALWAYS(get_hart_memory),
          ALWAYS(create_context),
          ALWAYS(destroy_context),
          ALWAYS(allocate),
          ALWAYS(free),
          ALWAYS(copy_to_device),
          ALWAYS(copy_to_host),
          ALWAYS(copy_on_device),
          ALWAYS(load),
          ALWAYS(get_symbol),
          ALWAYS(submit),
          ALWAYS(wait_for_room),
          ALWAYS(wait),
          ALWAYS(take_result),
          WITH(RVX_BACKEND_HOST_MAPPING, map),
          WITH(RVX_BACKEND_EXPLICIT_SYNC, sync),
          WITH(RVX_BACKEND_SHARING, share),
          WITH(RVX_BACKEND_SHARING, unshare),
          WITH(RVX_BACKEND_MIRRORS, mirror),
          WITH(RVX_BACKEND_COUNTERS, get_costs),
          WITH(RVX_BACKEND_TIMING, get_cycles),
          WITH(RVX_BACKEND_TIMING, get_timing),
          WITH(RVX_BACKEND_MEASURED_CYCLES, get_timing),
          WITH(RVX_BACKEND_FAULT_INJECTION, inject_fault)};
#undef ALWAYS
#undef WITH
}

} // namespace

Backend::Backend(const description::Device &description) {
  const std::filesystem::path &library = description.backend_library;
  label_ =
      description.path.string() + ": the " + (library.empty() ? "built-in backend" : "backend " + library.string());
  switch (description.backend) {
  case description::Backend::Accel:
    table_ = accel::backend_table();
    break;
  case description::Backend::Library:
    table_ = load_library(library);
    break;
  case description::Backend::Agent:
    table_ = agent_backend();
    break;
  case description::Backend::Ring:
    table_ = rvxGetRingBackend(RVX_BACKEND_VERSION);
  }

  const std::string rebuild = "; build it against this installation's rvx/backend.h";
  if (!table_)
    refuse("has no table of version " + std::to_string(RVX_BACKEND_VERSION) + rebuild);
  if (table_->version != RVX_BACKEND_VERSION)
    refuse("has a table of version " + std::to_string(table_->version) + ", and this KMD needs version " +
           std::to_string(RVX_BACKEND_VERSION) + rebuild);
  check_capabilities(0);
}

const rvxBackend *Backend::load_library(const std::filesystem::path &path) const {
  // Never unloaded, since its constructors may have started threads.
  void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (!library)
    refuse(std::string("cannot be loaded (") + dlerror() + "); build it, or correct `backend`");
  const auto get_table = reinterpret_cast<decltype(&rvxGetBackend)>(dlsym(library, entry_point));
  if (!get_table)
    refuse(std::string("exports no function ") + entry_point + "; define it as rvx/backend.h declares it");
  RVX_LOG(Info, "loaded the backend ", path.string());
  return get_table(RVX_BACKEND_VERSION);
}

void Backend::check_capabilities(uint64_t capabilities) const {
  for (const Function &function : functions_of(*table_)) {
    if (function.is_null && function.capability == 0)
      refuse(std::string("has NULL for `") + function.name + "`, which every backend needs");
    if (function.is_null && (capabilities & function.capability))
      refuse(std::string("has NULL for `") + function.name + "`, and yet offers " + function.capability_name);
  }
  if ((capabilities & RVX_BACKEND_EQUAL_ADDRESSES) && !(capabilities & RVX_BACKEND_HOST_MAPPING))
    refuse("offers RVX_BACKEND_EQUAL_ADDRESSES without RVX_BACKEND_HOST_MAPPING");
  if ((capabilities & RVX_BACKEND_MIRRORS) && !(capabilities & RVX_BACKEND_SHARING))
    refuse("offers RVX_BACKEND_MIRRORS without RVX_BACKEND_SHARING");
}

void Backend::refuse(const std::string &problem, rvxStatus status) const {
  throw Error(status, label_ + " " + problem);
}

void Backend::throw_failure(rvxStatus status, bool has_reason) const {
  if (has_reason)
    throw Error(status, rvxGetLastError());
  refuse("failed with status " + std::to_string(status) + ", and gave rvxBackendFail no reason", status);
}

} // namespace rvx::kmd
