// More ordinary kernels, of other shapes than those in ../workloads, and tuned for no device either.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void blur_clamped(global const uchar *in, global uchar *out, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1), sum = 0;
  for (int dy = -1; dy <= 1; ++dy)
    for (int dx = -1; dx <= 1; ++dx)
      sum += in[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
  out[y * width + x] = sum / 9;
}

kernel void sobel(global const float *in, global float *out, uint width, uint height) {
  uint x = get_global_id(0), y = get_global_id(1), i = y * width + x;
  if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1)
    return;
  float gx = in[i - width + 1] + 2 * in[i + 1] + in[i + width + 1] - in[i - width - 1] - 2 * in[i - 1] - in[i + width - 1];
  float gy = in[i + width - 1] + 2 * in[i + width] + in[i + width + 1] - in[i - width - 1] - 2 * in[i - width] - in[i - width + 1];
  out[i] = sqrt(gx * gx + gy * gy);
}

kernel void heat_3d(global const double *in, global double *out, int n) {
  int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2), p = n + 2;
  int i = ((z + 1) * p + y + 1) * p + x + 1;
  out[(z * n + y) * n + x] = 0.4 * in[i] + 0.1 * (in[i - 1] + in[i + 1] + in[i - p] + in[i + p] + in[i - p * p] + in[i + p * p]);
}

kernel void life(global const uchar *in, global uchar *out, int n) {
  int x = get_global_id(0), y = get_global_id(1), alive = 0;
  for (int dy = -1; dy <= 1; ++dy)
    for (int dx = -1; dx <= 1; ++dx)
      if (dx != 0 || dy != 0)
        alive += in[(y + dy + n) % n * n + (x + dx + n) % n];
  out[y * n + x] = alive == 3 || (alive == 2 && in[y * n + x]);
}

kernel void scan(global const int *in, global int *out, local int *scratch) {
  uint l = get_local_id(0);
  scratch[l] = in[get_global_id(0)];
  for (uint offset = 1; offset < get_local_size(0); offset *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    int before = l >= offset ? scratch[l - offset] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    scratch[l] += before;
  }
  out[get_global_id(0)] = scratch[l];
}

kernel void bitonic(global const uint *in, global uint *out) {
  local uint keys[256];
  uint l = get_local_id(0);
  keys[l] = in[get_global_id(0)];
  for (uint size = 2; size <= 256; size *= 2)
    for (uint distance = size / 2; distance > 0; distance /= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      uint partner = l ^ distance;
      if (partner > l) {
        uint a = keys[l], b = keys[partner];
        if ((a > b) == ((l & size) == 0)) {
          keys[l] = b;
          keys[partner] = a;
        }
      }
    }
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = keys[l];
}

kernel void to_gray(global const uchar4 *in, global uchar *out) {
  uchar4 pixel = in[get_global_id(0)];
  out[get_global_id(0)] = (77 * pixel.x + 150 * pixel.y + 29 * pixel.z) >> 8;
}

kernel void rgb_to_gray(global const uchar *in, global uchar *out, int n) {
  int i = get_global_id(0);
  if (i < n)
    out[i] = (77 * in[3 * i] + 150 * in[3 * i + 1] + 29 * in[3 * i + 2]) >> 8;
}

kernel void triad4(global const float4 *a, global const float4 *b, global float4 *out, float scale, uint n) {
  uint i = get_global_id(0);
  if (i < n)
    out[i] = fmax(a[i] + scale * b[i], 0.5f);
}

kernel void daxpy(global const double *x, int x_step, global const double *y, int y_step, global double *out, double a,
                  int n) {
  for (int i = get_global_id(0); i < n; i += get_global_size(0))
    out[i] = a * x[i * x_step] + y[i * y_step];
}

kernel void dot_product(global const float *a, global const float *b, global float *sums, uint n) {
  local float partial[128];
  uint l = get_local_id(0);
  float sum = 0;
  for (uint i = get_global_id(0); i < n; i += get_global_size(0))
    sum += a[i] * b[i];
  partial[l] = sum;
  for (uint step = 64; step > 0; step >>= 1) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < step)
      partial[l] += partial[l + step];
  }
  if (l == 0)
    sums[get_group_id(0)] = partial[0];
}

