; RUN: rvx-opt %this -p sink-hoisted-loads | FileCheck %this --check-prefix SINK
; RUN: rvx-opt %this -p drop-last-local-stores | FileCheck %this --check-prefix DROP

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"

; Four vectors of eight registers each. The loop may write to %d's memory, so that one stays.
; SINK-LABEL: @too_many(
; SINK:       %d = load
; SINK:       {{^}}loop:
; SINK:       %b = load
; SINK:       %c = load
; SINK-NEXT:  %abc =
define void @too_many(ptr noalias %p, ptr noalias %q, ptr noalias %r, ptr %s, ptr %out, i1 %more) {
entry:
  %a = load <64 x i32>, ptr %p
  %b = load <64 x i32>, ptr %q
  %c = load <64 x i32>, ptr %r
  %d = load <64 x i32>, ptr %s
  br label %loop
loop:
  %ab = add <64 x i32> %a, %b
  %abc = add <64 x i32> %ab, %c
  %all = add <64 x i32> %abc, %d
  store <64 x i32> %all, ptr %out
  br i1 %more, label %loop, label %done
done:
  ret void
}

; SINK-LABEL: @few(
; SINK:       %a = load
; SINK:       {{^}}loop:
define void @few(ptr noalias %p, ptr %out, i1 %more) {
entry:
  %a = load <64 x i32>, ptr %p
  br label %loop
loop:
  store <64 x i32> %a, ptr %out
  br i1 %more, label %loop, label %done
done:
  ret void
}

; DROP-LABEL: @group(
; DROP-NOT:   store i32 1
; DROP:       store i32 2
; DROP:       store volatile i32 3
; DROP:       store i32 4
; DROP:       store i32 %read
; DROP-NOT:   store i32 5
define void @group(ptr noalias %arguments, ptr noalias %context, ptr addrspace(1) noalias %out,
                   ptr addrspace(3) noalias %unknown, i1 %reads) {
  %local = load ptr addrspace(3), ptr %context
  %second = getelementptr inbounds i32, ptr addrspace(3) %local, i64 1
  store i32 1, ptr addrspace(3) %local
  store i32 2, ptr addrspace(3) %second
  store volatile i32 3, ptr addrspace(3) %unknown
  store i32 4, ptr addrspace(3) %unknown
  br i1 %reads, label %later, label %done
later:
  %read = load i32, ptr addrspace(3) %second
  store i32 %read, ptr addrspace(1) %out
  br label %done
done:
  store i32 5, ptr addrspace(3) %second
  ret void
}
