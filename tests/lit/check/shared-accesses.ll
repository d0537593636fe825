; A copy is two accesses, and private memory is left out.
; RUN: rvx-opt %this -q -p 'print<shared-accesses>' | FileCheck %this --implicit-check-not=%own
; CHECK: reads 4 bytes at %a, aligned to 4
; CHECK-DAG: writes %n bytes at %b, aligned to 1
; CHECK-DAG: reads %n bytes at %a, aligned to 1
define void @f(ptr %arguments, i64 %n) {
  %a = load ptr addrspace(1), ptr %arguments
  %b = load ptr addrspace(3), ptr %arguments
  %own = alloca i32
  %x = load i32, ptr addrspace(1) %a
  store i32 %x, ptr %own
  call void @llvm.memcpy(ptr addrspace(3) %b, ptr addrspace(1) %a, i64 %n, i1 false)
  ret void
}
