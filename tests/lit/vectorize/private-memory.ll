; RUN: rvx-opt %this --local 64 -q -k plain -p 'lay-out-private-memory,print<forms><x=16>' \
; RUN:   | FileCheck %this --check-prefix PLAIN
; RUN: rvx-opt %this --local 64 -q -k escapes -p 'lay-out-private-memory,print<forms><x=16>' \
; RUN:   | FileCheck %this --check-prefix ESCAPES
; RUN: rvx-opt %this --local 64 -q -k plain -p vectorize | FileCheck %this --check-prefix CHUNK
; RUN: rvx-opt %this --local 64 -k plain -p 'prepare-values,emit-chunk<x=16>' | FileCheck %this --check-prefix SIZE

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
declare i32 @__rvx_local_id(i32) memory(none) speculatable nounwind willreturn

; The lanes' elements are interleaved, so an index that they share is contiguous.
; PLAIN: store to {{.*}}: contiguous
; PLAIN: first: contiguous
; CHUNK: 64 lanes along x: 3 contiguous{{$}}
; SIZE:  alloca [640 x i8]
define void @plain(ptr addrspace(1) %p, i32 %n) {
  %array = alloca [10 x i32]
  %x = call i32 @__rvx_local_id(i32 0)
  %i = zext i32 %x to i64
  %element = getelementptr inbounds [10 x i32], ptr %array, i32 0, i32 %n
  store i32 %x, ptr %element
  %first = load i32, ptr %array
  %own = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %i
  store i32 %first, ptr addrspace(1) %own
  ret void
}

; Another function expects the usual layout, so the lanes' arrays lie side by side.
; ESCAPES: first: strided
declare void @fill(ptr)
define void @escapes(ptr %p) {
  %array = alloca [10 x i32]
  call void @fill(ptr %array)
  %first = load i32, ptr %array
  store i32 %first, ptr %p
  ret void
}
