// DEFINE: %{unrolled} = rvx-opt %this --local 64 -p lower,make-item,prepare-control-flow,unroll-walks
// RUN: %{unrolled} -k rows | FileCheck %this --check-prefix UNROLLED
// RUN: %{unrolled} -k columns | FileCheck %this --check-prefix KEPT --implicit-check-not rvx.loop.unrolled
// RUN: %{unrolled} -k ragged | FileCheck %this --check-prefix KEPT --implicit-check-not rvx.loop.unrolled
// RUN: rvx-opt %this --local 64 -k rows --cpu sifive-x280 --vlen 512 -q -p lower,make-item,vectorize | FileCheck %this

// CHECK: remark: {{.*}} 8 by record
// UNROLLED-COUNT-9: load float
// UNROLLED-DAG: !"rvx.loop.unrolled", i32 8
// UNROLLED-DAG: !"rvx.loop.remainder", i32 8
kernel void rows(global const float *in, global float *out, int n) {
  int i = get_global_id(0);
  float sum = 0;
  for (int k = 0; k < n; ++k)
    sum += in[i * n + k];
  out[i] = sum;
}

// KEPT: load float
kernel void columns(global const float *in, global float *out, int n) {
  int i = get_global_id(0);
  float sum = 0;
  for (int k = 0; k < n; ++k)
    sum += in[k * 64 + i];
  out[i] = sum;
}

kernel void ragged(global const float *in, global float *out, int n) {
  int i = get_global_id(0);
  float sum = 0;
  for (int k = 0; k < i; ++k)
    sum += in[i * n + k];
  out[i] = sum;
}
