// DEFINE: %{counted} = rvx-opt %this --local 64 -p lower,make-item,simplify-control-flow,count-searches
// RUN: %{counted} --options -DSIZE=16 | FileCheck %this --check-prefix COUNTED
// RUN: %{counted} --options -DSIZE=12 | FileCheck %this --check-prefix KEPT --implicit-check-not unroll.full
// RUN: %{counted} --options -DSIZE=size | FileCheck %this --check-prefix KEPT --implicit-check-not unroll.full
// RUN: rvx-opt %this --local 64 --options -DSIZE=16 -q -p lower,make-item,vectorize | FileCheck %this

// Among 12 entries, some searches take a step more than others.
// COUNTED:   udiv i32 {{.*}}, 2
// COUNTED:   icmp {{ne|eq}} i32 {{.*}}, 4
// COUNTED:   llvm.loop.unroll.full
// KEPT:      phi i32
// CHECK:     lanes along x: {{.*}} from a table in registers
kernel void search(global int *values, constant int *edges, int size) {
  int value = values[get_global_id(0)], low = 0, high = SIZE;
  while (high - low > 1) {
    int middle = (low + high) / 2;
    if (value < edges[middle])
      high = middle;
    else
      low = middle;
  }
  values[get_global_id(0)] = low;
}
