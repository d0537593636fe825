// The kernels of kernels.cpp as one writes them for this device in OpenCL C. REAL is float or double.
#define JOIN(name, type) name##_##type
#define TYPED(name, type) JOIN(name, type)

kernel void TYPED(axpy, REAL)(REAL a, global const REAL *x, global REAL *y) {
  const int i = get_global_id(0);
  y[i] += a * x[i];
}

kernel void TYPED(prime_axpy, REAL)(int count, REAL a, global const REAL *x, global REAL *y) {
  const int i = get_global_id(0);
  if (i < count)
    y[i] += a * x[i];
}

// Each group has `span` elements, a multiple of its size.
kernel void TYPED(dot, REAL)(global const REAL *x, global const REAL *y, int span, global REAL *partials) {
  const int first = get_group_id(0) * span;
  REAL sum = 0;
  for (int base = first; base < first + span; base += (int)get_local_size(0)) {
    const int i = base + (int)get_local_id(0);
    sum += x[i] * y[i];
  }
  sum = work_group_reduce_add(sum);
  if (get_local_id(0) == 0)
    partials[get_group_id(0)] = sum;
}

kernel void TYPED(stencil, REAL)(global const REAL *in, global REAL *out, int width) {
  const int at = (get_global_id(1) + 1) * width + get_global_id(0) + 1;
  out[at] = in[at - 1] + in[at + 1] + in[at - width] + in[at + width] - 4 * in[at];
}
