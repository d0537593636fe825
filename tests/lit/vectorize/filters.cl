// RUN: rvx-opt %this --cpu spacemit-x60 --local 32,8 -q -k blur -p lower,make-item,vectorize | FileCheck %this --check-prefix BLUR
// RUN: rvx-opt %this --cpu spacemit-x60 --local 32,4 -k centred -p lower,make-item,vectorize | FileCheck %this --check-prefix SKEWED
// RUN: rvx-opt %this --cpu spacemit-x60 --local 32,4 -k offset -p lower,make-item,vectorize | FileCheck %this --check-prefix SKEWED

// These start from source, so that they notice when LLVM's optimiser finds a new form for an index.

// BLUR: remark: {{.*}} 4 contiguous{{$}}
kernel void blur(global const float *in, global float *out, int width) {
  int x = get_global_id(0), y = get_global_id(1);
  float sum = 0;
  for (int dx = -1; dx <= 1; ++dx)
    sum += in[y * width + clamp(x + dx, 0, width - 1)];
  out[y * width + x] = sum;
}

// SKEWED: remark: 32 lanes along x for 4 rows along y
// SKEWED: skewed:
kernel void centred(global const float *in, constant float *weights, global float *out, int n, int radius) {
  int x = get_global_id(0), y = get_global_id(1);
  float sum = 0;
  for (int r = -radius; r <= radius; ++r)
    for (int c = -radius; c <= radius; ++c)
      sum += weights[(r + radius) * (2 * radius + 1) + c + radius] *
             in[clamp(y + r, 0, n - 1) * n + clamp(x + c, 0, n - 1)];
  out[y * n + x] = sum;
}

kernel void offset(global const float *in, constant float *weights, global float *out, int n, int taps) {
  int x = get_global_id(0), y = get_global_id(1);
  float sum = 0;
  for (int r = 0; r < taps; ++r)
    for (int c = 0; c < taps; ++c)
      sum += weights[r * taps + c] * in[(y + r - taps / 2) * n + x + c - taps / 2];
  out[y * n + x] = sum;
}
