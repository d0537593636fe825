// DEFINE: %{ahead} = rvx-opt %this --local 64 -p lower,make-item,prepare-control-flow,load-ahead
// RUN: %{ahead} -k lists | FileCheck %this
// RUN: %{ahead} -k rows | FileCheck %this --check-prefix KEPT --implicit-check-not ahead:
// RUN: %{ahead} -k stores | FileCheck %this --check-prefix KEPT --implicit-check-not ahead:
// RUN: %{ahead} -k stops | FileCheck %this --check-prefix KEPT --implicit-check-not ahead:
// RUN: rvx-opt %this --local 64 -k lists -q -p lower,make-item,vectorize | FileCheck %this --check-prefix LANES
// RUN: rvx-opt %this --local 64 -k near -p lower,make-item,prepare-control-flow,prepare-loops,prepare-values,'emit-chunk<x=8>' \
// RUN:   | FileCheck %this --check-prefix CHUNK

// CHECK:      %current = phi i32 [ %{{.*}} ], [ %next,
// CHECK:      br i1 %{{.*}}, label %ahead,
// CHECK:      ahead:
// CHECK:      %[[LOADED:.*]] = load i32
// CHECK:      %next = phi i32 [ %[[LOADED]], %ahead ], [ poison,
// CHECK:      sext i32 %current
// LANES: lanes along x: 4 contiguous, 1 indexed
kernel void lists(global const int *counts, global const int *list, global const float *x, global float *out, long n) {
  size_t i = get_global_id(0);
  float sum = 0;
  for (int k = 0; k < counts[i]; ++k)
    sum += x[list[k * n + i]];
  out[i] = sum;
}

// KEPT: load i32
kernel void rows(global const int *counts, global const int *list, global const float *x, global float *out, long n) {
  size_t i = get_global_id(0);
  float sum = 0;
  for (int k = 0; k < counts[i]; ++k)
    sum += x[list[i * n + k]];
  out[i] = sum;
}

// The store may change the next entry.
kernel void stores(global const int *counts, global const int *list, global int *x, long n) {
  size_t i = get_global_id(0);
  for (int k = 0, count = counts[i]; k < count; ++k)
    x[list[k * n + i]] = k;
}

// There may be no next entry, and that is not known at the top.
kernel void stops(global const int *list, global const float *x, global int *out, long n) {
  size_t i = get_global_id(0);
  int k = 0;
  while (x[list[k * n + i]] > 0)
    ++k;
  out[i] = k;
}

// No test of the mask stands before the early load, and one select updates the sum, also for lanes that have left.
// CHUNK:      {{^}}ahead{{[0-9]*}}:
// CHUNK-NOT:  br
// CHUNK:      llvm.masked.load
// CHUNK:      asm sideeffect "", "~{memory}"
// CHUNK:      %[[SUM:.*]] = fadd <8 x float> %[[OLD:[^,]*]],
// CHUNK:      select <8 x i1> %{{.*}}, <8 x float> %[[SUM]], <8 x float> %[[OLD]]
// CHUNK-NOT:  select <8 x i1> %{{.*}}, <8 x float> %{{.*}}, <8 x float> %[[OLD]]
kernel void near(global const int *counts, global const int *list, global const float *x, global float *out, long n) {
  size_t i = get_global_id(0);
  float sum = 0;
  for (int k = 0; k < counts[i]; ++k) {
    int j = list[k * n + i];
    if (x[j] > 0)
      sum += x[j + 1];
  }
  out[i] = sum;
}
