// DEFINE: %{shared} = rvx-opt %this --local 32,4 -p 'lower,make-item,prepare-control-flow,merge-rows<dimension=1;rows=2>,share-row-loads'
// RUN: %{shared} -k column | FileCheck %this --check-prefix SHARED --implicit-check-not rvx.row
// RUN: %{shared} -k after_store | FileCheck %this --check-prefix KEPT

// Two rows need four lines of the input, not six.
// SHARED-COUNT-4: load float
// SHARED-NOT:     load float
// SHARED-COUNT-2: store float
kernel void column(global const float *in, global float *out) {
  int x = get_global_id(0), y = get_global_id(1);
  out[y * 100 + x] = in[y * 100 + x] + in[(y + 1) * 100 + x] + in[(y + 2) * 100 + x];
}

// A work-item's own store may change what it loads next.
// KEPT-COUNT-6: load float
kernel void after_store(global const float *in, global float *out, global float *more) {
  int x = get_global_id(0), y = get_global_id(1);
  more[y * 100 + x] = in[y * 100 + x];
  out[y * 100 + x] = in[(y + 1) * 100 + x] + in[(y + 2) * 100 + x];
}
