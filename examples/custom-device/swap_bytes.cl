kernel void acme_swap_bytes(global ulong *words) {
  const size_t i = get_global_id(0);
  words[i] = acme_reverse_bytes(words[i]);
}
