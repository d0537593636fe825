; RUN: rvx-opt %this -p normalize-module | FileCheck %this --implicit-check-not=optnone --implicit-check-not=target-cpu
; RUN: rvx-opt %this -p import-c | FileCheck %this --implicit-check-not=optnone --implicit-check-not=target-cpu
; CHECK: target triple = "spir64-unknown-unknown"
target triple = "riscv64"

; An `inline` function is a definition. An unsigned index may step back. Null is zero in every address space.
; CHECK: define linkonce_odr i1 @f(
; CHECK-NEXT: getelementptr inbounds i32,
; CHECK-NEXT: icmp eq ptr addrspace(1) %{{.*}}, null
define available_externally i1 @f(ptr addrspace(1) %p, i64 %i) noinline optnone "target-cpu"="generic" {
  %q = getelementptr inbounds nuw i32, ptr addrspace(1) %p, i64 %i
  %is_null = icmp eq ptr addrspace(1) %q, addrspacecast (ptr addrspace(4) null to ptr addrspace(1))
  ret i1 %is_null
}
