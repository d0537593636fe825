// A grid-stride loop becomes a function that runs one iteration, and says whether there was one.
// RUN: rvx-opt %this -k strided -p 'prepare-part<sweep>' | FileCheck %this
// RUN: rvx-opt %this -k strided -p prepare-part,split-sweep | FileCheck %this
// CHECK: define {{.*}}i1 @strided(ptr addrspace(1) %0, i64 %1, i64 [[N:%.+]])
// CHECK-NOT: phi
// CHECK: mul nuw nsw i64 [[N]],
// CHECK-DAG: ret i1 false
// CHECK-DAG: ret i1 true
kernel void strided(global int *x, ulong n) {
  for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
    x[i] = 0;
}

// RUN: not rvx-opt %this -k stores_first -p 'prepare-part<sweep>' 2>&1 | FileCheck %this --check-prefix=REFUSED
// REFUSED: error: the kernel 'stores_first' is not one loop
kernel void stores_first(global int *x, ulong n) {
  x[n] = 1;
  for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
    x[i] = 0;
}
