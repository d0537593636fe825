; RUN: rvx-opt %this -p internalize-others | FileCheck %this
; CHECK: @table = internal constant
; CHECK: define spir_kernel void @k()
; CHECK: define internal void @helper()
; CHECK: declare void @builtin()
@table = constant i32 1
define spir_kernel void @k() {
  ret void
}
define void @helper() {
  ret void
}
declare void @builtin()
