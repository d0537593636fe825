; RUN: rvx-opt %this -p lower-opaque-types | FileCheck %this --implicit-check-not=spirv.
; CHECK: define void @f(ptr addrspace(1) %{{.*}}, ptr addrspace(2) %{{.*}})
; CHECK-NEXT: alloca [2 x ptr]
; CHECK-NEXT: call void @read(ptr addrspace(1) %{{.*}}, ptr addrspace(2) %{{.*}})
define void @f(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %image, target("spirv.Sampler") %sampler) {
  %events = alloca [2 x target("spirv.Event")]
  call void @read(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %image, target("spirv.Sampler") %sampler)
  ret void
}
declare void @read(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0), target("spirv.Sampler"))
