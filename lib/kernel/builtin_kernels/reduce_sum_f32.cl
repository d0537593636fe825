// Splits the input evenly among the work-groups of dimension 0, and stores the sum of group g's part in output[g].
// So one work-group gives the total. The first work-item of each does its group's work.

#ifdef RVX_USE_RVV
float __rvx_rvv_sum(global const float *input, ulong count);
#endif

kernel void rvx_reduce_sum_f32(global const float *input, global float *output, uint count) {
  if (get_local_id(0) != 0 || get_global_id(1) != get_global_offset(1) || get_global_id(2) != get_global_offset(2))
    return;
  size_t share = (count + get_num_groups(0) - 1) / get_num_groups(0);
  size_t first = min(get_group_id(0) * share, (size_t)count), end = min(first + share, (size_t)count);
#ifdef RVX_USE_RVV
  float sum = __rvx_rvv_sum(input + first, end - first);
#else
  float sum = 0;
  for (size_t i = first; i < end; ++i)
    sum += input[i];
#endif
  output[get_group_id(0)] = sum;
}
