// Puts the part's DMA engine behind async_work_group_copy. Copies end in order, so one event stands for all.
#include <rvx/device.h>

size_t rvx_dma_start(void *to, size_t to_stride, const void *from, size_t from_stride, size_t element_bytes,
                     size_t count, bool to_local, size_t event) {
  __asm__ volatile("csrw 0x800, %0\n"
                   "csrw 0x801, %1\n"
                   "csrw 0x802, %2\n"
                   ".insn r4 0x2b, 0, 0, zero, %3, %4, %5"
                   :
                   : "r"(to_stride), "r"(from_stride), "r"(element_bytes), "r"(to), "r"(from), "r"(count)
                   : "memory");
  return 1;
}

void rvx_dma_wait(size_t event) { __asm__ volatile(".insn r 0x2b, 1, 0, zero, zero, zero" : : : "memory"); }
