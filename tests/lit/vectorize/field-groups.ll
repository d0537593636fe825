; RUN: rvx-opt %this --local 64 -q -k together -p 'print<field-groups><x=16>' \
; RUN:   | FileCheck %this --check-prefix TOGETHER
; RUN: rvx-opt %this --local 64 -q -k apart -p 'print<field-groups><x=16>' \
; RUN:   | FileCheck %this --check-prefix APART
; RUN: rvx-opt %this --local 64 -q -k indices -p 'print<field-groups><x=16>' \
; RUN:   | FileCheck %this --check-prefix INDICES

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
declare i32 @__rvx_local_id(i32) memory(none) speculatable nounwind willreturn

; TOGETHER: red{{(,| \|)}} -{{(,| \|)}} blue
define void @together(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %x = call i32 @__rvx_local_id(i32 0)
  %i = zext i32 %x to i64
  %first = getelementptr [4 x i8], ptr addrspace(1) %p, i64 %i
  %third = getelementptr i8, ptr addrspace(1) %first, i64 2
  %red = load i8, ptr addrspace(1) %first
  %blue = load i8, ptr addrspace(1) %third
  ret void
}

; A load does not move past a store.
; APART:      : red{{[-|, ]*$}}
; APART-NEXT: : blue{{[-|, ]*$}}
define void @apart(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %x = call i32 @__rvx_local_id(i32 0)
  %i = zext i32 %x to i64
  %first = getelementptr [4 x i8], ptr addrspace(1) %p, i64 %i
  %third = getelementptr i8, ptr addrspace(1) %first, i64 2
  %red = load i8, ptr addrspace(1) %first
  store i8 0, ptr addrspace(1) %q
  %blue = load i8, ptr addrspace(1) %third
  ret void
}

; The same fields, through GEPs of two indices.
; INDICES: red{{(,| \|)}} -{{(,| \|)}} blue
define void @indices(ptr addrspace(1) %p) {
  %x = call i32 @__rvx_local_id(i32 0)
  %i = zext i32 %x to i64
  %first = getelementptr [4 x i8], ptr addrspace(1) %p, i64 %i, i64 0
  %third = getelementptr [4 x i8], ptr addrspace(1) %p, i64 %i, i64 2
  %red = load i8, ptr addrspace(1) %first
  %blue = load i8, ptr addrspace(1) %third
  ret void
}
