; The SPIR-V translator leaves `volatile` out of a name. A name that is like none of the library's stays.
; RUN: rvx-opt %this -p reconcile-builtin-names | FileCheck %this
; CHECK: call i32 @_Z10atomic_addPU3AS1Vii(
; CHECK: call void @_Z7unknowni(
define void @f(ptr addrspace(1) %p) {
  call i32 @_Z10atomic_addPU3AS1ii(ptr addrspace(1) %p, i32 1)
  call void @_Z7unknowni(i32 1)
  ret void
}
declare i32 @_Z10atomic_addPU3AS1ii(ptr addrspace(1), i32)
declare void @_Z7unknowni(i32)
