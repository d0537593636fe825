// Six of the workloads in RVV intrinsics, written for the fewest cycles on cores that issue in order. One work-item
// does all the work, so they pay for no dispatch either. Each takes the arguments of its OpenCL C, then the launch's
// global size. Most load the next vector before they use the last, so that the loads overlap the arithmetic.
#include <riscv_vector.h>
#include <stddef.h>
#include <stdint.h>

#define KERNEL __attribute__((annotate("rvx.kernel"))) void
#define INLINE static inline __attribute__((always_inline))

KERNEL saxpy(const float *x, const float *y, float *out, float a, int size, int items) {
  const size_t n = size, full = __riscv_vsetvlmax_e32m8();
  size_t i = 0;
  if (n >= 2 * full)
    for (vfloat32m8_t xs = __riscv_vle32_v_f32m8(x, full); i + 2 * full <= n; i += full) {
      const vfloat32m8_t ys = __riscv_vle32_v_f32m8(y + i, full), next = __riscv_vle32_v_f32m8(x + i + full, full);
      __riscv_vse32(out + i, __riscv_vfmacc(ys, a, xs, full), full);
      xs = next;
    }
  for (size_t vl; i < n; i += vl) {
    vl = __riscv_vsetvl_e32m8(n - i);
    const vfloat32m8_t ys = __riscv_vle32_v_f32m8(y + i, vl);
    __riscv_vse32(out + i, __riscv_vfmacc(ys, a, __riscv_vle32_v_f32m8(x + i, vl), vl), vl);
  }
}

// The sums of four rows of results, which share each load.
enum { rows = 4 };
typedef struct {
  vfloat32m4_t *row[rows];
} Sums;

/// Adds weight[r * step] * values to the sums of the rows from `first` to `last`.
INLINE void accumulate(Sums sums, int first, int last, const float *weight, ptrdiff_t step, vfloat32m4_t values,
                       size_t vl) {
#pragma unroll
  for (int r = 0; r < rows; ++r)
    if (r >= first && r <= last)
      *sums.row[r] = __riscv_vfmacc(*sums.row[r], weight[r * step], values, vl);
}

// n is a multiple of 8.
KERNEL gemm_naive(const float *a, const float *b, float *c, int size, int width, int height) {
  enum { steps = 8 };
  const size_t n = size;
  for (size_t y = 0; y < n; y += rows)
    for (size_t x = 0, vl; x < n; x += vl) {
      vl = __riscv_vsetvl_e32m4(n - x);
      vfloat32m4_t s0 = __riscv_vfmv_v_f_f32m4(0, vl), s1 = s0, s2 = s0, s3 = s0;
      const Sums sums = {{&s0, &s1, &s2, &s3}};
      const float *from = b + x;
      vfloat32m4_t values = __riscv_vle32_v_f32m4(from, vl);
      for (size_t k = 0; k < n; k += steps) {
#pragma unroll
        for (size_t step = 0; step < steps; ++step) {
          from += step + 1 < steps || k + steps < n ? n : 0;
          const vfloat32m4_t next = __riscv_vle32_v_f32m4(from, vl);
          accumulate(sums, 0, rows - 1, a + y * n + k + step, n, values, vl);
          values = next;
        }
      }
#pragma unroll
      for (int r = 0; r < rows; ++r)
        __riscv_vse32(c + (y + r) * n + x, *sums.row[r], vl);
    }
}

// For the workload's filter of 5 x 5, whose weights stay in registers. n is a multiple of 4.
KERNEL convolve(const float *restrict in, const float *restrict weights, float *restrict out, int size, int tap_count,
                int width, int height) {
  enum { taps = 5 };
  const size_t n = size, pitch = n + taps - 1;
  for (size_t y = 0; y < n; y += rows)
    for (size_t x = 0, vl; x < n; x += vl) {
      vl = __riscv_vsetvl_e32m4(n - x);
      vfloat32m4_t s0 = __riscv_vfmv_v_f_f32m4(0, vl), s1 = s0, s2 = s0, s3 = s0;
      const Sums sums = {{&s0, &s1, &s2, &s3}};
#pragma unroll
      for (int line = 0; line < taps + rows - 1; ++line) {
#pragma unroll
        for (int column = 0; column < taps; ++column) {
          const vfloat32m4_t values = __riscv_vle32_v_f32m4(in + (y + line) * pitch + x + column, vl);
          accumulate(sums, line - taps + 1, line, weights + line * taps + column, -taps, values, vl);
        }
      }
#pragma unroll
      for (int r = 0; r < rows; ++r)
        __riscv_vse32(out + (y + r) * n + x, *sums.row[r], vl);
    }
}

