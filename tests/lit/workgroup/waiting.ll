; RUN: rvx-opt %this -q -p 'print<waiting>' | FileCheck %this

; CHECK-LABEL: polls: may wait
; CHECK-NEXT: on the edge from %loop to %loop
; RUN: rvx-opt %this -k polls -p add-yields | FileCheck %this --check-prefix=YIELDS
; YIELDS-LABEL: @polls(
; YIELDS: call void @__rvx_sub_group_barrier() {{.*}}!rvx.yield
define void @polls(ptr addrspace(1) %flag) "rvx-sub-groups" {
entry:
  br label %loop
loop:
  %is_set = load atomic i32, ptr addrspace(1) %flag monotonic, align 4
  %waits = icmp eq i32 %is_set, 0
  br i1 %waits, label %loop, label %done
done:
  ret void
}

; The atomic has no influence on when the loop ends.
; CHECK-LABEL: counts: never waits
; RUN: rvx-opt %this -k counts -p add-yields | FileCheck %this --check-prefix=NONE
; NONE-NOT: @__rvx_sub_group_barrier
define void @counts(ptr addrspace(1) %total) "rvx-sub-groups" {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  atomicrmw add ptr addrspace(1) %total, i32 1 monotonic
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 10
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: retries: never waits
define void @retries(ptr addrspace(1) %total) {
entry:
  br label %loop
loop:
  %seen = phi i32 [0, %entry], [%found, %loop]
  %doubled = shl i32 %seen, 1
  %swap = cmpxchg ptr addrspace(1) %total, i32 %seen, i32 %doubled monotonic monotonic
  %found = extractvalue { i32, i1 } %swap, 0
  %swapped = extractvalue { i32, i1 } %swap, 1
  br i1 %swapped, label %done, label %loop
done:
  ret void
}
