// What an iteration stores is carried to the next, whose load moves before the loop.
// RUN: rvx-opt %this --local 64 --disjoint 0,1,2 -p lower,make-item,forward-recurrences | FileCheck %this
// CHECK: %carried = phi float
// CHECK-NEXT: phi
// CHECK-COUNT-1: load float
// CHECK-NOT: load float
// CHECK: br i1
// The second store might write to x.
// RUN: rvx-opt %this --local 64 -p lower,make-item,forward-recurrences | FileCheck %this --check-prefix=KEPT
// RUN: rvx-opt %this --local 64 -k two_back -p lower,make-item,forward-recurrences | FileCheck %this --check-prefix=KEPT
// KEPT-NOT: %carried
kernel void k(global float *x, global const float *a, global float *copy, int n) {
  int row = get_global_id(0) * n;
  for (int i = 1; i < n; ++i) {
    x[row + i] = a[row + i] / x[row + (i - 1)];
    copy[row + i] = i;
  }
}

kernel void two_back(global float *x, int n) {
  int row = get_global_id(0) * n;
  for (int i = 2; i < n; ++i)
    x[row + i] = 3 / x[row + (i - 2)];
}
