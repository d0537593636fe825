// With CL_R, CL_UNSIGNED_INT8 and a sampler that clamps to the edge, a read is one load of a byte, with no branch.
// RUN: rvx-opt %this --format 0=0x10DA10B0 --sampler 1=0x12 \
// RUN:   -p 'lower,make-item-function,assume-arguments,sroa,bind-images,inline-deferred,bind-images,simplifycfg,dce' \
// RUN:   | FileCheck %this --implicit-check-not='br i1' --implicit-check-not=@_ZN8deferred --implicit-check-not='load <'
// CHECK: load i32, {{.*}} !range {{.*}} !invariant.load
// CHECK: load i8,
kernel void k(read_only image2d_t image, sampler_t sampler, global uint *out) {
  *out = read_imageui(image, sampler, (int2)(get_global_id(0), get_global_id(1))).x;
}

// For any format, a few reads are inlined and many stay calls, unless the code is to be checked.
// RUN: rvx-opt %this -p lower,make-item | FileCheck %this --check-prefix=INLINED --implicit-check-not=@_ZN8deferred
// RUN: rvx-opt %this -k many -p lower,make-item | FileCheck %this --check-prefix=MANY
// RUN: rvx-opt %this -k many -p 'lower,inline-all,inline-deferred<any-format>' \
// RUN:   | FileCheck %this --check-prefix=INLINED --implicit-check-not=@_ZN8deferred
// INLINED: load <4 x i32>
// MANY-COUNT-32: call {{.*}} @_ZN8deferred
#define READ(x) read_imagef(image, sampler, (float2)(get_global_id(0), x))
#define FOUR(x) READ(x) + READ(x + 1) + READ(x + 2) + READ(x + 3)
kernel void many(read_only image2d_t image, sampler_t sampler, global float4 *out) {
  *out = FOUR(0) + FOUR(4) + FOUR(8) + FOUR(12) + FOUR(16) + FOUR(20) + FOUR(24) + FOUR(28);
}
