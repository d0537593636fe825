// A backend for a card that the host can only copy to. The built-in ring backend plays the card: see README.md.
#include <rvx/backend.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static const rvxBackend *card;
static atomic_ulong launches, transfers;

/// A write that has not reached the card yet. All devices share the one bounce buffer.
static struct {
  pthread_mutex_t mutex;
  rvxBackendBuffer target;
  size_t offset, size;
  char bytes[64 << 10];
} bounce = {.mutex = PTHREAD_MUTEX_INITIALIZER};

/// Needs the mutex. The target is still there, because the KMD frees no buffer between a copy and its sync.
static rvxStatus flush_bounce_buffer(void) {
  const size_t size = bounce.size;
  if (size == 0)
    return RVX_SUCCESS;
  bounce.size = 0;
  ++transfers;
  return card->copy_to_device(bounce.target, bounce.offset, bounce.bytes, size);
}

static rvxStatus copy_to_device(rvxBackendBuffer to, size_t offset, const void *from, size_t size) {
  rvxStatus status = RVX_SUCCESS;
  pthread_mutex_lock(&bounce.mutex);
  for (size_t done = 0; done < size; done += bounce.size) {
    status = flush_bounce_buffer();
    if (status != RVX_SUCCESS)
      break;
    bounce.target = to;
    bounce.offset = offset + done;
    bounce.size = size - done < sizeof bounce.bytes ? size - done : sizeof bounce.bytes;
    memcpy(bounce.bytes, (const char *)from + done, bounce.size);
  }
  pthread_mutex_unlock(&bounce.mutex);
  return status;
}

/// A real card would also write back or invalidate its caches for the range. This one has none.
static rvxStatus sync_range(rvxBackendBuffer buffer, size_t offset, size_t size, rvxBackendSync direction) {
  (void)buffer, (void)offset, (void)size;
  if (direction == RVX_BACKEND_SYNC_TO_HOST)
    return RVX_SUCCESS;
  pthread_mutex_lock(&bounce.mutex);
  const rvxStatus status = flush_bounce_buffer();
  pthread_mutex_unlock(&bounce.mutex);
  return status;
}

static rvxStatus submit(rvxTicket *ticket, const rvxLaunchConfig *config, rvxBackendContext context) {
  const rvxStatus status = card->submit(ticket, config, context);
  launches += status == RVX_SUCCESS;
  return status;
}

static rvxStatus open_device(rvxBackendDevice *device, rvxBackendInfo *info, const rvxBackendSettings *settings) {
  if (settings->clusters != 1)
    return rvxBackendFail(RVX_ERROR_NO_DEVICE, "the DMA card has one cluster; write clusters = 1");
  const rvxStatus status = card->open(device, info, settings);
  if (status != RVX_SUCCESS)
    return status;
  info->name = "dma-card";
  info->capabilities &= RVX_BACKEND_PAGING | RVX_BACKEND_COUNTERS;
  info->capabilities |= RVX_BACKEND_EXPLICIT_SYNC;
  return RVX_SUCCESS;
}

static void at_exit(rvxBackendDevice device) {
  fprintf(stderr, "dma-card: %lu launches, %lu transfers to the card\n", atomic_load(&launches),
          atomic_load(&transfers));
  card->at_exit(device);
}

static rvxBackend table;

static void fill_table(void) {
  card = rvxGetRingBackend(RVX_BACKEND_VERSION);
  if (!card)
    return;
  table = (rvxBackend){.version = RVX_BACKEND_VERSION,
                       .open = open_device,
                       .close = card->close,
                       .at_exit = at_exit,
                       .get_hart_memory = card->get_hart_memory,
                       .create_context = card->create_context,
                       .destroy_context = card->destroy_context,
                       .allocate = card->allocate,
                       .free = card->free,
                       .copy_to_device = copy_to_device,
                       .copy_to_host = card->copy_to_host,
                       .copy_on_device = card->copy_on_device,
                       .sync = sync_range,
                       .load = card->load,
                       .get_symbol = card->get_symbol,
                       .get_costs = card->get_costs,
                       .submit = submit,
                       .wait_for_room = card->wait_for_room,
                       .wait = card->wait,
                       .take_result = card->take_result};
}

const rvxBackend *rvxGetBackend(uint32_t version) {
  // The KMD asks again for each device, while other threads may be using the table.
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, fill_table);
  return card && version >= RVX_BACKEND_VERSION ? &table : NULL;
}
