// DEFINE: %{forms} = rvx-opt %this --local 16 -p 'lower,make-item,prepare-control-flow,prepare-values,transpose-locals<x=16>,print<forms><x=16>'
// RUN: %{forms} -k columns | FileCheck %this --check-prefix MOVED --implicit-check-not ': strided'
// RUN: %{forms} -k columns --stack 4096 | FileCheck %this --check-prefix KEPT --implicit-check-not transposed
// RUN: %{forms} -k bytes_too | FileCheck %this --check-prefix KEPT --implicit-check-not transposed
// RUN: %{forms} -k atomic_too | FileCheck %this --check-prefix KEPT --implicit-check-not transposed
// RUN: %{forms} -k rows_too | FileCheck %this --check-prefix KEPT --implicit-check-not transposed

#define FILL_AND_SUM(place) \
  local int tile[16][17]; \
  int l = get_local_id(0), sum = 0; \
  for (int k = 0; k < n; ++k) \
    tile[l][k] = p[16 * k + l]; \
  barrier(CLK_LOCAL_MEM_FENCE); \
  for (int k = 0; k < n; ++k) \
    sum += place;

// MOVED: .transposed = external addrspace(3) global [272 x [4 x i8]]
// KEPT:  : strided
kernel void columns(global int *p, int n) {
  FILL_AND_SUM(tile[l][n - 1 - k])
  p[l] = sum;
}

kernel void bytes_too(global int *p, int n) {
  FILL_AND_SUM(tile[l][k])
  p[l] = sum + ((local char *)tile)[n];
}

kernel void atomic_too(global int *p, int n) {
  FILL_AND_SUM(tile[l][k])
  p[l] = sum + atomic_inc(&tile[0][0]);
}

// As many accesses would stop being contiguous as would start.
kernel void rows_too(global int *p, int n) {
  FILL_AND_SUM(tile[k][l])
  p[l] = sum;
}
