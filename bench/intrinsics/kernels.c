// Three of the workloads in RVV intrinsics, written for the fewest slots at VLEN 256. One work-item does all the work,
// so they pay for no dispatch either. Sizes are arguments, as they are in the OpenCL C.
#include <riscv_vector.h>
#include <stddef.h>

#define KERNEL __attribute__((annotate("rvx.kernel"))) void

KERNEL saxpy(const float *x, const float *y, float *out, float a, int n) {
  const size_t full = __riscv_vsetvlmax_e32m8();
  size_t i = 0;
#pragma clang loop unroll_count(4)
  for (; i + full <= (size_t)n; i += full) {
    const vfloat32m8_t sum = __riscv_vle32_v_f32m8(y + i, full);
    __riscv_vse32(out + i, __riscv_vfmacc(sum, a, __riscv_vle32_v_f32m8(x + i, full), full), full);
  }
  const size_t rest = n - i;
  const vfloat32m8_t sum = __riscv_vle32_v_f32m8(y + i, rest);
  __riscv_vse32(out + i, __riscv_vfmacc(sum, a, __riscv_vle32_v_f32m8(x + i, rest), rest), rest);
}

#define TWO_ROWS(step) step(0) step(1)
#define SEVEN_ROWS(step) TWO_ROWS(step) step(2) step(3) step(4) step(5) step(6)
#define START(r) vfloat32m4_t sum##r = __riscv_vfmv_v_f_f32m4(0, vl);
#define ACCUMULATE(r) sum##r = __riscv_vfmacc(sum##r, a[(row + r) * n + k], b_row, vl);
#define FINISH(r) __riscv_vse32(c + (row + r) * n + column, sum##r, vl);
#define BLOCK(rows)                                                                                                    \
  for (size_t column = 0, vl; column < n; column += vl) {                                                              \
    vl = __riscv_vsetvl_e32m4(n - column);                                                                             \
    rows(START);                                                                                                       \
    _Pragma("clang loop unroll_count(8)") for (size_t k = 0; k < n; ++k) {                                             \
      const vfloat32m4_t b_row = __riscv_vle32_v_f32m4(b + k * n + column, vl);                                        \
      rows(ACCUMULATE);                                                                                                \
    }                                                                                                                  \
    rows(FINISH);                                                                                                      \
  }

// Seven rows of sums and a row of b fill the registers. n is at least 2.
KERNEL gemm_naive(const float *a, const float *b, float *c, int size) {
  const size_t n = size;
  size_t row = 0;
  for (; row + 7 <= n; row += 7)
    BLOCK(SEVEN_ROWS)
  for (; row < n; row += 2) {
    row = row + 2 <= n ? row : n - 2;
    BLOCK(TWO_ROWS)
  }
}

// Two rows of output share each row of input that both need. n is even.
KERNEL convolve(const float *in, const float *weights, float *out, int size, int tap_count) {
  const size_t n = size, taps = tap_count, pitch = n + taps - 1;
  for (size_t y = 0; y < n; y += 2)
    for (size_t x = 0, vl; x < n; x += vl) {
      vl = __riscv_vsetvl_e32m8(n - x);
      vfloat32m8_t upper = __riscv_vfmv_v_f_f32m8(0, vl), lower = upper;
      const float *line = in + y * pitch + x, *weight = weights;
      for (size_t c = 0; c < taps; ++c)
        upper = __riscv_vfmacc(upper, weight[c], __riscv_vle32_v_f32m8(line + c, vl), vl);
      for (size_t r = 1; r < taps; ++r, weight += taps) {
        line += pitch;
        for (size_t c = 0; c < taps; ++c) {
          const vfloat32m8_t pixels = __riscv_vle32_v_f32m8(line + c, vl);
          upper = __riscv_vfmacc(upper, weight[taps + c], pixels, vl);
          lower = __riscv_vfmacc(lower, weight[c], pixels, vl);
        }
      }
      for (size_t c = 0; c < taps; ++c)
        lower = __riscv_vfmacc(lower, weight[c], __riscv_vle32_v_f32m8(line + pitch + c, vl), vl);
      __riscv_vse32(out + y * n + x, upper, vl);
      __riscv_vse32(out + (y + 1) * n + x, lower, vl);
    }
}
