// version1.bin is this program as a binary of format version 1. Never make it again: add a file for a new version.
global int calls = 40;

kernel void count(global float *out) {
  local float shared[2];
  shared[get_local_id(0)] = sqrt((float)atomic_inc(&calls) * 0.0f + 16.0f);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = shared[0] + calls;
  if (out[0] < 0.0f)
    printf("%d\n", calls);
}
