// The part's side of firmware/platform.h. Its timer, interrupts and doorbell are those of the `virt` board, so that
// QEMU can take its place; a real port writes those functions itself.
#include "platform_virt.c"

void platform_flush_cache(const void *start, uint64_t bytes) {
  enum { CACHE_BLOCK_BYTES = 64 };
  flush_cache_blocks(start, bytes, CACHE_BLOCK_BYTES);
}
