#include <rvx/device.h>

void mix(struct rvx_instruction *in) { in->rd = (in->rs1 * 3 + in->rs2) * 5 + in->rs3 + in->imm; }

void scale(struct rvx_instruction *in) {
  in->fd = rvx_from_float(rvx_to_float(in->fs1) * (float)rvx_to_double(in->fs2));
}

void fetch(struct rvx_instruction *in) { in->rd = *(const uint64_t *)in->rs1; }

void vmix(struct rvx_instruction *in) {
  in->is_illegal = in->sew != 16;
  for (size_t i = 0; i < in->vl && !in->is_illegal; ++i)
    if (rvx_is_active(in, i))
      ((uint16_t *)in->vd)[i] += ((const uint16_t *)in->vs1)[i] * 3 + ((const uint16_t *)in->vs2)[i];
}
