// What the instructions of device.toml do. The emulated device runs these when one traps; real hardware never does.
#include <rvx/device.h>

static uint32_t dot_product(uint32_t a, uint32_t b) {
  int32_t sum = 0;
  for (int shift = 0; shift < 32; shift += 8)
    sum += (int8_t)(a >> shift) * (int8_t)(b >> shift);
  return sum;
}

void dot4(struct rvx_instruction *in) { in->rd = (int32_t)(in->rd + dot_product(in->rs1, in->rs2)); }

static void vdot4(struct rvx_instruction *in, const uint32_t *vs1) {
  uint32_t *vd = in->vd;
  const uint32_t *vs2 = in->vs2;
  in->is_illegal = in->sew != 32;
  for (size_t i = 0; i < in->vl && !in->is_illegal; ++i)
    if (rvx_is_active(in, i))
      vd[i] += dot_product(vs1 ? vs1[i] : in->rs1, vs2[i]);
}

void vdot4_vv(struct rvx_instruction *in) { vdot4(in, in->vs1); }
void vdot4_vx(struct rvx_instruction *in) { vdot4(in, NULL); }
