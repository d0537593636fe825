// RUN: rvx compile %this --device spacemit-x60 --local-size 64,8 --remarks --emit asm -o /dev/null 2>&1 | FileCheck %this

// With 64 lanes there are four register groups: for the mask, the zeros, the sum and one load. This needs a fifth.
// CHECK: 32 lanes along x
kernel void edge_is_zero(global const float *restrict in, global float *restrict out, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1), at = y * width + x;
  if (x > 0 && y > 0 && x < width - 1 && y < height - 1) {
    float above = in[at - width], below = in[at + width];
    float sum = 2 * above + 3 * below;
    sum = fma(5, above, fma(7, in[at - 1], sum));
    out[at] = fma(9, in[at + 1], sum);
  } else {
    out[at] = 0;
  }
}
