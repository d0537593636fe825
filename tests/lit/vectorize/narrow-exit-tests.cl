// RUN: rvx-opt %this --local 64 -k ragged -p lower,make-item,simplify-control-flow,narrow-exit-tests \
// RUN:   | FileCheck %this --check-prefix NARROW
// RUN: rvx-opt %this --local 64 -k two_exits -p lower,make-item,simplify-control-flow,narrow-exit-tests \
// RUN:   | FileCheck %this --check-prefix WIDE

// NARROW: %exitcond{{.*}} = icmp eq i32
kernel void ragged(global const int *in, global int *out) {
  int length = out[get_global_id(0)], sum = 0;
  for (int k = 0; k < length; ++k)
    sum = sum * 3 + in[k];
  out[get_global_id(0)] = sum;
}

// WIDE: %exitcond{{.*}} = icmp eq i64
kernel void two_exits(global const int *in, global int *out) {
  int length = out[get_global_id(0)], sum = 0;
  for (int k = 0; k < length && in[k] != sum; ++k)
    sum = sum * 3 + in[k];
  out[get_global_id(0)] = sum;
}
