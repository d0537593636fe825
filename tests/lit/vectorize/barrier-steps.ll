; RUN: rvx-opt %this --local 64 -q -k skips -p 'print<barrier-steps><x=16>' \
; RUN:   | FileCheck %this --check-prefix SKIPS
; RUN: rvx-opt %this --local 64 -q -k uniform -p 'print<barrier-steps><x=16>' \
; RUN:   | FileCheck %this --check-prefix UNIFORM
; RUN: rvx-opt %this --local 64 -q -k skips -p vectorize | FileCheck %this --check-prefix REFUSED

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
declare i32 @__rvx_local_id(i32) memory(none) speculatable nounwind willreturn
declare void @__rvx_barrier() convergent

; SKIPS: lanes may come to a barrier in different iterations
; REFUSED: no lanes: work-items may come to a barrier in different iterations of a loop
define void @skips(ptr %p, i1 %flag) {
entry:
  %x = call i32 @__rvx_local_id(i32 0)
  br label %head
head:
  %k = phi i32 [%x, %entry], [%next, %latch]
  %at = getelementptr i8, ptr %p, i32 %k
  %busy = load i1, ptr %at
  br i1 %busy, label %latch, label %wait
wait:
  call void @__rvx_barrier()
  br label %latch
latch:
  %next = add i32 %k, 1
  br i1 %flag, label %head, label %done
done:
  ret void
}

; UNIFORM: lanes come to each barrier together
define void @uniform(ptr %p, i1 %flag) {
entry:
  %x = call i32 @__rvx_local_id(i32 0)
  br label %head
head:
  %k = phi i32 [%x, %entry], [%next, %latch]
  %at = getelementptr i8, ptr %p, i32 %k
  %busy = load i1, ptr %at
  br i1 %flag, label %latch, label %wait
wait:
  call void @__rvx_barrier()
  br label %latch
latch:
  %next = add i32 %k, 1
  br i1 %flag, label %head, label %done
done:
  ret void
}
