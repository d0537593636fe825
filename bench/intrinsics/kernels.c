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

#define INLINE static inline __attribute__((always_inline))

// Three groups of eight registers hold sums, and the fourth holds what they share.
typedef struct {
  vfloat32m8_t *row[3];
} Sums;

/// Adds weight[r * step] * source to the sums of the rows from `first` to `last`.
INLINE void accumulate(Sums sums, int first, int last, const float *weight, ptrdiff_t step, const float *source,
                       size_t vl) {
  const vfloat32m8_t values = __riscv_vle32_v_f32m8(source, vl);
  for (int r = first; r <= last; ++r)
    *sums.row[r] = __riscv_vfmacc(*sums.row[r], weight[r * step], values, vl);
}

// In assembly, because the compiler moves the next load up and spills a sum. v0 to v7 hold the row of b.
#define STEP(k)                                                                                                        \
  "vle32.v v0, (%[b]); add %[b], %[b], %[pitch];"                                                                      \
  "flw ft0, 4 * " #k "(%[a0]); vfmacc.vf %[upper], ft0, v0;"                                                           \
  "flw ft0, 4 * " #k "(%[a1]); vfmacc.vf %[middle], ft0, v0;"                                                          \
  "flw ft0, 4 * " #k "(%[a2]); vfmacc.vf %[lower], ft0, v0;"

INLINE void multiply_rows(int rows, const float *a, const float *b, float *c, size_t n) {
  for (size_t column = 0, vl; column < n; column += vl) {
    vl = __riscv_vsetvl_e32m8(n - column);
    vfloat32m8_t upper = __riscv_vfmv_v_f_f32m8(0, vl), middle = upper, lower = upper;
    const Sums sums = {{&upper, &middle, &lower}};
    const float *b_row = b + column;
    size_t k = 0;
    for (; rows == 3 && k + 8 <= n; k += 8)
      __asm__("vsetvli zero, %[vl], e32, m8, ta, ma;" STEP(0) STEP(1) STEP(2) STEP(3) STEP(4) STEP(5) STEP(6) STEP(7)
              : [upper] "+vr"(upper), [middle] "+vr"(middle), [lower] "+vr"(lower), [b] "+&r"(b_row)
              : [a0] "r"(a + k), [a1] "r"(a + n + k), [a2] "r"(a + 2 * n + k), [pitch] "r"(4 * n), [vl] "r"(vl)
              : "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "ft0", "vl", "vtype", "memory");
    for (; k < n; ++k, b_row += n)
      accumulate(sums, 0, rows - 1, a + k, n, b_row, vl);
    for (int r = 0; r < rows; ++r)
      __riscv_vse32(c + r * n + column, *sums.row[r], vl);
  }
}

KERNEL gemm_naive(const float *a, const float *b, float *c, int size) {
  const size_t n = size;
  size_t row = 0;
  for (; row + 3 <= n; row += 3)
    multiply_rows(3, a + row * n, b, c + row * n, n);
  for (; row + 2 <= n; row += 2)
    multiply_rows(2, a + row * n, b, c + row * n, n);
  if (row < n)
    multiply_rows(1, a + row * n, b, c + row * n, n);
}

INLINE void add_line(Sums sums, int first, int last, const float *weights, const float *in, size_t line, size_t pitch,
                     size_t taps, size_t vl) {
  const float *weight = weights + line * taps, *source = in + line * pitch, *end = source + taps;
#pragma clang loop unroll(disable)
  do
    accumulate(sums, first, last, weight++, -(ptrdiff_t)taps, source, vl);
  while (++source != end);
}

// Three rows of output share each line of input that they all need. n is at least 3, and taps at least 2.
KERNEL convolve(const float *in, const float *weights, float *out, int size, int tap_count) {
  const size_t n = size, taps = tap_count, pitch = n + taps - 1;
  for (size_t y = 0; y < n; y += 3) {
    y = y + 3 <= n ? y : n - 3;
    for (size_t x = 0, vl; x < n; x += vl) {
      vl = __riscv_vsetvl_e32m8(n - x);
      vfloat32m8_t upper = __riscv_vfmv_v_f_f32m8(0, vl), middle = upper, lower = upper;
      const Sums sums = {{&upper, &middle, &lower}};
      const float *corner = in + y * pitch + x;
      add_line(sums, 0, 0, weights, corner, 0, pitch, taps, vl);
      add_line(sums, 0, 1, weights, corner, 1, pitch, taps, vl);
      for (size_t line = 2; line < taps; ++line)
        add_line(sums, 0, 2, weights, corner, line, pitch, taps, vl);
      add_line(sums, 1, 2, weights, corner, taps, pitch, taps, vl);
      add_line(sums, 2, 2, weights, corner, taps + 1, pitch, taps, vl);
      for (int r = 0; r < 3; ++r)
        __riscv_vse32(out + (y + r) * n + x, *sums.row[r], vl);
    }
  }
}
