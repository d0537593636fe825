// RUN: rvx-opt %this -p lower,make-item-function,fill-uninitialized | FileCheck %this --check-prefix=FILLED
// FILLED: [[ARRAY:%.+]] = alloca [5 x float]
// FILLED-NEXT: call void @llvm.memset.p0.i64(ptr {{.*}}[[ARRAY]], i8 %{{.*}}, i64 20,
// FILLED: [[PADDED:%.+]] = insertelement <4 x float> %{{.*}}, i64 3
// FILLED-NEXT: store <4 x float> [[PADDED]], ptr addrspace(1)

// RUN: rvx-opt %this -p lower,make-item-function,sroa,log-accesses | FileCheck %this --check-prefix=LOGGED
// LOGGED-LABEL: define {{.*}}@_pocl_kernel_k_workgroup(
// LOGGED: call void @[[APPEND:[^(]+]]({{.*}}, i32 16,
// LOGGED-NEXT: store <4 x float>
// LOGGED: call void @[[APPEND]](
// LOGGED-NEXT: call void @__rvx_barrier()
kernel void k(global float3 *out, int i) {
  float array[5];
  *out = array[i];
  barrier(CLK_GLOBAL_MEM_FENCE);
}
