; RUN: rvx-opt %this -q --stack 4096 -p check-private-memory,verify-module
; RUN: not rvx-opt %this --local 8 --stack 4095 -p check-private-memory 2>&1 | FileCheck %this
; CHECK: error: the kernel needs 4096 bytes of private memory for a work-group of 8, and the device has 4095
define void @f() {
  %array = alloca [1024 x i32]
  ret void
}
