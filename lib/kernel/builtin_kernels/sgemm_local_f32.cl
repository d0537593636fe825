// C (M by N) = A (M by K) times B (K by N), all row-major. One work-item for each element of C, columns in dimension 0.
// A hart's local memory is no faster than its cache, so nothing is staged there and any local size will do.
kernel void pocl_sgemm_local_f32(global const float *A, global const float *B, global float *C, uint M, uint N,
                                 uint K) {
  size_t column = get_global_id(0), row = get_global_id(1);
  if (column >= N || row >= M)
    return;
  float sum = 0;
  for (size_t k = 0; k < K; ++k)
    sum = fma(A[row * K + k], B[k * N + column], sum);
  C[row * N + column] = sum;
}
