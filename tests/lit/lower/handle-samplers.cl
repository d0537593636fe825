// RUN: rvx-opt %this -p handle-samplers | FileCheck %this
// CHECK-NOT: call {{.*}}@__translate_sampler_initializer
// CHECK: call {{.*}}@_Z11read_imagef{{.*}} inttoptr (i64 20 to ptr addrspace(2))
constant sampler_t sampler = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
kernel void k(read_only image2d_t image, global float4 *out) { *out = read_imagef(image, sampler, (int2)0); }
