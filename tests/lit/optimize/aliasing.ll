; What OpenCL adds to alias analysis. A `constant` argument may be the buffer that a `global` one is.
; RUN: rvx-opt %this -p optimize-item | FileCheck %this

; CHECK-LABEL: @global_and_local(
; CHECK: ret i32 1
define i32 @global_and_local(ptr addrspace(1) %a, ptr addrspace(3) %b) {
  store i32 1, ptr addrspace(1) %a
  store i32 2, ptr addrspace(3) %b
  %x = load i32, ptr addrspace(1) %a
  ret i32 %x
}

; CHECK-LABEL: @restricted(
; CHECK: ret i32 1
define i32 @restricted(ptr noalias %first, ptr noalias %second) {
  %a = load ptr addrspace(1), ptr %first, !rvx.argument !{i32 0, i1 true, i1 false}
  %b = load ptr addrspace(1), ptr %second, !rvx.argument !{i32 1, i1 false, i1 false}
  store i32 1, ptr addrspace(1) %a
  store i32 2, ptr addrspace(1) %b
  %x = load i32, ptr addrspace(1) %a
  ret i32 %x
}

; CHECK-LABEL: @global_and_constant(
; CHECK: sub i32 %after, %before
define i32 @global_and_constant(ptr addrspace(1) %a, ptr addrspace(2) %b) {
  %before = load i32, ptr addrspace(2) %b
  store i32 1, ptr addrspace(1) %a
  %after = load i32, ptr addrspace(2) %b
  %change = sub i32 %after, %before
  ret i32 %change
}
