; RUN: rvx-opt %this -p lower-device-calls | FileCheck %this
; CHECK: [[HART:%.+]] = call i64 asm sideeffect "csrr $0, 3860", "=r"()
; CHECK-NEXT: call void asm sideeffect "li a7, {{[0-9]+}}\0A\09ecall", {{.*}}(i64 [[HART]],
; RUN: sed 's/(i32 3860)/(i32 %number)/' %this | not rvx-opt - -p lower-device-calls 2>&1 | FileCheck %this --check-prefix=WRONG
; WRONG: error: the number of a CSR must be a constant below 4096
define void @f(i32 %number) {
  %hart = call i64 @__rvx_read_csr(i32 3860)
  call void @__rvx_abort(i64 %hart, i64 0, i64 0, i64 0, i64 0, i64 0)
  ret void
}
declare i64 @__rvx_read_csr(i32)
declare void @__rvx_abort(i64, i64, i64, i64, i64, i64)
