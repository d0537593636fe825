// DEFINE: %{lanes} = rvx-opt %this --local 64 -p lower,make-item,vectorize
// RUN: %{lanes} -k halves --cpu spacemit-x60 | FileCheck %this --check-prefix HALVES
// RUN: %{lanes} -k thirds --cpu spacemit-x60 | FileCheck %this --check-prefix INDEXED
// RUN: %{lanes} -k hex --cpu spacemit-x60 | FileCheck %this --check-prefix TABLE
// RUN: %{lanes} -k hex --cpu sifive-x280 --vlen 512 | FileCheck %this --check-prefix INDEXED
// RUN: %{lanes} -k unbounded --cpu spacemit-x60 | FileCheck %this --check-prefix INDEXED

// INDEXED: remark: {{.*}} 1 indexed

// Half as many elements are loaded, and each is doubled.
// HALVES: remark: {{.*}} 1 repeated
// HALVES: mul <{{[0-9]+}} x i64> {{.*}} 4294967297
kernel void halves(global const float *in, global float *out) { out[get_global_id(0)] = in[get_global_id(0) / 2]; }

kernel void thirds(global const float *in, global float *out) { out[get_global_id(0)] = in[get_global_id(0) / 3]; }

// The table is loaded whole only if it lies on one page. The X280's vrgather is no faster than its indexed load.
// TABLE: remark: {{.*}} 1 from a table in registers
// TABLE: icmp ule i64 {{.*}}, 4080
// TABLE: @llvm.vp.load.{{.*}}, i32 16)
// TABLE: @llvm.riscv.vrgather.vv
// TABLE: @llvm.masked.gather
kernel void hex(global uchar *text, constant uchar *digits) { text[get_global_id(0)] = digits[text[get_global_id(0)] & 15]; }

kernel void unbounded(global int *text, constant uchar *digits) { text[get_global_id(0)] = digits[text[get_global_id(0)]]; }
