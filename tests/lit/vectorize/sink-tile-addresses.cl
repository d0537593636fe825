// RUN: rvx-opt %this --local 16 --cpu spacemit-x60 -k large -p lower,make-item,make-work-group | FileCheck %this
// RUN: rvx-opt %this --local 16 --cpu spacemit-x60 -k small -p lower,make-item,make-work-group,sink-tile-addresses \
// RUN:   | FileCheck %this --check-prefix KEPT

#define PRODUCT(name, depth)                                                                      \
  kernel void name(global const double *a, global const double *tile, global double *c, int n) { \
    size_t x = get_local_id(0);                                                                   \
    for (int y = 0; y < n; ++y) {                                                                 \
      double sum = 0;                                                                             \
      _Pragma("unroll") for (int k = 0; k < depth; ++k) sum += a[y * depth + k] * tile[k * 16 + x]; \
      c[y * 16 + x] = sum;                                                                        \
    }                                                                                             \
  }

// CHECK:      {{^}}.preheader:
// CHECK:      %[[AT:.*]] = getelementptr i8, ptr addrspace(1) %{{.*}}, i64 1920
// CHECK:      load <16 x double>, ptr addrspace(1) %[[AT]]
PRODUCT(large, 32)

// KEPT:      getelementptr i8, ptr addrspace(1) %{{.*}}, i64 896
// KEPT-NEXT: br label %.preheader
PRODUCT(small, 8)
