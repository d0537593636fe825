// What crosses from SPIR-V to the kernel library. To make boundary.spv:
//   clang-15 --target=spir64 -cl-std=CL2.0 -O0 -emit-llvm -c boundary.cl -o - | llvm-spirv-15 --spirv-max-version=1.2 -o boundary.spv

typedef struct {
  char tag;
  float4 scale;
  long offset;
} Settings;

kernel void vectors(global float8 *out, global const float *in, Settings settings) {
  const float4 scaled = vload4(0, in) * settings.scale;
  float4 whole;
  const float4 part = modf(scaled, &whole);
  *out = (float8)(fmax(whole, 2.0f), part) + (float)(settings.tag + settings.offset);
}

constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void images(read_only image2d_t from, write_only image2d_t to, sampler_t given) {
  const int2 at = (int2)(get_global_id(0), get_global_id(1));
  const uint4 sum = read_imageui(from, nearest, at + (int2)(1, 0)) + read_imageui(from, given, at);
  write_imageui(to, at, sum + get_image_width(from));
}

global int launches = 5;

kernel void groups(global int *data, global uint *most) {
  local int copy[8];
  event_t copied = async_work_group_copy(copy, data, 8, 0);
  wait_group_events(1, &copied);
  const int own = copy[7 - get_local_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  data[get_local_id(0)] = own * 100 + work_group_reduce_min(own) + launches;
  atomic_max(most, (uint)own);
  atomic_min((global int *)most + 1, own);
}
