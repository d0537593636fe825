; RUN: rvx-opt %this --local 64,64 -q -k copy \
; RUN:   -p 'print<chunk-cost><x=8>,print<chunk-cost><x=64>,print<chunk-cost><y=64>,print<plan>' | FileCheck %this
; RUN: rvx-opt %this --local 64 -q -k search -p 'print<chunk-cost><x=16>' | FileCheck %this --check-prefix SEARCH
; RUN: rvx-opt %this --local 64 -q -k big --stack 4096 -p 'print<plan>' | FileCheck %this --check-prefix BIG

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
declare i32 @__rvx_local_id(i32) memory(none) speculatable nounwind willreturn

; A wider chunk costs less for each work-item and takes more registers. Along y the accesses are strided, at more than
; a cycle each.
; CHECK:      {{^ [1-9][0-9][0-9]}} cycles for 100 work-items
; CHECK-NEXT: {{^}} 1 registers
; CHECK:      {{^ [1-9][0-9]}} cycles for 100 work-items
; CHECK-NEXT: {{^}} 8 registers
; CHECK:      {{^ 2[0-9][0-9]}} cycles for 100 work-items
; CHECK:      64 lanes along x: 2 contiguous
define void @copy(ptr %p, ptr %q) {
  %x = call i32 @__rvx_local_id(i32 0)
  %y = call i32 @__rvx_local_id(i32 1)
  %i = zext i32 %x to i64
  %j = zext i32 %y to i64
  %from = getelementptr [64 x i32], ptr %p, i64 %j, i64 %i
  %to = getelementptr [64 x i32], ptr %q, i64 %j, i64 %i
  %value = load i32, ptr %from
  store i32 %value, ptr %to
  ret void
}

; SEARCH: loop: {{.*}} cycles an iteration, varying trips{{$}}
define void @search(ptr %p) {
entry:
  %x = call i32 @__rvx_local_id(i32 0)
  br label %loop
loop:
  %k = phi i32 [%x, %entry], [%next, %loop]
  %at = getelementptr i32, ptr %p, i32 %k
  %next = load i32, ptr %at
  %found = icmp eq i32 %next, 0
  br i1 %found, label %done, label %loop
done:
  ret void
}

; BIG: no chunk is possible
define void @big() {
  %array = alloca [1000 x i8]
  ret void
}
