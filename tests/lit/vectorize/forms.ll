; RUN: rvx-opt %this --local 64 -q -p 'print<forms><x=16>' | FileCheck %this

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
declare i32 @__rvx_local_id(i32) memory(none) speculatable nounwind willreturn

; Each access takes the cheapest form that its address allows.
define void @item(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) {
  %x = call i32 @__rvx_local_id(i32 0)
  %i = zext i32 %x to i64
; CHECK: at: affine
  %at = getelementptr i32, ptr addrspace(1) %p, i64 %i
  %far = getelementptr [100 x i32], ptr addrspace(1) %p, i64 %i
; CHECK: once: scalar{{$}}
  %once = load i32, ptr addrspace(1) %p
; CHECK: row: contiguous
  %row = load i32, ptr addrspace(1) %at
; CHECK: column: strided
  %column = load i32, ptr addrspace(1) %far
; CHECK: watched: scalarised
  %watched = load volatile i32, ptr addrspace(1) %at
; CHECK: misaligned: scalarised
  %misaligned = load i32, ptr addrspace(1) %at, align 1
; CHECK: gathered: indexed
  %anywhere = getelementptr i32, ptr addrspace(1) %q, i32 %row
  %gathered = load i32, ptr addrspace(1) %anywhere
; CHECK: shared: broadcast
  %line = udiv i32 %x, %n
  %wide = zext i32 %line to i64
  %start = getelementptr i32, ptr addrspace(1) %p, i64 %wide
  %shared = load i32, ptr addrspace(1) %start
; CHECK: store to q: last lane
  store i32 %x, ptr addrspace(1) %q
; CHECK: sum: combined atomic
  %sum = atomicrmw add ptr addrspace(1) %q, i32 %row monotonic
; CHECK: each: scalarised
  %each = atomicrmw add ptr addrspace(1) %anywhere, i32 1 monotonic
; CHECK: order: vector
  %order = call i8 @llvm.scmp.i8.i32(i32 %row, i32 %n)
  ret void
}
