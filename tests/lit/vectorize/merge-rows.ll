; RUN: rvx-opt %this -p 'merge-rows<dimension=1;rows=2>' | FileCheck %this
; RUN: rvx-opt %this --local 16,8 -q -k product -p vectorize | FileCheck %this --check-prefix CHUNK
; RUN: not rvx-opt %this -p 'merge-rows<rows=1>' 2>&1 | FileCheck %this --check-prefix RANGE
; RUN: not rvx-opt %this -p 'merge-rows<columns=2>' 2>&1 | FileCheck %this --check-prefix UNKNOWN

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
declare i32 @__rvx_local_id(i32) memory(none) speculatable nounwind willreturn

; RANGE: the parameter rows takes a number from 2 to 8, and not '1'
; UNKNOWN: the parameter 'columns=2' is unknown

; The rows share the load and the counter, and each has its own sum.
; CHUNK:       lanes along {{[xy]}} for {{[248]}} rows along
; CHECK-LABEL: @product(
; CHECK:       %[[BELOW:.*]] = add nuw nsw i32 %y, 1
; CHECK:       %b = load
; CHECK-NEXT:  mul i32 %b, %y
; CHECK-NEXT:  add
; CHECK-NEXT:  mul i32 %b, %[[BELOW]]
; CHECK-NOT:   load
; CHECK-COUNT-2: store
define void @product(ptr addrspace(1) %p, ptr addrspace(1) %q) {
entry:
  %x = call i32 @__rvx_local_id(i32 0)
  %y = call i32 @__rvx_local_id(i32 1)
  %i = zext i32 %x to i64
  %own = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %i
  br label %loop
loop:
  %k = phi i64 [0, %entry], [%next, %loop]
  %sum = phi i32 [0, %entry], [%more, %loop]
  %column = getelementptr inbounds [64 x i32], ptr addrspace(1) %own, i64 %k
  %b = load i32, ptr addrspace(1) %column
  %product = mul i32 %b, %y
  %more = add i32 %sum, %product
  %next = add i64 %k, 1
  %again = icmp ult i64 %next, 100
  br i1 %again, label %loop, label %done
done:
  %wide_y = zext i32 %y to i64
  %at = getelementptr inbounds [64 x i32], ptr addrspace(1) %q, i64 %wide_y, i64 %i
  store i32 %more, ptr addrspace(1) %at
  ret void
}

; A guard is tested for all rows at the start. If they disagree, they run one after the other.
; CHECK-LABEL: @known_guard(
; CHECK:       br i1 %{{.*}}, label %entry, label %row, !prof
define void @known_guard(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n, i1 %flag) {
entry:
  %y = call i32 @__rvx_local_id(i32 1)
  br i1 %flag, label %in_range, label %done
in_range:
  %at = getelementptr inbounds i32, ptr addrspace(1) %q, i32 3
  %height = load i32, ptr addrspace(1) %at, !invariant.load !{}
  %inside = icmp ult i32 %y, %height
  br i1 %inside, label %work, label %done
work:
  store i32 %n, ptr addrspace(1) %p
  br label %done
done:
  ret void
}

; This guard's load may be valid only under %flag, so it cannot move to the start.
; CHECK-LABEL: @late_guard(
; CHECK-NOT:   row
; CHECK:       ret void
define void @late_guard(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n, i1 %flag) {
entry:
  %y = call i32 @__rvx_local_id(i32 1)
  br i1 %flag, label %in_range, label %done
in_range:
  %at = getelementptr inbounds i32, ptr addrspace(1) %q, i32 %n
  %height = load i32, ptr addrspace(1) %at, !invariant.load !{}
  %inside = icmp ult i32 %y, %height
  br i1 %inside, label %work, label %done
work:
  store i32 %n, ptr addrspace(1) %p
  br label %done
done:
  ret void
}
