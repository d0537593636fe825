; RUN: rvx-opt %this -p allocas-to-entry | FileCheck %this
; CHECK: entry:
; CHECK-NEXT: %late = alloca i32
; CHECK: next:
; CHECK-NEXT: store
define spir_kernel void @k() {
entry:
  br label %next
next:
  %late = alloca i32
  store i32 1, ptr %late
  ret void
}
