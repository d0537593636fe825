#include <riscv_vector.h>
#include <rvx/device.h>

// Its immediate is 0b10'101.
uint64_t own_mix(uint64_t a, uint64_t b, uint64_t c) {
  __asm__(".insn r4 0x5b, 5, 2, %0, %0, %1, %2" : "+r"(a) : "r"(b), "r"(c));
  return a;
}

float own_scale(float a, double b) {
  __asm__(".insn r 0x0b, 0, 0, %0, %0, %1" : "+f"(a) : "f"(b));
  return a;
}

uint64_t own_fetch(const uint64_t *address) {
  uint64_t word;
  __asm__(".insn r 0x0b, 1, 0, %0, %1, zero" : "=r"(word) : "r"(address) : "memory");
  return word;
}

void undescribed(void) { __asm__ volatile(".insn r 0x0b, 7, 0, zero, zero, zero"); }

void with_wrong_elements(void) {
  __asm__ volatile("vsetivli zero, 1, e8, m1, ta, ma\n.insn r 0x0b, 2, 1, v8, v8, v8" : : : "v8", "vl", "vtype");
}

/// Leaves `sum` as it is where `a` is odd. It need not be volatile, but vendors often write it so.
RVX_VECTOR_FORM(own_vmix) static vuint16m1_t vmix_m1(vuint16m1_t sum, vuint16m1_t a, vuint16m1_t b, size_t vl) {
  __asm__ volatile("vsetvli zero, %3, e16, m1, ta, mu\n"
                   "vand.vi v0, %1, 1\n"
                   "vmseq.vi v0, v0, 0\n"
                   ".insn r 0x0b, 2, 0, %0, %1, %2"
                   : "+vd"(sum)
                   : "vd"(a), "vd"(b), "r"(vl)
                   : "v0", "vl", "vtype");
  return sum;
}

// The hardware has only the vector instruction, so one work-item uses one element.
uint16_t own_vmix(uint16_t sum, uint16_t a, uint16_t b) {
  return __riscv_vmv_x(
      vmix_m1(__riscv_vmv_v_x_u16m1(sum, 1), __riscv_vmv_v_x_u16m1(a, 1), __riscv_vmv_v_x_u16m1(b, 1), 1));
}

// RVV without a vector form.
uint32_t sum_of_three(const uint32_t *words) {
  return __riscv_vmv_x(__riscv_vredsum(__riscv_vle32_v_u32m1(words, 3), __riscv_vmv_s_x_u32m1(0, 1), 3));
}
