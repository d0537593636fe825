; RUN: rvx-opt %this -p expose-indices | FileCheck %this

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
declare i32 @__rvx_local_id(i32) memory(none) speculatable nounwind willreturn

; CHECK-LABEL: @extensions(
; CHECK:       %[[LOW:.*]] = trunc i64 %sum to i32
; CHECK-NEXT:  %[[UNSIGNED:.*]] = zext i32 %[[LOW]] to i64
; CHECK-NEXT:  store i64 %[[UNSIGNED]]
; CHECK:       %[[SIGNED:.*]] = sext i32 %{{.*}} to i64
; CHECK-NEXT:  getelementptr inbounds [4 x i8], ptr %p, i64 %[[SIGNED]]
; A uniform value is left alone.
; CHECK:       %uniform = and i64 %n, 4294967295
define void @extensions(ptr %p, i64 %n) {
  %x = call i32 @__rvx_local_id(i32 0)
  %i = zext i32 %x to i64
  %sum = add i64 %i, %n
  %unsigned = and i64 %sum, 4294967295
  store i64 %unsigned, ptr %p
  %high = shl i64 %sum, 32
  %bytes = ashr exact i64 %high, 30
  %at = getelementptr inbounds i8, ptr %p, i64 %bytes
  %uniform = and i64 %n, 4294967295
  store i64 %uniform, ptr %at
  ret void
}

; CHECK-LABEL: @idioms(
; CHECK:       %[[CLAMPED:.*]] = call i32 @llvm.umax.i32(i32 %x, i32 1)
; CHECK-NEXT:  sub i32 %[[CLAMPED]], 1
; CHECK:       %[[BIT:.*]] = and i32 %row, 1
; CHECK-NEXT:  icmp ne i32 %[[BIT]], 0
define void @idioms(ptr %p, i32 %n) {
  %x = call i32 @__rvx_local_id(i32 0)
  %left = call i32 @llvm.usub.sat.i32(i32 %x, i32 1)
  store i32 %left, ptr %p
  %row = udiv i32 %x, %n
  %odd = trunc i32 %row to i1
  store i1 %odd, ptr %p
  ret void
}

; The exit test gets other operands, for which `samesign` may be false.
; CHECK-LABEL: @induction(
; CHECK:       %[[DISTANCE:.*]] = sub i32 %n, %x
; CHECK:       %count = phi i32 [ 0, %entry ], [ %[[NEXT:.*]], %loop ]
; CHECK:       add i32 %x, %count
; CHECK:       %end = icmp eq i32 %[[DISTANCE]], %[[NEXT]]
define void @induction(ptr %p, i32 %n) {
entry:
  %x = call i32 @__rvx_local_id(i32 0)
  br label %loop
loop:
  %k = phi i32 [%x, %entry], [%next, %loop]
  store i32 %k, ptr %p
  %next = add nsw i32 %k, 1
  %end = icmp samesign eq i32 %next, %n
  br i1 %end, label %done, label %loop
done:
  ret void
}

; No count is common to lanes with different steps.
; CHECK-LABEL: @own_step(
; CHECK:       %k = phi i32 [ %x, %entry ]
define void @own_step(ptr %p, i32 %n) {
entry:
  %x = call i32 @__rvx_local_id(i32 0)
  br label %loop
loop:
  %k = phi i32 [%x, %entry], [%next, %loop]
  store i32 %k, ptr %p
  %next = add nsw i32 %k, %x
  %end = icmp samesign eq i32 %next, %n
  br i1 %end, label %done, label %loop
done:
  ret void
}
