; RUN: rvx-opt %this -p narrow-component-stores | FileCheck %this

; CHECK-LABEL: @one_component(
; CHECK: [[Z:%.+]] = getelementptr i32, ptr addrspace(1) %p, i64 2
; CHECK-NEXT: store i32 %{{.*}}, ptr addrspace(1) [[Z]], align 8
; CHECK-NEXT: ret void
define void @one_component(ptr addrspace(1) %p, i32 %x) {
  %old = load <4 x i32>, ptr addrspace(1) %p
  %new = insertelement <4 x i32> %old, i32 %x, i64 2
  store <4 x i32> %new, ptr addrspace(1) %p, align 16
  ret void
}

; The store in between may have changed the other components, which must get their old values back.
; CHECK-LABEL: @after_a_write(
; CHECK: store <4 x i32> %new
define void @after_a_write(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %x) {
  %old = load <4 x i32>, ptr addrspace(1) %p
  store i32 0, ptr addrspace(1) %q
  %new = insertelement <4 x i32> %old, i32 %x, i64 2
  store <4 x i32> %new, ptr addrspace(1) %p
  ret void
}
