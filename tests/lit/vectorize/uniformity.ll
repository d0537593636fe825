; RUN: rvx-opt %this -q -k values -p 'print<guessed-uniformity>' | FileCheck %this --check-prefix GUESS
; RUN: rvx-opt %this -q -k values -p 'print<group-uniformity>' | FileCheck %this --check-prefix GROUP
; RUN: rvx-opt %this -q -k early -p 'print<group-uniformity>' | FileCheck %this --check-prefix EARLY

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
declare i32 @__rvx_local_id(i32) memory(none) speculatable nounwind willreturn
declare void @__rvx_barrier() convergent

; The same analysis under two sets of rules. The guess ignores control flow and takes a load to be as uniform as its
; address. At a barrier, only an invariant load is, and a phi after a divergent branch is not.
define void @values(ptr %p, i32 %n, i1 %flag) {
entry:
  %x = call i32 @__rvx_local_id(i32 0)
; GUESS: twice: uniform
; GROUP: twice: uniform
  %twice = add i32 %n, %n
; GUESS: sum: divergent
; GROUP: sum: divergent
  %sum = add i32 %x, %twice
; GUESS: loaded: uniform
; GROUP: loaded: divergent
  %loaded = load i32, ptr %p
; GROUP: argument: uniform
  %argument = load i32, ptr %p, !invariant.load !{}
; GUESS: ticket: divergent
  %ticket = atomicrmw add ptr %p, i32 1 monotonic
  %low = icmp ult i32 %x, %n
  br i1 %low, label %then, label %join
then:
  br label %join
join:
; GUESS: by_id: uniform
; GROUP: by_id: divergent
  %by_id = phi i32 [1, %entry], [2, %then]
  br i1 %flag, label %other, label %wait
other:
  br label %wait
wait:
; GROUP: by_flag: uniform
  %by_flag = phi i32 [1, %join], [2, %other]
  call void @__rvx_barrier()
; GROUP: none returns early
  ret void
}

; Those that return do not count, so the counter of the others is uniform.
; EARLY: {{^}} k: uniform
; EARLY: some may return early
define void @early(i32 %n) {
entry:
  %x = call i32 @__rvx_local_id(i32 0)
  %low = icmp ult i32 %x, %n
  br i1 %low, label %loop, label %done
loop:
  %k = phi i32 [0, %entry], [%next, %loop]
  call void @__rvx_barrier()
  %next = add i32 %k, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
