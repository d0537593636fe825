// What native_test.py ships. native_version_2.bin was made from this file by the first release that has such binaries:
//   rvx compile --device rv64gcv --native --options=-cl-std=CL3.0 -l 16 -l 4,2 native.cl -o native_version_2.bin

global int launches = 40;

kernel void describe(global int *out, int factor) {
  const size_t row = get_global_id(1) - get_global_offset(1), column = get_global_id(0) - get_global_offset(0);
  out[row * get_global_size(0) + column] = factor * get_global_id(0) + 1000 * get_local_size(0) * get_local_size(1);
}

kernel __attribute__((reqd_work_group_size(8, 1, 1))) void reverse(global int *values) {
  local int copy[8];
  copy[get_local_id(0)] = values[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  values[get_global_id(0)] = copy[7 - get_local_id(0)];
  if (get_global_id(0) == 0)
    printf("launch %d\n", ++launches);
}
