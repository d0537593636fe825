// Makes QEMU's coherent memory behave like that of a card, behind a write-back cache that never evicts a line. So no
// write crosses between the harts and the host until the firmware flushes its line, and a missing flush always shows.
//
// What the harts address stands for the cache. The card's memory, which the host reads and writes, lies the header's
// `platform_word` further on. As far again lies a copy of each line as it was last flushed, which tells the dirty ones.
#include "platform.h"
#include "riscv.h"
#include "rvx_protocol.h"

#include <stdbool.h>

enum { LINE_WORDS = 8, LINE_BYTES = 8 * LINE_WORDS };

extern const struct rvx_header _start;

static void flush_line(volatile uint64_t *cached, volatile uint64_t *memory, uint64_t *flushed) {
  uint64_t changes = 0, news = 0;
#pragma GCC unroll 8
  for (int i = 0; i < LINE_WORDS; ++i) {
    changes |= cached[i] ^ flushed[i];
    news |= memory[i] ^ flushed[i];
  }
  // A dirty line is written back whole, over anything that the host has put there.
  for (int i = 0; (changes | news) != 0 && i < LINE_WORDS; ++i)
    if (changes != 0)
      memory[i] = flushed[i] = cached[i];
    else if (memory[i] != flushed[i])
      cached[i] = flushed[i] = memory[i];
}

void platform_flush_cache(const void *start, uint64_t bytes) {
  static uint32_t is_flushing;
  const uint64_t distance = _start.platform_word, end = (uint64_t)start + bytes;
  while (__atomic_exchange_n(&is_flushing, 1, __ATOMIC_SEQ_CST))
    continue;
  for (uint64_t line = (uint64_t)start / LINE_BYTES * LINE_BYTES; line < end; line += LINE_BYTES)
    flush_line((uint64_t *)line, (uint64_t *)(line + distance), (uint64_t *)(line + 2 * distance));
  __atomic_store_n(&is_flushing, 0, __ATOMIC_SEQ_CST);
}
