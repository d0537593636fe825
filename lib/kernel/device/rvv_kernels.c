// The inner loops of the built-in kernels, for any vector length. Unlike the rest of the library this is riscv64 code.
// It is not inlined, since the vectoriser takes only scalar work-items.
#include <riscv_vector.h>

/// Four rows of C at a time, so that each piece of B that is loaded is used four times.
static void multiply_four_rows(const float *a, const float *b, float *c, size_t n, size_t k, size_t vl) {
  vfloat32m4_t sum0 = __riscv_vfmv_v_f_f32m4(0, vl), sum1 = sum0, sum2 = sum0, sum3 = sum0;
  for (size_t i = 0; i < k; ++i) {
    const vfloat32m4_t piece = __riscv_vle32_v_f32m4(b + i * n, vl);
    sum0 = __riscv_vfmacc(sum0, a[i], piece, vl);
    sum1 = __riscv_vfmacc(sum1, a[k + i], piece, vl);
    sum2 = __riscv_vfmacc(sum2, a[2 * k + i], piece, vl);
    sum3 = __riscv_vfmacc(sum3, a[3 * k + i], piece, vl);
  }
  __riscv_vse32(c, sum0, vl);
  __riscv_vse32(c + n, sum1, vl);
  __riscv_vse32(c + 2 * n, sum2, vl);
  __riscv_vse32(c + 3 * n, sum3, vl);
}

static void multiply_row(const float *a, const float *b, float *c, size_t n, size_t k, size_t vl) {
  vfloat32m4_t sum = __riscv_vfmv_v_f_f32m4(0, vl);
  for (size_t i = 0; i < k; ++i)
    sum = __riscv_vfmacc(sum, a[i], __riscv_vle32_v_f32m4(b + i * n, vl), vl);
  __riscv_vse32(c, sum, vl);
}

__attribute__((noinline)) void __rvx_rvv_sgemm(const float *a, const float *b, float *c, size_t rows, size_t n,
                                               size_t k) {
  for (size_t column = 0, vl; column < n; column += vl) {
    vl = __riscv_vsetvl_e32m4(n - column);
    size_t row = 0;
    for (; row + 4 <= rows; row += 4)
      multiply_four_rows(a + row * k, b + column, c + row * n + column, n, k, vl);
    for (; row < rows; ++row)
      multiply_row(a + row * k, b + column, c + row * n + column, n, k, vl);
  }
}

__attribute__((noinline)) float __rvx_rvv_sum(const float *input, size_t count) {
  const size_t lanes = __riscv_vsetvlmax_e32m8();
  vfloat32m8_t sums = __riscv_vfmv_v_f_f32m8(0, lanes);
  for (size_t done = 0, vl; done < count; done += vl) {
    vl = __riscv_vsetvl_e32m8(count - done);
    sums = __riscv_vfadd_tu(sums, sums, __riscv_vle32_v_f32m8(input + done, vl), vl);
  }
  return __riscv_vfmv_f(__riscv_vfredusum(sums, __riscv_vfmv_s_f_f32m1(0, 1), lanes));
}
