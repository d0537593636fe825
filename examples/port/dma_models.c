// The DMA engine for the emulated device. It copies at once, so there is never anything to wait for.
#include <rvx/device.h>

void dma_start(struct rvx_instruction *in) {
  size_t to_stride, from_stride, element_bytes;
  __asm__ volatile("csrr %0, 0x800\n"
                   "csrr %1, 0x801\n"
                   "csrr %2, 0x802"
                   : "=r"(to_stride), "=r"(from_stride), "=r"(element_bytes));
  for (size_t i = 0; i < in->rs3; ++i)
    __builtin_memcpy((char *)in->rs1 + i * to_stride, (const char *)in->rs2 + i * from_stride, element_bytes);
}

void dma_wait(struct rvx_instruction *in) {}
