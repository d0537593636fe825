// C (M by N) = A (M by K) times B (K by N), all row-major. Any range gives the whole product: the work-groups share
// the rows, and the first work-item of each does its group's work.

#ifdef RVX_USE_RVV
void __rvx_rvv_sgemm(global const float *a, global const float *b, global float *c, ulong rows, ulong n, ulong k);
#endif

kernel void rvx_sgemm_f32(global const float *A, global const float *B, global float *C, uint M, uint N, uint K) {
  if (get_local_id(0) != 0 || get_local_id(1) != 0 || get_local_id(2) != 0)
    return;
  size_t groups = get_num_groups(0) * get_num_groups(1) * get_num_groups(2);
  size_t group = (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0);
  // A multiple of the rows that the vector code keeps in registers.
  size_t share = (M + 4 * groups - 1) / (4 * groups) * 4;
  size_t first = min(group * share, (size_t)M), end = min(first + share, (size_t)M);
#ifdef RVX_USE_RVV
  __rvx_rvv_sgemm(A + first * K, B, C + first * N, end - first, N, K);
#else
  for (size_t row = first; row < end; ++row)
    for (size_t column = 0; column < N; ++column) {
      float sum = 0;
      for (size_t k = 0; k < K; ++k)
        sum = fma(A[row * K + k], B[k * N + column], sum);
      C[row * N + column] = sum;
    }
#endif
}
