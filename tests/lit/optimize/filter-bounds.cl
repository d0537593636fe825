// RUN: rvx-opt %this --local 32,4 --value 2=3 -p lower,make-item | FileCheck %this

// The loop along a row is unrolled. The loop over rows stays, for skew-rows.
// CHECK:         %taps = load i32
// CHECK:         phi
// CHECK-COUNT-3: load float
// CHECK-NOT:     load float
kernel void k(global const float *in, global float *out, int taps) {
  int x = get_global_id(0), y = get_global_id(1);
  float sum = 0;
  for (int r = 0; r < taps; ++r)
    for (int c = 0; c < taps; ++c)
      sum += in[(y + r) * 100 + x + c];
  out[y * 100 + x] = sum;
}
