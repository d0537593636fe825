kernel void demo(global ulong *numbers, global float4 *activations) {
  const uint words[] = {1, 2, 3};
  numbers[0] = acme_revision();
  numbers[1] = acme_reverse_bytes(0x0102030405060708);
  numbers[2] = acme_checksum(words, 3);
  activations[0] = acme_relu((float4)(-1.0f, 2.0f, -3.0f, 4.0f));
}