INLINE vuint8m2_t spread(vuint8m2x3_t pixels, size_t vl) {
  const vuint8m2_t r = __riscv_vget_u8m2(pixels, 0), g = __riscv_vget_u8m2(pixels, 1), b = __riscv_vget_u8m2(pixels, 2);
  return __riscv_vsub(__riscv_vmaxu(r, __riscv_vmaxu(g, b, vl), vl), __riscv_vminu(r, __riscv_vminu(g, b, vl), vl), vl);
}

// A record split. The number of pixels is a multiple of what four registers hold.
KERNEL saturation(const uint8_t *rgb, uint8_t *out, int items) {
  const size_t n = items, vl = __riscv_vsetvlmax_e8m2();
  vuint8m2x3_t first = __riscv_vlseg3e8_v_u8m2x3(rgb, vl);
  for (size_t i = 0; i < n; i += 2 * vl) {
    const vuint8m2x3_t second = __riscv_vlseg3e8_v_u8m2x3(rgb + 3 * (i + vl), vl);
    __riscv_vse8(out + i, spread(first, vl), vl);
    first = __riscv_vlseg3e8_v_u8m2x3(rgb + 3 * (i + 2 * vl < n ? i + 2 * vl : i), vl);
    __riscv_vse8(out + i + vl, spread(second, vl), vl);
  }
}

// Dot products of int8. Four rows share each row of weights. The depth and the height are multiples of 8.
KERNEL dense_i8(const int8_t *in, const int8_t *weights, int8_t *out, int depth, int width, int items, int height) {
  enum { steps = 8 };
  for (ptrdiff_t y = 0; y < height; y += rows)
    for (ptrdiff_t x = 0, vl; x < width; x += vl) {
      vl = __riscv_vsetvl_e32m4(width - x);
      vint32m4_t s0 = __riscv_vmv_v_x_i32m4(0, vl), s1 = s0, s2 = s0, s3 = s0;
      vint32m4_t *const sums[rows] = {&s0, &s1, &s2, &s3};
      for (ptrdiff_t k = 0; k < depth; k += steps) {
#pragma unroll
        for (ptrdiff_t step = 0; step < steps; ++step) {
          const vint16m2_t row = __riscv_vsext_vf2(__riscv_vle8_v_i8m1(weights + (k + step) * width + x, vl), vl);
#pragma unroll
          for (int r = 0; r < rows; ++r)
            *sums[r] = __riscv_vwmacc(*sums[r], in[(y + r) * depth + k + step], row, vl);
        }
      }
#pragma unroll
      for (int r = 0; r < rows; ++r) {
        const vint16m2_t scaled = __riscv_vnclip(__riscv_vmax(*sums[r], 0, vl), 10, __RISCV_VXRM_RDN, vl);
        __riscv_vse8(out + (y + r) * width + x, __riscv_vnclip(scaled, 0, __RISCV_VXRM_RDN, vl), vl);
      }
    }
}

// A lane that has left the set goes on computing, but no longer counts.
KERNEL mandelbrot(int32_t *steps, int n, int limit, int width, int height) {
  for (int row = 0; row < height; ++row)
    for (size_t column = 0, vl; column < (size_t)width; column += vl) {
      vl = __riscv_vsetvl_e32m4(width - column);
      const vfloat32m4_t ids = __riscv_vfcvt_f(__riscv_vadd(__riscv_vid_v_u32m4(vl), column, vl), vl);
      const vfloat32m4_t cx = __riscv_vfsub(__riscv_vfmul(ids, 3.0f / 256, vl), 2, vl);
      const float cy = row * (2.0f / 256) - 1;
      vfloat32m4_t x = __riscv_vfmv_v_f_f32m4(0, vl), y = x;
      vint32m4_t count = __riscv_vmv_v_x_i32m4(0, vl);
      vbool8_t inside = __riscv_vmset_m_b8(vl);
      for (int i = 0; i < limit; ++i) {
        const vfloat32m4_t xx = __riscv_vfmul(x, x, vl), yy = __riscv_vfmul(y, y, vl);
        inside = __riscv_vmand(inside, __riscv_vmfle(__riscv_vfadd(xx, yy, vl), 4, vl), vl);
        y = __riscv_vfadd(__riscv_vfmul(__riscv_vfadd(x, x, vl), y, vl), cy, vl);
        x = __riscv_vfadd(__riscv_vfsub(xx, yy, vl), cx, vl);
        count = __riscv_vadd_mu(inside, count, count, 1, vl);
        if (__riscv_vfirst(inside, vl) < 0)
          break;
      }
      __riscv_vse32(steps + row * n + column, count, vl);
    }
}
