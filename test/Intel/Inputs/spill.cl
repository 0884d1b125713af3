// Keeps more values alive than a work-item has registers.
__attribute__((intel_reqd_sub_group_size(16)))
kernel void spill(volatile global float *data) {
  float held[300];
  data += get_global_id(0);
#pragma unroll
  for (int i = 0; i < 300; ++i)
    held[i] = data[64 * i];
#pragma unroll
  for (int i = 0; i < 300; ++i)
    data[64 * i] = held[299 - i];
}
