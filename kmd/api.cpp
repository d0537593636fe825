// The C API: checks for null, and the step from exceptions to statuses.
#include "context.h"
#include "driver.h"
#include "launch/fault.h"

#include <cstring>

using namespace rvx::kmd;

namespace {

// Plain characters, so that it is still there while a thread's or the process's destructors run.
thread_local char last_error_line[1024];

rvxStatus fail(rvxStatus status, const char *reason) {
  const size_t length = strnlen(reason, sizeof last_error_line - 1);
  std::replace_copy(reason, reason + length, last_error_line, '\n', ' ')[0] = '\0';
  return status;
}

template <typename Body>
rvxStatus guarded(Body body) {
  try {
    refuse_after_fork();
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return RVX_SUCCESS;
    } else {
      return body();
    }
  } catch (const Error &error) {
    return fail(error.status(), error.what());
  } catch (const std::bad_alloc &) {
    return fail(RVX_ERROR_SYSTEM, "the host is out of memory");
  } catch (const std::exception &error) {
    return fail(RVX_ERROR_SYSTEM, error.what());
  }
}

template <typename T>
T *given(T *pointer) {
  if (!pointer)
    throw Error(RVX_ERROR_INVALID_VALUE, "a pointer or a handle is NULL");
  return pointer;
}

Device &get(rvxDevice device) { return *reinterpret_cast<Device *>(given(device)); }
Context &get(rvxContext context) { return *reinterpret_cast<Context *>(given(context)); }
Module &get(rvxModule module) { return *reinterpret_cast<Module *>(given(module)); }

rvxStatus not_ready() { return fail(RVX_ERROR_NOT_READY, "the launch has not ended yet"); }
rvxStatus no_room() { return fail(RVX_ERROR_NOT_READY, "the device has no room for a launch just now"); }

template <typename T>
T described(std::optional<T> answer) {
  if (!answer)
    throw Error(RVX_ERROR_NOT_SUPPORTED, "only the running device knows this; ask it");
  return *answer;
}

} // namespace

const char *rvxGetLastError(void) { return last_error_line; }

rvxStatus rvxDriverGetVersion(int *version) {
  return guarded([&] { *given(version) = RVX_VERSION_NUMBER; });
}

rvxStatus rvxGetDeviceCount(int *count) {
  return guarded([&] { *given(count) = device_count(); });
}

rvxStatus rvxGetDevice(rvxDevice *device, int ordinal) {
  return guarded([&] {
    given(device);
    *device = reinterpret_cast<rvxDevice>(&get_device(ordinal));
  });
}

rvxStatus rvxDeviceGetName(char *name, size_t size, rvxDevice device) {
  return guarded([&] {
    const std::string &text = get(device).description().name;
    if (size <= text.size())
      throw Error(RVX_ERROR_INVALID_VALUE, "the device's name needs " + std::to_string(text.size() + 1) + " bytes");
    std::memcpy(given(name), text.c_str(), text.size() + 1);
  });
}

rvxStatus rvxDeviceGetAttribute(uint64_t *value, rvxDeviceAttribute attribute, rvxDevice device) {
  return guarded([&] { *given(value) = get(device).attribute(attribute); });
}

rvxStatus rvxDeviceGetString(const char **text, rvxDeviceString which, rvxDevice device) {
  return guarded([&] { *given(text) = get(device).text(which); });
}

rvxStatus rvxDescriptionGetAttribute(uint64_t *value, rvxDeviceAttribute attribute, int ordinal) {
  return guarded([&] { *given(value) = described(described_device(ordinal).attribute(attribute)); });
}

rvxStatus rvxDescriptionGetString(const char **text, rvxDeviceString which, int ordinal) {
  return guarded([&] { *given(text) = described(described_device(ordinal).text(which)); });
}

rvxStatus rvxDescriptionGetList(const char *const **items, size_t *count, rvxDescriptionList which, int ordinal) {
  return guarded([&] {
    const auto list = described_device(ordinal).list(which);
    *given(items) = list.data();
    *given(count) = list.size();
  });
}

rvxStatus rvxDeviceGetHartMemory(rvxHartMemory *memory, uint32_t cluster, uint32_t core, rvxDevice device) {
  return guarded([&] {
    const rvx::description::Device &description = get(device).description();
    if (cluster >= description.clusters || core >= description.cores)
      throw Error(RVX_ERROR_INVALID_VALUE,
                  "there is no core " + std::to_string(core) + " in cluster " + std::to_string(cluster));
    *given(memory) = get(device).workspace().hart_memory(cluster * description.cores + core);
  });
}

rvxStatus rvxDeviceInjectFault(rvxInjectedFault fault, rvxDevice device) {
  return guarded([&] { get(device).inject(fault); });
}

rvxStatus rvxMemGetInfo(size_t *free_bytes, size_t *total_bytes, rvxDevice device) {
  return guarded([&] {
    const Device &found = get(device);
    if (free_bytes)
      *free_bytes = found.free_bytes();
    if (total_bytes)
      *total_bytes = found.total_bytes();
  });
}

rvxStatus rvxContextCreate(rvxContext *context, rvxDevice device) {
  return guarded([&] {
    given(context);
    *context = reinterpret_cast<rvxContext>(new Context(get(device)));
  });
}

rvxStatus rvxContextCreateMirror(rvxContext *mirror, rvxContext original) {
  return guarded([&] {
    given(mirror);
    auto created = std::make_unique<Context>(get(original).device());
    created->borrow_modules(get(original));
    *mirror = reinterpret_cast<rvxContext>(created.release());
  });
}

