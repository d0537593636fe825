; RUN: rvx-opt %this -p number-loops | FileCheck %this --check-prefix NUMBER
; RUN: rvx-opt %this -p 'number-loops,scalarize-loop<active-lanes=3>' | FileCheck %this --check-prefixes CHECK,FEW
; RUN: rvx-opt %this -p 'number-loops,scalarize-loop<active-lanes=3;every-iteration>' \
; RUN:   | FileCheck %this --check-prefixes CHECK,LAST
; RUN: rvx-opt %this -p 'number-loops,scalarize-loop<round=16;threshold=19;rest-weight=7>' \
; RUN:   | FileCheck %this --check-prefixes CHECK,LONG
; RUN: rvx-opt %this -p 'number-loops,scalarize-loop<number=1;active-lanes=3>' | FileCheck %this --check-prefix NONE
; RUN: not rvx-opt %this -p 'scalarize-loop<round=12>' 2>&1 | FileCheck %this --check-prefix ROUND

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
declare i32 @__rvx_local_id(i32) memory(none) speculatable nounwind willreturn
declare void @__rvx_barrier() convergent

; NONE-NOT: scalarized_loop
; ROUND: the parameter round takes a power of two

; NUMBER:      br i1 %end, label %done, label %loop, !rvx.loop.number
; CHECK-LABEL: define void @sum(
; FEW:         %[[ACTIVE:.*]] = call i64 @__rvx_active_lanes()
; FEW-NEXT:    icmp ule i64 %[[ACTIVE]], 3
; FEW:         call { i32 } @scalarized_loop(i64 0, i32 0,
; LAST:        %sum = phi
; LAST-NEXT:   call i64 @__rvx_active_lanes()
; LAST:        call { i32 } @scalarized_loop(i64 %k, i32 %sum,
; LONG:        %[[REST:.*]] = and i32 %[[TRIPS:.*]], 15
; LONG-NEXT:   %[[LOST:.*]] = mul i32 %[[REST]], 7
; LONG-NEXT:   %[[LEAST:.*]] = add i32 %[[LOST]], 19
; LONG-NEXT:   icmp ugt i32 %[[TRIPS]], %[[LEAST]]
; LONG:        call { i32 } @scalarized_loop(i64 0, i32 0,
define void @sum(ptr %p, ptr %q, i64 %n) {
entry:
  %x = call i32 @__rvx_local_id(i32 0)
  %i = zext i32 %x to i64
  %first = mul i64 %i, %n
  %row = getelementptr inbounds i32, ptr %p, i64 %first
  br label %loop
loop:
  %k = phi i64 [0, %entry], [%next, %loop]
  %sum = phi i32 [0, %entry], [%more, %loop]
  %at = getelementptr inbounds i32, ptr %row, i64 %k
  %value = load i32, ptr %at
  %more = add i32 %sum, %value
  %next = add nuw i64 %k, 1
  %end = icmp eq i64 %next, %n
  br i1 %end, label %done, label %loop
done:
  %total = phi i32 [%more, %loop]
  %out = getelementptr inbounds i32, ptr %q, i64 %i
  store i32 %total, ptr %out
  ret void
}

; A loop with a barrier must stay. Only innermost loops get numbers.
; NUMBER:      br i1 %flag, label %inner, label %latch, !rvx.loop.number
; NUMBER:      br i1 %flag, label %outer, label %done{{$}}
; CHECK-LABEL: define void @waits(
; CHECK-NOT:   scalarized_loop
; CHECK:       ret void
define void @waits(i1 %flag) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  call void @__rvx_barrier()
  br i1 %flag, label %inner, label %latch
latch:
  br i1 %flag, label %outer, label %done
done:
  ret void
}

; CHECK: define internal { i32 } @scalarized_loop(
; CHECK: load i32
; FEW:   !"llvm.loop.vectorize.enable", i1 false
; LONG:  !"llvm.loop.vectorize.predicate.enable", i1 false
