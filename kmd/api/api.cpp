// The C API: checks for null, and the step from exceptions to statuses.
#include "context.h"
#include "device_list.h"
#include "launch_failure.h"
#include "open_devices.h"
#include "rvx/support/log.h"

#include <cstring>

using namespace rvx::kmd;

namespace {

template <typename Body>
rvxStatus guarded(Body body) {
  return status_of([&] {
    refuse_after_fork();
    return body();
  });
}

template <typename T>
T *given(T *pointer) {
  if (!pointer)
    throw Error(RVX_ERROR_INVALID_VALUE, "a pointer or a handle is NULL");
  return pointer;
}

Device &get(rvxDevice device) { return *reinterpret_cast<Device *>(given(device)); }
Context &get(rvxContext context) { return *reinterpret_cast<Context *>(given(context)); }
Buffer &get(rvxModule module) { return *reinterpret_cast<Buffer *>(given(module)); }

rvxStatus not_ready() { return rvxBackendFail(RVX_ERROR_NOT_READY, "the launch has not ended yet"); }
rvxStatus no_room() { return rvxBackendFail(RVX_ERROR_NOT_READY, "the device has no room for a launch just now"); }

template <typename T>
T described(std::optional<T> answer) {
  if (!answer)
    throw Error(RVX_ERROR_NOT_SUPPORTED, "only the running device knows this; ask it");
  return *answer;
}

rvxStatus wait_and_take(rvxLaunchResult *result, rvxLaunchTiming *timing, rvxTicket ticket, uint64_t timeout_ns,
                        const Device &device) {
  if ((timeout_ns != 0 && !device.wait(ticket, timeout_ns)) || (timing && !device.get_timing(*timing, ticket)))
    return not_ready();
  rvxLaunchResult taken{};
  const rvxStatus status = device.take_result(taken, ticket);
  if (status == RVX_ERROR_NOT_READY)
    return not_ready();
  RVX_LOG(Debug, device.name(), ": ticket ", hex(ticket), " ended with status ", status, " after ",
          taken.end_ns - taken.start_ns, " ns");
  if (result)
    *result = taken;
  return status == RVX_SUCCESS ? status : rvxBackendFail(status, describe_failure(status, taken.fault).c_str());
}

} // namespace

rvxStatus rvxDriverGetVersion(int *version) {
  return guarded([&] { *given(version) = RVX_VERSION_NUMBER; });
}

rvxStatus rvxGetDeviceCount(int *count) {
  return guarded([&] { *given(count) = static_cast<int>(current_devices().size()); });
}

rvxStatus rvxGetDevice(rvxDevice *device, int ordinal) {
  return guarded([&] {
    given(device);
    *device = reinterpret_cast<rvxDevice>(&get_device(ordinal));
  });
}

rvxStatus rvxDeviceGetName(char *name, size_t size, rvxDevice device) {
  return guarded([&] {
    const std::string &text = get(device).name();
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
  return guarded([&] { *given(value) = described(device_at(current_devices(), ordinal).attribute(attribute)); });
}

rvxStatus rvxDescriptionGetString(const char **text, rvxDeviceString which, int ordinal) {
  return guarded([&] { *given(text) = described(device_at(current_devices(), ordinal).text(which)); });
}

rvxStatus rvxDescriptionGetList(const char *const **items, size_t *count, rvxDescriptionList which, int ordinal) {
  return guarded([&] {
    const auto list = device_at(current_devices(), ordinal).list(which);
    *given(items) = list.data();
    *given(count) = list.size();
  });
}

rvxStatus rvxDeviceGetHartMemory(rvxHartMemory *memory, uint32_t cluster, uint32_t core, rvxDevice device) {
  return guarded([&] { *given(memory) = get(device).hart_memory(cluster, core); });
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
    *mirror = reinterpret_cast<rvxContext>(get(original).create_mirror().release());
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
    *twin = get(mirror).mirror(address, get(original));
  });
}

rvxStatus rvxMemFree(rvxAddress address, rvxContext context) {
  return guarded([&] { get(context).free(address); });
}

