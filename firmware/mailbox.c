#include "mailbox.h"

#include "memory.h"
#include "platform.h"

#include <stddef.h>

static uint8_t *memory;
static bool is_in_use;

__attribute__((weak)) void platform_flush_cache(const void *start, uint64_t bytes) { (void)start, (void)bytes; }

#define FLUSH(object) platform_flush_cache(&(object), sizeof(object))

static uint64_t padded(uint64_t bytes) { return (bytes + 7) / 8 * 8; }

/// Page table entries and counters change in one store, since other harts may be reading them.
static void copy(volatile uint8_t *to, const volatile uint8_t *from, uint64_t bytes) {
  uint64_t done = 0;
  if (((uintptr_t)to | (uintptr_t)from) % 8 == 0)
    for (; done + 8 <= bytes; done += 8)
      *(volatile uint64_t *)(to + done) = *(const volatile uint64_t *)(from + done);
  for (; done < bytes; ++done)
    to[done] = from[done];
}

static void acknowledge(uint64_t request) {
  STORE(rings.mailbox.served, request);
  FLUSH(rings.mailbox.served);
}

static uint64_t latest_request(void) {
  FLUSH(rings.mailbox.requested);
  return LOAD(rings.mailbox.requested);
}

void open_mailbox(const struct rvx_header *header) {
  memory = (uint8_t *)header;
  acknowledge(latest_request());
  FLUSH(*header);
  FLUSH(control);
}

bool host_uses_mailbox(void) { return is_in_use; }

void serve_mailbox(void) {
  struct rvx_mailbox *mailbox = &rings.mailbox;
  const uint64_t request = latest_request();
  if (request == mailbox->served)
    return;
  is_in_use = true;
  FLUSH(mailbox->request_bytes);
  const uint8_t *next = (const uint8_t *)mailbox->request, *end = next + LOAD(mailbox->request_bytes);
  platform_flush_cache(next, end - next);

  uint8_t *reply = (uint8_t *)mailbox->reply;
  while (next < end) {
    const struct rvx_operation *operation = (const struct rvx_operation *)next;
    uint8_t *place = memory + operation->offset;
    next += sizeof *operation;
    if (operation->kind == RVX_OPERATION_READ) {
      copy(reply, place, operation->bytes);
      reply += padded(operation->bytes);
    } else if (operation->kind == RVX_OPERATION_WRITE) {
      copy(place, next, operation->bytes);
      next += padded(operation->bytes);
    } else if (operation->kind == RVX_OPERATION_CLEAR) {
      clear((uint64_t)place, operation->bytes);
    }
    // What the host has written must outlast a reset, which may empty the caches: page tables and modules are kept.
    if (operation->kind != RVX_OPERATION_READ)
      platform_flush_cache(place, operation->bytes);
    fence();
  }
  platform_flush_cache(mailbox->reply, reply - (uint8_t *)mailbox->reply);
  acknowledge(request);
  platform_interrupt_host();
}

void publish_status(void) {
  platform_flush_cache(&control.completed, offsetof(struct rvx_control, tlb) - offsetof(struct rvx_control, completed));
}

void publish_completion(uint64_t number) {
  const uint64_t slot = number % RVX_RING_SLOTS;
  FLUSH(rings.completions[slot]);
  if (rings.commands[slot].flags & RVX_LAUNCH_TIME_HARTS)
    FLUSH(rings.hart_times[slot]);
}
