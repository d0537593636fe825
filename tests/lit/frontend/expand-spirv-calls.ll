; RUN: rvx-opt %this -p expand-spirv-calls | FileCheck %this --implicit-check-not=__spirv_

%pair = type { <2 x i16>, <2 x i16> }

; CHECK-LABEL: @pairs
; CHECK: [[SUM:%.*]] = add <2 x i16> %x, %y
; CHECK: icmp ult <2 x i16> [[SUM]], %x
; CHECK: mul <2 x i16> %x, %y
; CHECK: call <2 x i16> @_Z6mul_hiDv2_sS_(<2 x i16> %x, <2 x i16> %y)
define void @pairs(ptr %out, <2 x i16> %x, <2 x i16> %y) {
  call void @_Z17__spirv_IAddCarryDv2_sS_(ptr sret(%pair) %out, <2 x i16> %x, <2 x i16> %y)
  call void @_Z20__spirv_SMulExtendedDv2_sS_.1(ptr sret(%pair) %out, <2 x i16> %x, <2 x i16> %y)
  ret void
}

; CHECK-LABEL: @dot
; CHECK: sext i8
; CHECK: zext i8
; CHECK: [[RESULT:%.*]] = call i32 @llvm.sadd.sat.i32(i32 {{.*}}, i32 %sum)
; CHECK: ret i32 [[RESULT]]
define i32 @dot(i32 %x, i32 %y, i32 %sum) {
  %result = call i32 @_Z27__spirv_SUDotAccSatKHR_Rintiiii(i32 %x, i32 %y, i32 %sum, i32 0)
  ret i32 %result
}

; CHECK-LABEL: @hint
; CHECK-NEXT: ret <2 x i16> %x
define <2 x i16> @hint(<2 x i16> %x) {
  %same = call <2 x i16> @llvm.expect.v2i16(<2 x i16> %x, <2 x i16> zeroinitializer)
  ret <2 x i16> %same
}

declare void @_Z17__spirv_IAddCarryDv2_sS_(ptr sret(%pair), <2 x i16>, <2 x i16>)
declare void @_Z20__spirv_SMulExtendedDv2_sS_.1(ptr sret(%pair), <2 x i16>, <2 x i16>)
declare i32 @_Z27__spirv_SUDotAccSatKHR_Rintiiii(i32, i32, i32, i32)
