// In lanes, an estimate is one instruction.
// RUN: rvx-opt %this --local 64 -p lower,make-item,vectorize | FileCheck %this --implicit-check-not='fdiv <'
// CHECK-DAG: call {{.*}} @llvm.riscv.vfrec7.
// CHECK-DAG: call {{.*}} @llvm.riscv.vfrsqrt7.
kernel void k(global float *p) { p[get_global_id(0)] = native_recip(native_rsqrt(p[get_global_id(0)])); }

// In scalar code it comes from a table.
// RUN: rvx-opt %this -p lower,make-item,inline-estimates,always-inline | FileCheck %this --check-prefix=SCALAR
// SCALAR-LABEL: define {{.*}} @_pocl_kernel_k_workgroup
// SCALAR-NOT: call {{.*}}estimates
// SCALAR: reciprocal_table
// SCALAR-NOT: call {{.*}}estimates
// SCALAR: ret void

// A device without vectors divides.
// RUN: rvx-opt %this --isa rv64gc --vlen 0 -p link-library,choose-estimates,lower,make-item \
// RUN:   | FileCheck %this --check-prefix=DIVIDES --implicit-check-not=_table
// DIVIDES: fdiv float
