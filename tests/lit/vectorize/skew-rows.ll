; RUN: rvx-opt %this -p 'merge-rows<dimension=1;rows=2>,skew-rows,drop-dead-code' \
; RUN:   | FileCheck %this --implicit-check-not rvx.row

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
declare i32 @__rvx_local_id(i32) memory(none) speculatable nounwind willreturn

; The first row does an iteration by itself. Then one load serves both rows, and at last the second row finishes.
; CHECK-LABEL: @centred(
; CHECK:       br i1 %{{.*}}, label %skewed, label %loop
; CHECK:       skewed:
; CHECK:       load
; CHECK:       phase.done:
; CHECK:       %[[PIXEL:.*]] = load
; CHECK-NEXT:  mul i32 %[[PIXEL]],
; CHECK-NEXT:  mul i32 %[[PIXEL]],
; CHECK-NOT:   load
; CHECK:       phase.done{{.+}}:
; CHECK:       load
define void @centred(ptr %in, ptr %out, i32 %radius) {
entry:
  %y = call i32 @__rvx_local_id(i32 1)
  %first = sub i32 0, %radius
  br label %loop
loop:
  %r = phi i32 [%first, %entry], [%next, %loop]
  %sum = phi i32 [0, %entry], [%more, %loop]
  %line = add i32 %y, %r
  %at = getelementptr [64 x i32], ptr %in, i32 %line
  %pixel = load i32, ptr %at
  %term = mul i32 %pixel, %r
  %more = add i32 %sum, %term
  %next = add nsw i32 %r, 1
  %again = icmp slt i32 %r, %radius
  br i1 %again, label %loop, label %done
done:
  %total = phi i32 [%more, %loop]
  %to = getelementptr i32, ptr %out, i32 %y
  store i32 %total, ptr %to
  ret void
}

; CHECK-LABEL: @clamped(
; CHECK:       phase.done:
; CHECK:       @llvm.smax
; CHECK:       %[[PIXEL:.*]] = load
; CHECK-NEXT:  mul i32 %[[PIXEL]],
; CHECK-NEXT:  mul i32 %[[PIXEL]],
define void @clamped(ptr %in, ptr %out, i32 %radius) {
entry:
  %y = call i32 @__rvx_local_id(i32 1)
  %top = sub i32 %y, %radius
  br label %loop
loop:
  %r = phi i32 [0, %entry], [%next, %loop]
  %sum = phi i32 [0, %entry], [%more, %loop]
  %wanted = add i32 %top, %r
  %line = call i32 @llvm.smax.i32(i32 %wanted, i32 0)
  %at = getelementptr [64 x i32], ptr %in, i32 %line
  %pixel = load i32, ptr %at
  %term = mul i32 %pixel, %r
  %more = add i32 %sum, %term
  %next = add nsw i32 %r, 1
  %again = icmp slt i32 %r, %radius
  br i1 %again, label %loop, label %done
done:
  %total = phi i32 [%more, %loop]
  %to = getelementptr i32, ptr %out, i32 %y
  store i32 %total, ptr %to
  ret void
}

; Here the rows never read the same.
; CHECK-LABEL: @unrelated(
; CHECK-NOT:   skewed
define void @unrelated(ptr %in, ptr %out, i32 %radius) {
entry:
  %y = call i32 @__rvx_local_id(i32 1)
  br label %loop
loop:
  %r = phi i32 [0, %entry], [%next, %loop]
  %sum = phi i32 [0, %entry], [%more, %loop]
  %line = mul i32 %y, %r
  %at = getelementptr [64 x i32], ptr %in, i32 %line
  %pixel = load i32, ptr %at
  %term = mul i32 %pixel, %r
  %more = add i32 %sum, %term
  %next = add nsw i32 %r, 1
  %again = icmp slt i32 %r, %radius
  br i1 %again, label %loop, label %done
done:
  %total = phi i32 [%more, %loop]
  %to = getelementptr i32, ptr %out, i32 %y
  store i32 %total, ptr %to
  ret void
}

; With a store in the loop, the order of the iterations matters.
; CHECK-LABEL: @stores(
; CHECK-NOT:   skewed
define void @stores(ptr %in, ptr %out, i32 %radius) {
entry:
  %y = call i32 @__rvx_local_id(i32 1)
  br label %loop
loop:
  %r = phi i32 [0, %entry], [%next, %loop]
  %sum = phi i32 [0, %entry], [%more, %loop]
  %line = add i32 %y, %r
  %at = getelementptr [64 x i32], ptr %in, i32 %line
  %pixel = load i32, ptr %at
  %term = mul i32 %pixel, %r
  %more = add i32 %sum, %term
  store i32 %more, ptr %in
  %next = add nsw i32 %r, 1
  %again = icmp slt i32 %r, %radius
  br i1 %again, label %loop, label %done
done:
  %total = phi i32 [%more, %loop]
  %to = getelementptr i32, ptr %out, i32 %y
  store i32 %total, ptr %to
  ret void
}