kernel void kmeans(global const float *features, global const float *centres, global int *nearest, int points,
                   int clusters, int dimensions) {
  int point = get_global_id(0), best = 0;
  if (point >= points)
    return;
  float least = INFINITY;
  for (int c = 0; c < clusters; ++c) {
    float distance = 0;
    for (int d = 0; d < dimensions; ++d) {
      float difference = features[d * points + point] - centres[c * dimensions + d];
      distance += difference * difference;
    }
    if (distance < least) {
      least = distance;
      best = c;
    }
  }
  nearest[point] = best;
}

typedef struct {
  float x, y, vx, vy, mass;
} Particle;

kernel void particles(global const Particle *in, global Particle *out, float dt) {
  Particle p = in[get_global_id(0)];
  p.vy -= dt * p.mass;
  p.x += dt * p.vx;
  p.y += dt * p.vy;
  if (p.y < 0) {
    p.y = -p.y;
    p.vy *= -0.5f;
  }
  out[get_global_id(0)] = p;
}

kernel void row_sums(global const int *in, global int *out, int width) {
  int row = get_global_id(0), sum = 0;
  for (int x = 0; x < width; ++x)
    sum += in[row * width + x];
  out[row] = sum;
}

kernel void gemv(global const float *matrix, global const float *x, global float *out, uint width) {
  uint row = get_global_id(0);
  float sum = 0;
  for (uint k = 0; k < width; ++k)
    sum += matrix[row * width + k] * x[k];
  out[row] = sum;
}

kernel void gemm_guarded(global const float *a, global const float *b, global float *c, uint rows, uint columns,
                         uint depth) {
  uint row = get_global_id(0), column = get_global_id(1);
  if (row < rows && column < columns) {
    float sum = 0;
    for (uint k = 0; k < depth; ++k)
      sum += a[row * depth + k] * b[k * columns + column];
    c[row * columns + column] = sum;
  }
}

kernel void bias_relu(global const float *in, global const float *bias, global float *out, int plane, int channels) {
  int i = get_global_id(0);
  out[i] = fmax(in[i] + bias[i / plane % channels], 0.0f);
}

kernel void max_pool(global const float *in, global float *out, int width) {
  int x = get_global_id(0), y = get_global_id(1);
  global const float *corner = in + 2 * y * 2 * width + 2 * x;
  out[y * width + x] = fmax(fmax(corner[0], corner[1]), fmax(corner[2 * width], corner[2 * width + 1]));
}

kernel void softmax(global const float *in, global float *out, int classes) {
  size_t i = get_global_id(0), n = get_global_size(0);
  float largest = -INFINITY, sum = 0;
  for (int c = 0; c < classes; ++c)
    largest = fmax(largest, in[c * n + i]);
  for (int c = 0; c < classes; ++c)
    sum += exp(in[c * n + i] - largest);
  for (int c = 0; c < classes; ++c)
    out[c * n + i] = exp(in[c * n + i] - largest) / sum;
}

kernel void waves(global const float *in, global float *out) {
  float x = in[get_global_id(0)];
  out[get_global_id(0)] = sin(9 * x) * cos(x) + tanh(x) + pow(x, 1.5f);
}

kernel void fft_pass(global const float2 *in, global float2 *out, uint size) {
  uint i = get_global_id(0), k = i & (size - 1), j = 2 * i - k;
  float angle = -M_PI_F * k / size;
  float2 a = in[i], b = in[i + get_global_size(0)], w = (float2)(cos(angle), sin(angle));
  b = (float2)(b.x * w.x - b.y * w.y, b.x * w.y + b.y * w.x);
  out[j] = a + b;
  out[j + size] = a - b;
}

kernel void binary_search(global const int *sorted, global const int *keys, global int *out, int n) {
  int key = keys[get_global_id(0)], low = 0, high = n;
  while (low < high) {
    int middle = (low + high) / 2;
    if (sorted[middle] < key)
      low = middle + 1;
    else
      high = middle;
  }
  out[get_global_id(0)] = low;
}

kernel void collatz(global uint *out) {
  uint steps = 0;
  for (uint n = get_global_id(0) + 1; n != 1; ++steps)
    n = n % 2 ? 3 * n + 1 : n / 2;
  out[get_global_id(0)] = steps;
}

kernel void running_median(global const float *in, global float *out, int taps) {
  float window[15];
  for (int k = 0; k < taps; ++k) {
    float value = in[get_global_id(0) + k];
    int at = k;
    for (; at > 0 && window[at - 1] > value; --at)
      window[at] = window[at - 1];
    window[at] = value;
  }
  out[get_global_id(0)] = window[taps / 2];
}

