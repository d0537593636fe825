// The built-in that kernels call, and its vector forms.
#include <riscv_vector.h>
#include <rvx/device.h>

/// `sum` plus the dot product of the four signed bytes in `a` and in `b`.
int32_t acme_dot4(int32_t sum, uint32_t a, uint32_t b) {
  __asm__(".insn r 0x0b, 0, 0, %0, %1, %2" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
}

// The compiler does not know that an `asm` statement needs vl and vtype, so each sets them itself. The 1 is the bit vm.
#define VDOT4(lmul, funct3, kind_of_a)                                                                                 \
  __asm__("vsetvli zero, %3, e32, " #lmul ", ta, ma\n"                                                                 \
          ".insn r 0x0b, " #funct3 ", 1, %0, %1, %2"                                                                   \
          : "+vr"(sum)                                                                                                 \
          : kind_of_a(a), "vr"(b), "r"(vl)                                                                             \
          : "vl", "vtype");                                                                                            \
  return sum

// The vectoriser takes this form where `a` is the same for all work-items.
#define VX_FORM(lmul)                                                                                                  \
  RVX_VECTOR_FORM(acme_dot4)                                                                                           \
  static vint32##lmul##_t vx_##lmul(vint32##lmul##_t sum, uint32_t a, vuint32##lmul##_t b, size_t vl) {                \
    VDOT4(lmul, 6, "r");                                                                                               \
  }

#define VV_FORM(lmul)                                                                                                  \
  RVX_VECTOR_FORM(acme_dot4)                                                                                           \
  static vint32##lmul##_t vv_##lmul(vint32##lmul##_t sum, vuint32##lmul##_t a, vuint32##lmul##_t b, size_t vl) {       \
    VDOT4(lmul, 2, "vr");                                                                                              \
  }

VX_FORM(m1)
VX_FORM(m2)
VX_FORM(m4)
VX_FORM(m8)
VV_FORM(m1)
VV_FORM(m2)
VV_FORM(m4)
