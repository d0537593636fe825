// One work-item for each element.
kernel void pocl_abs_f32(global const float *input, global float *output) {
  size_t i = get_global_id(0);
  output[i] = fabs(input[i]);
}
