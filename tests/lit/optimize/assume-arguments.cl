// With disjoint buffers the sum stays in a register until the loop ends, and the width is a constant.
// RUN: rvx-opt %this --local 64 --disjoint 0,1 --value 3=8 -p lower,make-item | FileCheck %this
// CHECK: lshr i32 {{.*}}, 3
// CHECK: store float
// CHECK: phi float
// CHECK-NOT: store
// The general variant has to store in each iteration.
// RUN: rvx-opt %this --local 64 -p lower,make-item | FileCheck %this --check-prefix=GENERAL
// GENERAL: udiv
// GENERAL: fadd float
// GENERAL-NEXT: store float
kernel void k(global float *sum, global const float *in, int n, uint width) {
  uint id = get_global_id(0), row = id / width;
  for (int i = 0; i < n; ++i)
    sum[id] += in[row * n + i];
}

// A lock in one buffer may guard another, so neither is taken for `restrict`.
// RUN: rvx-opt %this -k locks --disjoint 0,1 -p lower,make-item-function,assume-arguments | FileCheck %this --check-prefix=LOCKS
// LOCKS: !{i32 0, i1 false, i1 false}
// LOCKS: !{i32 1, i1 false, i1 false}
kernel void locks(global int *lock, global int *data) {
  while (atomic_xchg(lock, 1))
    ;
  ++*data;
  atomic_xchg(lock, 0);
}
