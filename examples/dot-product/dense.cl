// A dense layer in 8 bits: out = relu(in x weights) >> 10. `depth` is a multiple of 4.

// The weights are packed, as libraries keep them for such instructions: word [k / 4][x] has those of k to k + 3.
kernel void dense_i8_dot(global const uint *in, global const uint *weights, global char *out, int depth, int width) {
  int x = get_global_id(0), y = get_global_id(1), words = depth / 4, sum = 0;
  for (int k = 0; k < words; ++k)
    sum = acme_dot4(sum, in[y * words + k], weights[k * width + x]);
  out[y * width + x] = convert_char_sat(max(sum, 0) >> 10);
}

// The same without the instruction, to show that the packing alone is not what gains.
kernel void dense_i8_packed(global const char4 *in, global const char4 *weights, global char *out, int depth, int width) {
  int x = get_global_id(0), y = get_global_id(1), words = depth / 4, sum = 0;
  for (int k = 0; k < words; ++k) {
    const int4 products = convert_int4(in[y * words + k]) * convert_int4(weights[k * width + x]);
    sum += products.x + products.y + products.z + products.w;
  }
  out[y * width + x] = convert_char_sat(max(sum, 0) >> 10);
}
