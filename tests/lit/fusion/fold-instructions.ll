; Values are folded, but the branch that the source has stays.
; RUN: rvx-opt %this -p fold-instructions | FileCheck %this
; CHECK: br i1 true, label %then, label %done
; CHECK: store i32 %x, ptr %p
define void @f(ptr %p, i32 %x) {
  %same = add i32 %x, 0
  %always = icmp eq i32 %same, %x
  br i1 %always, label %then, label %done
then:
  store i32 %same, ptr %p
  br label %done
done:
  ret void
}
