; RUN: not rvx-opt %this -p refuse-variable-arrays 2>&1 | FileCheck %this
; RUN: sed 's/i32 %n$/i32 4/' %this | rvx-opt - -p refuse-variable-arrays --quiet
; CHECK: error: the size of a private array in 'f' must be a constant
define void @f(i32 %n) {
  %array = alloca i32, i32 %n
  ret void
}
