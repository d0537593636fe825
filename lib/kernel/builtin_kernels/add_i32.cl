// One work-item for each element. The result wraps around.
kernel void pocl_add_i32(global const int *input1, global const int *input2, global int *output) {
  size_t i = get_global_id(0);
  output[i] = as_int(as_uint(input1[i]) + as_uint(input2[i]));
}
