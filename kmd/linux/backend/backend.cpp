// The accel backend's table: the step from C handles to objects, and from exceptions to statuses.
#include "accel_backend.h"

#include "buffer.h"
#include "device_list.h"
#include "error.h"
#include "queue.h"

#include <cstring>

namespace rvx::kmd::accel {
namespace {

struct Device {
  explicit Device(Card found) : card(std::move(found)), queue(card) {}
  const Card card;
  Queue queue;
};

struct OpenContext {
  explicit OpenContext(Device &device) : device(device), context(device.card) {}
  Device &device;
  Context context;
};

Device &device_of(rvxBackendDevice handle) { return *reinterpret_cast<Device *>(handle); }
OpenContext &opened(rvxBackendContext handle) { return *reinterpret_cast<OpenContext *>(handle); }
Buffer &buffer_of(rvxBackendBuffer handle) { return *reinterpret_cast<Buffer *>(handle); }

void check_against_description(const Card &card, const description::Device &description) {
  const auto refuse = [&](const std::string &reason) {
    throw Error(RVX_ERROR_NO_DEVICE, description.path.string() + ": " + reason);
  };
  const drm_rvx_info &info = card.info;
  if ((description.clusters != 0 && description.clusters != info.clusters) ||
      (description.cores != 0 && description.cores != info.cores_per_cluster))
    refuse("the card has clusters = " + std::to_string(info.clusters) +
           " and cores = " + std::to_string(info.cores_per_cluster) + "; correct those keys, or leave them out");
  if (!description.csrs.empty() || description.scratchpad || !description.windows.empty() || !description.coherent)
    refuse("the kernel driver has no [[csr]], [scratchpad], [[register_window]] or coherent = false; leave them out");
  if (description.mmu == description::Mmu::Sv39)
    refuse("the kernel driver uses Sv48; set mmu = \"sv48\"");
  const uint64_t needed = description.global_memory_bytes + card.harts() * (card.stack_bytes + card.local_memory_bytes);
  if (needed > info.memory_size)
    refuse("this needs " + std::to_string(round_up(needed, mib) / mib) + " MiB and the card has " +
           std::to_string(info.memory_size / mib) + "; lower `global_memory` or `stack_memory`");
}

Card find_described_card(const description::Device &description) {
  const std::filesystem::path node = description.card.empty() ? find_card() : description.card;
  const Card card{node, CardFile(node).info(), round_up(description.stack_bytes, page_bytes),
                  round_up(description.local_memory_bytes, page_bytes)};
  check_against_description(card, description);
  return card;
}

rvxStatus open_card(rvxBackendDevice *device, rvxBackendInfo *info, const rvxBackendSettings *settings) {
  return status_of([&] {
    const Card card = find_described_card(device_at(fixed_devices(), settings->ordinal).description());
    *info = {.name = "accel",
             .why_no_counters = "a card has no cost counter",
             .capabilities = RVX_BACKEND_PAGING | RVX_BACKEND_HOST_MAPPING | RVX_BACKEND_EQUAL_ADDRESSES |
                             RVX_BACKEND_SHARING | RVX_BACKEND_MIRRORS,
             .clusters = card.info.clusters,
             .cores_per_cluster = card.info.cores_per_cluster,
             .vlen = card.info.vlen,
             .misa = card.info.misa,
             .timer_hz = card.info.timer_hz,
             .max_argument_bytes = DRM_RVX_MAX_ARGUMENT_SIZE};
    *device = reinterpret_cast<rvxBackendDevice>(new Device(card));
  });
}

template <typename... Arguments>
void make_buffer(rvxBackendBuffer *buffer, rvxAddress *address, rvxBackendContext context, Arguments &&...arguments) {
  auto *made = new Buffer(opened(context).context, arguments...);
  *address = made->address();
  *buffer = reinterpret_cast<rvxBackendBuffer>(made);
}

/// The mappings combine writes. A running kernel sees them only once they have left the processor's buffers.
rvxStatus move_bytes(void *to, const void *from, size_t size) {
  std::memmove(to, from, size);
  __sync_synchronize();
  return RVX_SUCCESS;
}

rvxStatus ready_if(bool is_ready) { return is_ready ? RVX_SUCCESS : RVX_ERROR_NOT_READY; }

void fill_in_memory(rvxBackend &table) {
  table.create_context = [](rvxBackendContext *context, rvxBackendDevice device) {
    return status_of([&] { *context = reinterpret_cast<rvxBackendContext>(new OpenContext(device_of(device))); });
  };
  table.destroy_context = [](rvxBackendContext context) { delete &opened(context); };
  table.allocate = [](rvxBackendBuffer *buffer, rvxAddress *address, size_t size, unsigned flags,
                      rvxBackendContext context) {
    return status_of([&] { make_buffer(buffer, address, context, size, flags); });
  };
  table.mirror = [](rvxBackendBuffer *buffer, rvxAddress *address, rvxBackendBuffer original, rvxBackendContext in) {
    return status_of([&] { make_buffer(buffer, address, in, buffer_of(original)); });
  };
  table.free = [](rvxBackendBuffer buffer) { delete &buffer_of(buffer); };
  table.share = [](rvxBackendBuffer buffer, rvxBackendContext context) {
    return status_of([&] { buffer_of(buffer).bind(opened(context).context); });
  };
  table.unshare = [](rvxBackendBuffer buffer, rvxBackendContext from) {
    buffer_of(buffer).unbind(opened(from).context);
  };
  table.map = [](void **pointer, rvxBackendBuffer buffer) {
    *pointer = buffer_of(buffer).host();
    return RVX_SUCCESS;
  };
  table.copy_to_device = [](rvxBackendBuffer to, size_t offset, const void *from, size_t size) {
    return move_bytes(buffer_of(to).host() + offset, from, size);
  };
  table.copy_to_host = [](void *to, rvxBackendBuffer from, size_t offset, size_t size) {
    return move_bytes(to, buffer_of(from).host() + offset, size);
  };
  table.copy_on_device = [](rvxBackendBuffer to, size_t to_offset, rvxBackendBuffer from, size_t offset, size_t size) {
    return move_bytes(buffer_of(to).host() + to_offset, buffer_of(from).host() + offset, size);
  };
}

void fill_in_code(rvxBackend &table) {
  table.load = [](rvxBackendBuffer *module, rvxAddress *base, size_t *size, const void *elf, size_t elf_size,
                  rvxBackendContext context) {
    return status_of([&] {
      make_buffer(module, base, context, ElfImage({static_cast<const std::byte *>(elf), elf_size}));
      *size = buffer_of(*module).bytes();
    });
  };
  table.get_symbol = [](rvxAddress *address, const char *name, rvxBackendBuffer module) {
    return status_of([&] { *address = buffer_of(module).symbol(name); });
  };
  table.submit = [](rvxTicket *ticket, const rvxLaunchConfig *config, rvxBackendContext context) {
    return status_of([&] {
      *ticket = opened(context).device.queue.try_launch(*config, opened(context).context);
      return ready_if(*ticket != 0);
    });
  };
  table.wait_for_room = [](size_t, uint64_t timeout_ns, rvxBackendDevice device) {
    return status_of([&] { return ready_if(device_of(device).queue.wait_for_room(timeout_ns)); });
  };
  table.wait = [](rvxTicket ticket, uint64_t timeout_ns, rvxBackendDevice device) {
    return status_of([&] { return ready_if(device_of(device).queue.wait(ticket, timeout_ns)); });
  };
  table.take_result = [](rvxLaunchResult *result, rvxTicket ticket, rvxBackendDevice device) {
    return status_of([&] {
      const Queue::Completion completion = device_of(device).queue.take_result(ticket);
      *result = completion.result;
      return completion.status;
    });
  };
}

rvxBackend make_table() {
  rvxBackend table{.version = RVX_BACKEND_VERSION, .open = open_card};
  table.close = [](rvxBackendDevice device) { delete &device_of(device); };
  table.get_hart_memory = [](rvxHartMemory *memory, uint32_t cluster, uint32_t core, rvxBackendDevice device) {
    const Card &card = device_of(device).card;
    *memory = card.hart_memory(cluster * card.info.cores_per_cluster + core);
    return RVX_SUCCESS;
  };
  fill_in_memory(table);
  fill_in_code(table);
  return table;
}

} // namespace

const rvxBackend *backend_table() {
  static const rvxBackend table = make_table();
  return &table;
}

} // namespace rvx::kmd::accel
