// Reverses each tile of 256 words, through the scratchpad and the DMA engine.
kernel void reverse_tiles(global uint *words) {
  local uint tile[256], reversed[256];
  global uint *own = words + get_group_id(0) * 256;
  event_t copied = async_work_group_copy(tile, own, 256, 0);
  wait_group_events(1, &copied);
  reversed[get_local_id(0)] = tile[255 - get_local_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  copied = async_work_group_copy(own, reversed, 256, 0);
  wait_group_events(1, &copied);
}
