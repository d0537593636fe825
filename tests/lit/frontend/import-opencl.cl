// RUN: rvx-opt %this --print-after import-opencl --quiet | FileCheck %this --implicit-check-not=__clang_ocl
// CHECK: IR after import-opencl
// CHECK: define {{.*}}spir_kernel void @copy(ptr addrspace(1) %{{.*}}, ptr addrspace(1) {{.*}})
// CHECK: call {{.*}}@_Z15get_image_width
kernel void copy(read_only image2d_t image, global int *out) { *out = get_image_width(image); }
