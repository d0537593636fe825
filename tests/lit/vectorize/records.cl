// DEFINE: %{groups} = rvx-opt %this --local 64 -q -p 'lower,make-item,prepare-control-flow,prepare-values,print<field-groups><x=16>'
// DEFINE: %{x60} = --cpu spacemit-x60 --max-buffer 1073741824
// RUN: %{groups} %{x60} -k pixels | FileCheck %this --check-prefix SEGMENTS
// RUN: %{groups} %{x60} -k pixels --timing 'cost.vector_segment3_load.occupancy = 500' | FileCheck %this --check-prefix NONE
// RUN: %{groups} %{x60} -k wide | FileCheck %this --check-prefix WORDS
// RUN: %{groups} %{x60} -k wide --isa rv64gc_zve32f | FileCheck %this --check-prefix NONE
// RUN: %{groups} %{x60} -k chosen | FileCheck %this --check-prefix WORDS
// RUN: %{groups} %{x60} -k unaligned | FileCheck %this --check-prefix NONE
// RUN: %{groups} %{x60} -k wrapping | FileCheck %this --check-prefix WORDS
// RUN: %{groups} --cpu spacemit-x60 --max-buffer 68719476736 -k wrapping | FileCheck %this --check-prefix NONE
// RUN: rvx-opt %this --local 64 %{x60} -k wide -p lower,make-item,vectorize | FileCheck %this --check-prefix GUARD
// RUN: not rvx-opt %this --timing 'issue_width = 99' 2>&1 | FileCheck %this --check-prefix BAD

// BAD: --timing: {{.*}}issue_width
// NONE:     function
// NONE-NOT: :

// The device's own costs decide.
// SEGMENTS: segments: {{[^,|]*}} | {{[^,|]*}} | {{[^,|]*$}}
kernel void pixels(global const uchar *in, global uchar *out) {
  size_t i = get_global_id(0);
  out[i] = in[3 * i] ^ in[3 * i + 1] ^ in[3 * i + 2];
}

// Pairs of fields move as 64 bits if a test finds them aligned, and else one by one.
// WORDS: words: {{[^,|]*}}, {{[^,|]*}} | {{[^,|]*}}, {{[^,|]*$}}
// GUARD: and i64 {{.*}}, 7
// GUARD: @llvm.experimental.vp.strided.load.v{{[0-9]+}}i64
// GUARD: @llvm.experimental.vp.strided.load.v{{[0-9]+}}i32
kernel void wide(global const int *in, global int *out) {
  global const int *record = in + 20 * get_global_id(0);
  out[get_global_id(0)] = record[0] * record[1] + record[2] * record[3];
}

// An indexed access has no such test, so its type must promise the alignment.
kernel void chosen(global const int4 *in, global int *out) {
  int4 record = in[out[get_global_id(0)]];
  out[get_global_id(0)] = record.x * record.y + record.z * record.w;
}

kernel void unaligned(global const int *in, global int *out) {
  global const int *record = in + out[get_global_id(0)];
  out[get_global_id(0)] = record[0] * record[1] + record[2] * record[3];
}

// Unsigned indices are neighbours only if no buffer is large enough for one to wrap.
kernel void wrapping(global const int *in, global int *out, uint pitch) {
  uint i = get_global_id(0) * pitch;
  out[get_global_id(0)] = in[i] * in[i + 1] + in[i + 2] * in[i + 3];
}