kernel void largest(global const int *in, global int *out, int below) {
  int value = in[get_global_id(0)];
  if (value < below)
    atomic_max(out, value);
}

kernel void monte_carlo(global uint *hits, int samples) {
  uint state = get_global_id(0) * 2654435761u + 1, inside = 0;
  for (int s = 0; s < samples; ++s) {
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    float x = (state & 1023) / 1024.0f, y = (state >> 22) / 1024.0f;
    if (x * x + y * y < 1)
      ++inside;
  }
  hits[get_global_id(0)] = inside;
}

kernel void checksum(global const uchar *in, constant uint *table, global uint *out, int length) {
  uint sum = ~0u;
  for (int k = 0; k < length; ++k)
    sum = table[(sum ^ in[k * get_global_size(0) + get_global_id(0)]) & 255] ^ (sum >> 8);
  out[get_global_id(0)] = sum;
}

kernel void transpose_tiled(global const float *in, global float *out, int n) {
  local float tile[16][17];
  int x = get_local_id(0), y = get_local_id(1), left = get_group_id(0) * 16, top = get_group_id(1) * 16;
  tile[y][x] = in[(top + y) * n + left + x];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[(left + y) * n + top + x] = tile[x][y];
}

kernel void brighten_8x8(global const float *in, global float *out, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x < width && y < height)
    out[y * width + x] = clamp(in[y * width + x] * 1.5f + 0.1f, 0.0f, 1.0f);
}

kernel void four_each(global const float *in, global float *out, float scale) {
  int first = 4 * get_global_id(0);
  for (int k = 0; k < 4; ++k)
    out[first + k] = scale * in[first + k];
}

kernel void breadth_first(global const int *edge_start, global const int *edges, global const uchar *frontier,
                          global const uchar *visited, global uchar *next) {
  int node = get_global_id(0);
  if (frontier[node])
    for (int edge = edge_start[node]; edge < edge_start[node + 1]; ++edge)
      if (!visited[edges[edge]])
        next[edges[edge]] = 1;
}

kernel void rms_norm(global const float *in, global float *out, int width, local float *sums) {
  int first = get_group_id(0) * width, me = get_local_id(0), size = get_local_size(0);
  float sum = 0;
  for (int i = me; i < width; i += size)
    sum += in[first + i] * in[first + i];
  sums[me] = sum;
  for (int step = size / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < step)
      sums[me] += sums[me + step];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  float scale = rsqrt(sums[0] / width);
  for (int i = me; i < width; i += size)
    out[first + i] = in[first + i] * scale;
}

kernel void trial_division(global int *is_prime) {
  int n = get_global_id(0) + 2;
  for (int divisor = 2; divisor * divisor <= n; ++divisor)
    if (n % divisor == 0)
      return;
  is_prime[n - 2] = 1;
}

kernel void some_each(global const float *in, global float *out, int count) {
  int first = count * get_global_id(0);
  for (int k = 0; k < count; ++k)
    out[first + k] = 2 * in[first + k] + 1;
}

kernel void many_each(global const float *in, global float *out) {
  int first = 32 * get_global_id(0);
  for (int k = 0; k < 32; ++k)
    out[first + k] = 2 * in[first + k] + 1;
}

kernel void gemm_blocked(global const float *a, global const float *b, global float *c, int n) {
  local float a_tile[32][32], b_tile[32][32];
  int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = 32 * get_group_id(1) + y;
  float sums[8] = {0};
  for (int start = 0; start < n; start += 32) {
    for (int r = 0; r < 32; r += 4) {
      a_tile[y + r][x] = a[(row + r) * n + start + x];
      b_tile[y + r][x] = b[(start + y + r) * n + column];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 32; ++k)
      for (int r = 0; r < 8; ++r)
        sums[r] += a_tile[y + 4 * r][k] * b_tile[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int r = 0; r < 8; ++r)
    c[(row + 4 * r) * n + column] = sums[r];
}

kernel void block_transform(global const float *in, constant float *basis, global float *out, int width) {
  local float block[8][8];
  int x = get_local_id(0), y = get_local_id(1), i = get_global_id(1) * width + get_global_id(0);
  block[y][x] = in[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  float sum = 0;
  for (int k = 0; k < 8; ++k)
    sum += block[y][k] * basis[8 * x + k];
  out[i] = sum;
}

kernel void dot4(global const float4 *a, global const float4 *b, global float *out) {
  size_t i = get_global_id(0);
  out[i] = dot(a[i], b[i]);
}
