// DEFINE: %{prepared} = lower,make-item,prepare-control-flow,prepare-values
// DEFINE: %{chunk} = -p '%{prepared},unmask-full-chunks<x=16>,emit-chunk<x=16>'
// RUN: rvx-opt %this --local 64 -k guarded %{chunk} | FileCheck %this --check-prefixes BOTH
// RUN: rvx-opt %this --local 64 -k nested %{chunk} | FileCheck %this --check-prefixes BOTH
// RUN: rvx-opt %this --local 64 -k striding %{chunk} | FileCheck %this --check-prefixes BOTH
// RUN: rvx-opt %this --local 60 -k guarded %{chunk} | FileCheck %this --check-prefix MASKED --implicit-check-not 'store <'
// RUN: rvx-opt %this --local 64 -k on_data %{chunk} | FileCheck %this --check-prefix MASKED --implicit-check-not 'store <'
// RUN: rvx-opt %this --local 64 -k waits %{chunk} | FileCheck %this --check-prefix MASKED --implicit-check-not 'store <'

// BOTH-DAG: store <16 x i32>
// BOTH-DAG: call void @llvm.masked.store
// MASKED:   call void @llvm.masked.store
kernel void guarded(global int *p, int n) {
  int i = get_global_id(0);
  if (i < n)
    p[i] += 1;
}

kernel void nested(global int *p, global volatile int *flag, int n) {
  int i = get_global_id(0);
  if (i >= n)
    return;
  if (*flag > 0 && i > 3)
    p[i] = p[i - 4 + n];
}

// No scalar test can tell that all lanes pass.
kernel void on_data(global int *p, int n) {
  int i = get_global_id(0);
  if (p[i] < n)
    p[i] += 1;
}

// Chunks that ran different copies would wait at different barriers.
kernel void waits(global int *p, int n) {
  int i = get_global_id(0);
  if (i >= n)
    return;
  barrier(CLK_GLOBAL_MEM_FENCE);
  p[i] += 1;
}

kernel void striding(global int *p, int n) {
  size_t i = get_global_id(0);
  do {
    p[i] += 1;
    i += get_global_size(0);
  } while (i < n);
}