rvxStatus rvxMemGetHostPointer(void **pointer, rvxAddress address, rvxContext context) {
  return guarded([&] {
    if (!get(context).device().has(RVX_BACKEND_HOST_MAPPING))
      throw Error(RVX_ERROR_NOT_SUPPORTED, "this device has no host mapping; copy instead");
    *given(pointer) = get(context).find(address, 1).host_pointer();
  });
}

rvxStatus rvxMemcpyHtoD(rvxAddress to, const void *from, size_t size, rvxContext context) {
  return guarded([&] {
    if (const BufferRange target = get(context).find(to, size); size != 0)
      target.copy_from_host(given(from));
  });
}

rvxStatus rvxMemcpyDtoH(void *to, rvxAddress from, size_t size, rvxContext context) {
  return guarded([&] {
    if (const BufferRange source = get(context).find(from, size); size != 0)
      source.copy_to_host(given(to));
  });
}

rvxStatus rvxMemcpyDtoD(rvxAddress to, rvxAddress from, size_t size, rvxContext context) {
  return guarded([&] {
    if (const BufferRange target = get(context).find(to, size), source = get(context).find(from, size); size != 0)
      target.copy_from(source);
  });
}

rvxStatus rvxModuleLoad(rvxModule *module, const void *elf, size_t size, rvxContext context) {
  return guarded([&] {
    given(module);
    *module =
        reinterpret_cast<rvxModule>(&get(context).load_module({static_cast<const std::byte *>(given(elf)), size}));
  });
}

rvxStatus rvxModuleUnload(rvxModule module) {
  return guarded([&] { get(module).owner.unload_module(get(module)); });
}

rvxStatus rvxModuleGetSymbol(rvxAddress *address, const char *name, rvxModule module) {
  return guarded([&] { *given(address) = get(module).symbol(given(name)); });
}

rvxStatus rvxModuleGetRange(rvxAddress *base, size_t *size, rvxModule module) {
  return guarded([&] {
    const Buffer &found = get(module);
    if (base)
      *base = found.address;
    if (size)
      *size = found.bytes;
  });
}

rvxStatus rvxModuleGetCosts(rvxInstructionCost *costs, size_t capacity, size_t *count, rvxModule module) {
  return guarded([&] { *given(count) = get(module).costs(capacity == 0 ? nullptr : given(costs), capacity); });
}

rvxStatus rvxModuleGetCycles(rvxInstructionCycles *cycles, size_t capacity, size_t *count, rvxModule module) {
  return guarded([&] { *given(count) = get(module).cycles(capacity == 0 ? nullptr : given(cycles), capacity); });
}

rvxStatus rvxLaunch(rvxTicket *ticket, const rvxLaunchConfig *config, rvxContext context) {
  return guarded([&] {
    given(ticket);
    rvxTicket queued = 0;
    while ((queued = get(context).try_launch(*given(config))) == 0)
      get(context).device().wait_for_room(config->argument_bytes, RVX_WAIT_FOREVER);
    *ticket = queued;
  });
}

rvxStatus rvxTryLaunch(rvxTicket *ticket, const rvxLaunchConfig *config, rvxContext context) {
  return guarded([&] {
    given(ticket);
    *ticket = get(context).try_launch(*given(config));
    return *ticket != 0 ? RVX_SUCCESS : no_room();
  });
}

rvxStatus rvxDeviceWaitForRoom(size_t argument_bytes, uint64_t timeout_ns, rvxDevice device) {
  return guarded([&] { return get(device).wait_for_room(argument_bytes, timeout_ns) ? RVX_SUCCESS : no_room(); });
}

rvxStatus rvxLaunchWait(rvxLaunchResult *result, rvxTicket ticket, uint64_t timeout_ns, rvxDevice device) {
  return guarded([&] { return wait_and_take(result, nullptr, ticket, timeout_ns, get(device)); });
}

rvxStatus rvxLaunchWaitTimed(rvxLaunchResult *result, rvxLaunchTiming *timing, rvxTicket ticket, uint64_t timeout_ns,
                             rvxDevice device) {
  return guarded([&] { return wait_and_take(result, given(timing), ticket, timeout_ns, get(device)); });
}

rvxStatus rvxLaunchAwait(rvxTicket ticket, uint64_t timeout_ns, rvxDevice device) {
  return guarded([&] { return get(device).wait(ticket, timeout_ns) ? RVX_SUCCESS : not_ready(); });
}
