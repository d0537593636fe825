// Only what is called is linked, and the conversions among it saturate.
// RUN: rvx-opt %this -p link-library | FileCheck %this --implicit-check-not=@_Z3cosf
// CHECK-DAG: define {{.*}}@_Z11convert_intf(
// CHECK-DAG: call i32 @llvm.fptosi.sat
// CHECK-DAG: declare {{.*}}@_Z13get_global_idj(
kernel void k(global int *out, float x) { out[get_global_id(0)] = convert_int(x); }
