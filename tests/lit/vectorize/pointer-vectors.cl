// RUN: rvx-opt %this --local 255 -q -p lower,make-item,make-work-group | FileCheck %this

// The lanes compare two vectors of pointers into one buffer. rvx-opt fails if any of LLVM's passes leaves invalid IR.
// CHECK: lanes along x
kernel void walk(global const uint *words, global uint *out) {
  int x = get_global_id(0);
  uint sum = 0;
  for (global const uint *p = words + x, *end = p + (words[x] & 31); p != end; ++p)
    sum = sum * 3 + *p;
  out[x] = sum;
}
