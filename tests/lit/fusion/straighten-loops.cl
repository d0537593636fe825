// RUN: rvx-opt %this -k rows -p 'prepare-part,straighten-loops,function(simplifycfg)' | FileCheck %this
// CHECK: define {{.*}}@rows(
// CHECK-NOT: phi
// CHECK: store i32 7
// CHECK-NOT: store
// CHECK: ret void
kernel void rows(global int *x, int rows) {
  for (int y = 0; y < rows; ++y)
    x[y] = 7;
}
