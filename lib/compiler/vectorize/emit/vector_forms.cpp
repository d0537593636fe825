#include "vectorize/emit/vector_forms.h"

#include <llvm/Analysis/VectorUtils.h>

using namespace llvm;

namespace rvx::compiler::lanes {

Value *emit_vector_form(LaneBuilder &builder, CallInst &call, VectorForm form) {
  const unsigned length = std::min(form.elements, builder.lanes);
  SmallVector<Value *> results;
  for (unsigned first = 0; first < builder.lanes; first += length) {
    SmallVector<Value *> arguments;
    for (const auto &[argument, parameter] : zip(call.args(), form.function->args())) {
      Type *type = parameter.getType();
      if (!type->isVectorTy()) {
        arguments.push_back(builder.scalar(argument));
        continue;
      }
      Value *piece = builder.CreateShuffleVector(builder.vector(argument), createSequentialMask(first, length, 0));
      arguments.push_back(builder.CreateInsertVector(type, PoisonValue::get(type), piece, builder.getInt64(0)));
    }
    arguments.push_back(builder.index_constant(length));
    results.push_back(builder.CreateExtractVector(FixedVectorType::get(call.getType(), length),
                                                  builder.CreateCall(form.function, arguments), builder.getInt64(0)));
  }
  return results.size() == 1 ? results.front() : concatenateVectors(builder, results);
}

} // namespace rvx::compiler::lanes
