; RUN: rvx-opt %this --local 64 -q -k sum -p 'print<unit-stride-loops>' \
; RUN:   | FileCheck %this --check-prefix SUM
; RUN: rvx-opt %this --local 64 -q -k strided -p 'print<unit-stride-loops>' \
; RUN:   | FileCheck %this --check-prefix STRIDED
; RUN: rvx-opt %this --local 64 -q -k recurrence -p 'print<unit-stride-loops>' \
; RUN:   | FileCheck %this --check-prefix RECURRENCE
; RUN: rvx-opt %this --local 64 -k sum -p vectorize | FileCheck %this --check-prefix CHUNK

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
declare i32 @__rvx_local_id(i32) memory(none) speculatable nounwind willreturn

; SUM: loop: 16 iterations at a time
; CHUNK: remark: {{.*}} 1 strided; a loop may run lane by lane
; CHUNK: "rvx-lanes"="and-loops"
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

; STRIDED: loop: no
define void @strided(ptr %p, ptr %q, i64 %n) {
entry:
  %x = call i32 @__rvx_local_id(i32 0)
  %i = zext i32 %x to i64
  %first = mul i64 %i, %n
  %row = getelementptr inbounds i32, ptr %p, i64 %first
  br label %loop
loop:
  %k = phi i64 [0, %entry], [%next, %loop]
  %sum = phi i32 [0, %entry], [%more, %loop]
  %at = getelementptr inbounds [9 x i32], ptr %row, i64 %k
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

; LLVM cannot vectorise this recurrence.
; RECURRENCE: loop: no
define void @recurrence(ptr %p, ptr %q, i64 %n) {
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
  %more = sub i32 %value, %sum
  %next = add nuw i64 %k, 1
  %end = icmp eq i64 %next, %n
  br i1 %end, label %done, label %loop
done:
  %total = phi i32 [%more, %loop]
  %out = getelementptr inbounds i32, ptr %q, i64 %i
  store i32 %total, ptr %out
  ret void
}