rvxStatus rvxContextDestroy(rvxContext context) {
  return guarded([&] {
    if (get(context).has_pending_launches())
      throw Error(RVX_ERROR_INVALID_VALUE, "the context has pending launches; wait for them first");
    delete &get(context);
  });
}

rvxStatus rvxMemAlloc(rvxAddress *address, size_t size, unsigned flags, rvxContext context) {
  return guarded([&] {
    given(address);
    *address = get(context).allocate(size, flags);
  });
}

rvxStatus rvxMemShare(rvxAddress address, rvxContext owner, rvxContext other) {
  return guarded([&] { get(owner).share(address, get(other)); });
}

rvxStatus rvxMemMirror(rvxAddress *twin, rvxAddress address, rvxContext original, rvxContext mirror) {
  return guarded([&] {
    given(twin);
    *twin = get(mirror).allocate_twin(address, get(original));
  });
}

rvxStatus rvxMemFree(rvxAddress address, rvxContext context) {
  return guarded([&] { get(context).free(address); });
}

rvxStatus rvxMemGetHostPointer(void **pointer, rvxAddress address, rvxContext context) {
  return guarded([&] {
    if (!get(context).device().description().host_mapping)
      throw Error(RVX_ERROR_NOT_SUPPORTED, "this device has no host mapping; copy instead");
    *given(pointer) = get(context).find(address, 1).get();
  });
}

rvxStatus rvxMemcpyHtoD(rvxAddress to, const void *from, size_t size, rvxContext context) {
  return guarded([&] {
    if (const auto target = get(context).find(to, size); size != 0)
      std::memmove(target.get(), given(from), size);
  });
}

rvxStatus rvxMemcpyDtoH(void *to, rvxAddress from, size_t size, rvxContext context) {
  return guarded([&] {
    if (const auto source = get(context).find(from, size); size != 0)
      std::memmove(given(to), source.get(), size);
  });
}

rvxStatus rvxMemcpyDtoD(rvxAddress to, rvxAddress from, size_t size, rvxContext context) {
  return guarded([&] { std::memmove(get(context).find(to, size).get(), get(context).find(from, size).get(), size); });
}

rvxStatus rvxModuleLoad(rvxModule *module, const void *elf, size_t size, rvxContext context) {
  return guarded([&] {
    given(module);
    *module =
        reinterpret_cast<rvxModule>(&get(context).load_module({static_cast<const std::byte *>(given(elf)), size}));
  });
}

rvxStatus rvxModuleUnload(rvxModule module) {
  return guarded([&] { get(module).context().unload_module(get(module)); });
}

rvxStatus rvxModuleGetSymbol(rvxAddress *address, const char *name, rvxModule module) {
  return guarded([&] { *given(address) = get(module).symbol(given(name)); });
}

rvxStatus rvxModuleGetRange(rvxAddress *base, size_t *size, rvxModule module) {
  return guarded([&] {
    const Module &found = get(module);
    if (base)
      *base = found.base();
    if (size)
      *size = found.bytes();
  });
}

rvxStatus rvxModuleGetCosts(rvxInstructionCost *costs, size_t capacity, size_t *count, rvxModule module) {
  return guarded([&] {
    const auto all = get(module).costs();
    *given(count) = all.size();
    if (capacity != 0)
      std::copy_n(all.begin(), std::min(capacity, all.size()), given(costs));
  });
}

rvxStatus rvxLaunch(rvxTicket *ticket, const rvxLaunchConfig *config, rvxContext context) {
  return guarded([&] {
    given(ticket);
    *ticket = get(context).launch(*given(config), true);
  });
}

rvxStatus rvxTryLaunch(rvxTicket *ticket, const rvxLaunchConfig *config, rvxContext context) {
  return guarded([&] {
    given(ticket);
    *ticket = get(context).launch(*given(config), false);
    return *ticket != 0 ? RVX_SUCCESS : no_room();
  });
}

rvxStatus rvxDeviceWaitForRoom(size_t argument_bytes, uint64_t timeout_ns, rvxDevice device) {
  return guarded([&] {
    if (argument_bytes > RVX_MAX_ARGUMENT_BYTES)
      throw Error(RVX_ERROR_INVALID_VALUE,
                  "a launch takes up to " + std::to_string(RVX_MAX_ARGUMENT_BYTES) + " bytes of arguments");
    return get(device).queue().wait_for_room(argument_bytes, timeout_ns) ? RVX_SUCCESS : no_room();
  });
}

rvxStatus rvxLaunchWait(rvxLaunchResult *result, rvxTicket ticket, uint64_t timeout_ns, rvxDevice device) {
  return guarded([&] {
    const Ring::Ending ending = get(device).queue().wait(ticket, timeout_ns);
    if (ending.status == RVX_ERROR_NOT_READY)
      return not_ready();
    if (result)
      *result = ending.result;
    return ending.status == RVX_SUCCESS
               ? RVX_SUCCESS
               : fail(ending.status, describe_failure(ending.status, ending.result.fault).c_str());
  });
}

rvxStatus rvxLaunchAwait(rvxTicket ticket, uint64_t timeout_ns, rvxDevice device) {
  return guarded([&] { return get(device).queue().await(ticket, timeout_ns) ? RVX_SUCCESS : not_ready(); });
}
