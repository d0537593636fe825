// The agent backend's table: the step from C handles to objects, and from exceptions to statuses.
#include "agent_backend.h"
#include "buffer.h"
#include "error.h"

namespace rvx::kmd::agent {
namespace {

Device &get(rvxBackendDevice device) { return *reinterpret_cast<Device *>(device); }
Context &get(rvxBackendContext context) { return *reinterpret_cast<Context *>(context); }
Buffer &get(rvxBackendBuffer buffer) { return *reinterpret_cast<Buffer *>(buffer); }

/// Runs `make`, and passes on the buffer that it returns.
template <typename Make>
rvxStatus hand_over(rvxBackendBuffer *buffer, rvxAddress *address, Make make) {
  return status_of([&] {
    std::unique_ptr<Buffer> made = make();
    *address = made->address();
    *buffer = reinterpret_cast<rvxBackendBuffer>(made.release());
  });
}

template <typename Test>
rvxStatus ready_if(Test test) {
  return status_of([&] { return test() ? RVX_SUCCESS : RVX_ERROR_NOT_READY; });
}

constexpr rvxBackend table{
    .version = RVX_BACKEND_VERSION,
    .open =
        [](rvxBackendDevice *device, rvxBackendInfo *info, const rvxBackendSettings *settings) {
          return status_of([&] {
            *device = reinterpret_cast<rvxBackendDevice>(new Device(*settings));
            *info = get(*device).info();
          });
        },
    .close = [](rvxBackendDevice device) { delete &get(device); },
    .get_hart_memory =
        [](rvxHartMemory *memory, uint32_t cluster, uint32_t core, rvxBackendDevice device) {
          *memory = get(device).hart_memory(cluster, core);
          return RVX_SUCCESS;
        },
    .get_process_id = [](rvxBackendDevice device) { return get(device).process_id(); },
    .inject_fault = [](rvxInjectedFault fault,
                       rvxBackendDevice device) { return status_of([&] { get(device).inject(fault); }); },
    .create_context =
        [](rvxBackendContext *context, rvxBackendDevice device) {
          return status_of(
              [&] { *context = reinterpret_cast<rvxBackendContext>(get(device).create_context().release()); });
        },
    .destroy_context = [](rvxBackendContext context) { delete &get(context); },
    .allocate =
        [](rvxBackendBuffer *buffer, rvxAddress *address, size_t size, unsigned flags, rvxBackendContext context) {
          return hand_over(buffer, address, [&] { return Buffer::allocate(get(context), size, flags); });
        },
    .mirror =
        [](rvxBackendBuffer *buffer, rvxAddress *address, rvxBackendBuffer original, rvxBackendContext context) {
          return hand_over(buffer, address, [&] { return get(original).mirror_in(get(context)); });
        },
    .free = [](rvxBackendBuffer buffer) { delete &get(buffer); },
    .share = [](rvxBackendBuffer buffer,
                rvxBackendContext context) { return status_of([&] { get(buffer).share(get(context)); }); },
    .unshare = [](rvxBackendBuffer buffer, rvxBackendContext context) { get(buffer).unshare(get(context)); },
    .map =
        [](void **pointer, rvxBackendBuffer buffer) {
          *pointer = get(buffer).host();
          return RVX_SUCCESS;
        },
    .copy_to_device =
        [](rvxBackendBuffer to, size_t offset, const void *from, size_t size) {
          return status_of([&] { get(to).write(offset, {static_cast<const std::byte *>(from), size}); });
        },
    .copy_to_host =
        [](void *to, rvxBackendBuffer from, size_t offset, size_t size) {
          return status_of([&] { get(from).read(offset, {static_cast<std::byte *>(to), size}); });
        },
    .copy_on_device =
        [](rvxBackendBuffer to, size_t to_offset, rvxBackendBuffer from, size_t from_offset, size_t size) {
          return status_of([&] { get(to).copy(to_offset, get(from), from_offset, size); });
        },
    .load =
        [](rvxBackendBuffer *module, rvxAddress *base, size_t *size, const void *elf, size_t elf_size,
           rvxBackendContext context) {
          return hand_over(module, base, [&] {
            auto loaded = Buffer::load(get(context), ElfImage({static_cast<const std::byte *>(elf), elf_size}));
            *size = loaded->bytes();
            return loaded;
          });
        },
    .get_symbol = [](rvxAddress *address, const char *name,
                     rvxBackendBuffer module) { return status_of([&] { *address = get(module).symbol(name); }); },
    .submit =
        [](rvxTicket *ticket, const rvxLaunchConfig *config, rvxBackendContext context) {
          return ready_if([&] { return (*ticket = get(context).device.try_launch(get(context), *config)) != 0; });
        },
    .wait_for_room =
        [](size_t, uint64_t timeout_ns, rvxBackendDevice device) {
          return ready_if([&] { return get(device).wait_for_room(timeout_ns); });
        },
    .wait = [](rvxTicket ticket, uint64_t timeout_ns,
               rvxBackendDevice device) { return ready_if([&] { return get(device).wait(ticket, timeout_ns); }); },
    .take_result =
        [](rvxLaunchResult *result, rvxTicket ticket, rvxBackendDevice device) {
          return status_of([&] {
            const auto ending = get(device).ending(ticket, true);
            *result = ending ? ending->result : rvxLaunchResult{};
            return ending ? ending->status : RVX_ERROR_NOT_READY;
          });
        },
    .get_timing =
        [](rvxLaunchTiming *timing, rvxTicket ticket, rvxBackendDevice device) {
          return ready_if([&] {
            const auto ending = get(device).ending(ticket, false);
            *timing = ending ? ending->timing() : rvxLaunchTiming{};
            return ending.has_value();
          });
        }};

} // namespace
} // namespace rvx::kmd::agent

const rvxBackend *rvx::kmd::agent_backend() { return &agent::table; }
