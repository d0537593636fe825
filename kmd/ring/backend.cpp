// The ring backend's table: the step from C handles to objects, and from exceptions to statuses.
#include "context.h"
#include "module/module.h"

namespace rvx::kmd::ring {
namespace {

Device &get(rvxBackendDevice device) { return *reinterpret_cast<Device *>(device); }
Context &get(rvxBackendContext context) { return *reinterpret_cast<Context *>(context); }
Buffer &get(rvxBackendBuffer buffer) { return *reinterpret_cast<Buffer *>(buffer); }
Module &get_module(rvxBackendBuffer module) { return static_cast<Module &>(get(module)); }

rvxStatus ready_if(bool is_ready) { return is_ready ? RVX_SUCCESS : RVX_ERROR_NOT_READY; }

void hand_over(std::unique_ptr<Buffer> made, rvxBackendBuffer *buffer, rvxAddress *address) {
  *address = made->address();
  *buffer = reinterpret_cast<rvxBackendBuffer>(made.release());
}

rvxStatus open_device(rvxBackendDevice *device, rvxBackendInfo *info, const rvxBackendSettings *settings) {
  return status_of([&] {
    auto opened = std::make_unique<Device>(*settings);
    *info = opened->info();
    *device = reinterpret_cast<rvxBackendDevice>(opened.release());
  });
}

void close_device(rvxBackendDevice device) { delete &get(device); }

void at_exit(rvxBackendDevice device) { get(device).queue().disconnect_if_idle(); }

rvxStatus get_hart_memory(rvxHartMemory *memory, uint32_t cluster, uint32_t core, rvxBackendDevice device) {
  *memory = get(device).hart_memory(cluster * get(device).description().cores + core);
  return RVX_SUCCESS;
}

int get_process_id(rvxBackendDevice device) { return get(device).process_id(); }

rvxStatus inject_fault(rvxInjectedFault fault, rvxBackendDevice device) {
  return status_of([&] { get(device).inject(fault); });
}

rvxStatus create_context(rvxBackendContext *context, rvxBackendDevice device) {
  return status_of([&] { *context = reinterpret_cast<rvxBackendContext>(new Context(get(device))); });
}

void destroy_context(rvxBackendContext context) { delete &get(context); }

rvxStatus allocate(rvxBackendBuffer *buffer, rvxAddress *address, size_t size, unsigned flags,
                   rvxBackendContext context) {
  return status_of([&] { hand_over(std::make_unique<Buffer>(get(context), size, flags), buffer, address); });
}

rvxStatus mirror(rvxBackendBuffer *buffer, rvxAddress *address, rvxBackendBuffer original, rvxBackendContext context) {
  return status_of([&] { hand_over(get(original).mirror_in(get(context)), buffer, address); });
}

void free_buffer(rvxBackendBuffer buffer) { delete &get(buffer); }

rvxStatus share(rvxBackendBuffer buffer, rvxBackendContext context) {
  return status_of([&] { get(buffer).share(get(context)); });
}

void unshare(rvxBackendBuffer buffer, rvxBackendContext context) { get(buffer).unshare(get(context)); }

rvxStatus map(void **pointer, rvxBackendBuffer buffer) {
  *pointer = get(buffer).host();
  return RVX_SUCCESS;
}

// A copy is coherent with kernels by itself, on a card too, so it needs no sync.

rvxStatus copy_to_device(rvxBackendBuffer to, size_t offset, const void *from, size_t size) {
  return status_of([&] { get(to).write(offset, from, size); });
}

rvxStatus copy_to_host(void *to, rvxBackendBuffer from, size_t offset, size_t size) {
  return status_of([&] { get(from).read(to, offset, size); });
}

rvxStatus copy_on_device(rvxBackendBuffer to, size_t to_offset, rvxBackendBuffer from, size_t from_offset,
                         size_t size) {
  return status_of([&] { get(to).copy_from(to_offset, get(from), from_offset, size); });
}

rvxStatus load_module(rvxBackendBuffer *module, rvxAddress *base, size_t *size, const void *elf, size_t elf_size,
                      rvxBackendContext context) {
  return status_of([&] {
    auto loaded = std::make_unique<Module>(get(context), ElfImage({static_cast<const std::byte *>(elf), elf_size}));
    *size = loaded->bytes();
    hand_over(std::move(loaded), module, base);
  });
}

rvxStatus get_symbol(rvxAddress *address, const char *name, rvxBackendBuffer module) {
  return status_of([&] { *address = get_module(module).symbol(name); });
}

template <typename T>
void hand_over(const std::vector<T> &all, T *items, size_t capacity, size_t *count) {
  *count = all.size();
  std::copy_n(all.begin(), std::min(capacity, all.size()), items);
}

rvxStatus get_costs(rvxInstructionCost *costs, size_t capacity, size_t *count, rvxBackendBuffer module) {
  return status_of([&] { hand_over(get_module(module).costs(), costs, capacity, count); });
}

rvxStatus get_cycles(rvxInstructionCycles *cycles, size_t capacity, size_t *count, rvxBackendBuffer module) {
  return status_of([&] { hand_over(get_module(module).cycles(), cycles, capacity, count); });
}

rvxStatus submit(rvxTicket *ticket, const rvxLaunchConfig *config, rvxBackendContext context) {
  return status_of([&] {
    *ticket = get(context).try_launch(*config);
    return ready_if(*ticket != 0);
  });
}

rvxStatus wait_for_room(size_t argument_bytes, uint64_t timeout_ns, rvxBackendDevice device) {
  return status_of([&] { return ready_if(get(device).queue().wait_for_room(argument_bytes, timeout_ns)); });
}

rvxStatus wait_for_launch(rvxTicket ticket, uint64_t timeout_ns, rvxBackendDevice device) {
  return status_of([&] { return ready_if(get(device).queue().wait(ticket, timeout_ns)); });
}

rvxStatus take_result(rvxLaunchResult *result, rvxTicket ticket, rvxBackendDevice device) {
  return status_of([&] {
    const Ring::Completion completion = get(device).queue().take_result(ticket);
    *result = completion.result;
    return completion.status;
  });
}

rvxStatus get_timing(rvxLaunchTiming *timing, rvxTicket ticket, rvxBackendDevice device) {
  return status_of([&] { return ready_if(get(device).queue().get_timing(*timing, ticket)); });
}

constexpr rvxBackend table{.version = RVX_BACKEND_VERSION,
                           .open = open_device,
                           .close = close_device,
                           .at_exit = at_exit,
                           .get_hart_memory = get_hart_memory,
                           .get_process_id = get_process_id,
                           .inject_fault = inject_fault,
                           .create_context = create_context,
                           .destroy_context = destroy_context,
                           .allocate = allocate,
                           .mirror = mirror,
                           .free = free_buffer,
                           .share = share,
                           .unshare = unshare,
                           .map = map,
                           .copy_to_device = copy_to_device,
                           .copy_to_host = copy_to_host,
                           .copy_on_device = copy_on_device,
                           .sync = nullptr,
                           .load = load_module,
                           .get_symbol = get_symbol,
                           .get_costs = get_costs,
                           .get_cycles = get_cycles,
                           .submit = submit,
                           .wait_for_room = wait_for_room,
                           .wait = wait_for_launch,
                           .take_result = take_result,
                           .get_timing = get_timing};

} // namespace
} // namespace rvx::kmd::ring

const rvxBackend *rvxGetRingBackend(uint32_t version) {
  return version == RVX_BACKEND_VERSION ? &rvx::kmd::ring::table : nullptr;
}
