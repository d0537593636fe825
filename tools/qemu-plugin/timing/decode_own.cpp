#include "timing/decode_own.h"

namespace rvx::counter {

Operation decode_own(uint32_t bits, VectorState state, const OwnInstruction &instruction) {
  using enum description::Operand;
  const description::InstructionForm &form = instruction.form;
  const auto number = [&](description::Operand operand) { return Fields{bits}.field(form.low_bit(operand), 5); };
  const auto group = [&](description::Operand operand) {
    const uint64_t registers = (uint64_t{1} << (1 << std::max(log2_group(state), 0))) - 1;
    return form.has(operand) ? static_cast<uint32_t>(registers << number(operand)) : 0;
  };

  Operation operation{.cost = instruction.cost({log2_element_bytes(state), log2_group(state)}),
                      .vector_reads = group(Vs1) | group(Vs2) | group(Vs3) | (form.accumulates ? group(Vd) : 0),
                      .vector_writes = group(Vd),
                      .arithmetic = form.has_vectors() ? state.vl : 1};
  if (form.has(Vm) && Fields{bits}.field(form.low_bit(Vm), 1) == 0)
    operation.vector_reads |= 1;
  operation.write = form.has(Rd) ? number(Rd) : form.has(Fd) ? first_float_register + number(Fd) : 0;

  // The model follows three scalar sources, which is as many as any standard instruction has.
  size_t sources = 0;
  const auto reads = [&](unsigned scalar) {
    if (sources < std::size(operation.reads))
      operation.reads[sources++] = scalar;
  };
  if (form.accumulates && operation.write != 0)
    reads(operation.write);
  for (const description::Operand operand : {Rs1, Rs2, Rs3, Fs1, Fs2, Fs3})
    if (form.has(operand))
      reads((operand >= Fs1 ? first_float_register : 0) + number(operand));
  return operation;
}

} // namespace rvx::counter
