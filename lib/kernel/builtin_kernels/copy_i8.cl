// One work-item for each byte.
kernel void pocl_copy_i8(global const char *input, global char *output) {
  size_t i = get_global_id(0);
  output[i] = input[i];
}
