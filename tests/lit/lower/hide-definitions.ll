; A program's own function may have the name of one of the library's.
; RUN: rvx-opt %this -p hide-definitions | FileCheck %this
; CHECK: define spir_kernel void @k()
; CHECK: define internal float @_Z3sinf.own(
; CHECK: define internal void @helper()
define spir_kernel void @k() {
  ret void
}
define spir_func float @_Z3sinf(float %x) {
  ret float %x
}
define spir_func void @helper() {
  ret void
}
