// RUN: rvx compile %this --device spacemit-x60 --local-size 16 --emit asm -o - | FileCheck %this

// The machine scheduler would load the whole tile first, and spill most of it. The only vector stores are the results'.
// CHECK-COUNT-4: {{vs4r.v|vse64.v}}
// CHECK-NOT:     {{vs4r.v|vse64.v}}
kernel void tile(global const double *a, global const double *b, global double *c, int n) {
  size_t x = get_local_id(0);
  for (int y = 0; y < n; ++y) {
    double s0 = 0, s1 = 0, s2 = 0, s3 = 0;
#pragma unroll
    for (int k = 0; k < 16; ++k) {
      global const double *row = b + k * 64 + x;
      double f = a[y * 16 + k];
      s0 += f * row[0], s1 += f * row[16], s2 += f * row[32], s3 += f * row[48];
    }
    global double *out = c + y * 64L + x;
    out[0] += s0, out[16] += s1, out[32] += s2, out[48] += s3;
  }
}
