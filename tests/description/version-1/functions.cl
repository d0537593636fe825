kernel void clear(global int *out) { out[get_global_id(0)] = 0; }
