#include "lower/printf.h"

#include "ir/primitives.h"
#include "rvx/kernel/printf_format.h"
#include "rvx/kernel/printf_record.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <bit>

namespace rvx::compiler {
namespace {

using namespace llvm;
using kernel::PrintfItem;
using kernel::PrintfKind;

/// Which of a call's operands are strings. The format is one.
std::vector<bool> find_strings(const CallInst &call) {
  std::vector<bool> is_string{true};
  StringRef format;
  if (getConstantStringInfo(call.getArgOperand(0), format)) {
    for (const kernel::FormatPiece &piece : kernel::parse_format(format))
      if (piece.conversion) {
        is_string.insert(is_string.end(), piece.width_is_argument + piece.precision_is_argument, false);
        is_string.push_back(piece.conversion == 's');
      }
  } else {
    // The format is chosen at run time. String literals are in constant memory, and little else that is printed is.
    for (const Use &argument : drop_begin(call.args()))
      is_string.push_back(argument->getType() == PointerType::get(call.getContext(), ConstantSpace));
  }
  is_string.resize(call.arg_size());
  return is_string;
}

class CallLowering {
public:
  explicit CallLowering(CallInst &call) : call_(call), builder_(&call) {}

  void run() {
    const std::vector<bool> is_string = find_strings(call_);
    std::vector<Item> items;
    Value *bytes = builder_.getInt64(sizeof(kernel::PrintfRecord));
    for (const auto &[index, operand] : enumerate(call_.args())) {
      items.push_back(is_string[index] && operand->getType()->isPointerTy() ? string_item(operand)
                                                                            : number_item(operand));
      bytes = builder_.CreateAdd(bytes, items.back().bytes);
    }

    Type *address = builder_.getPtrTy(GlobalSpace);
    Value *record =
        call_library("__rvx_printf_reserve", address, {call_library("__rvx_printf_buffer", address), bytes});
    Value *fits = builder_.CreateIsNotNull(record);
    if (!call_.use_empty())
      call_.replaceAllUsesWith(builder_.CreateSExt(builder_.CreateNot(fits), call_.getType()));

    builder_.SetInsertPoint(SplitBlockAndInsertIfThen(fits, &call_, false));
    builder_.SetCurrentDebugLocation(call_.getDebugLoc());
    Value *cursor = offset(record, sizeof(kernel::PrintfRecord));
    for (const Item &item : items) {
      write(item, cursor);
      cursor = builder_.CreatePtrAdd(cursor, item.bytes);
    }
    builder_.CreateStore(builder_.getInt32(items.size()), offset(record, offsetof(kernel::PrintfRecord, items)));
    call_.eraseFromParent();
  }

private:
  struct Item {
    PrintfItem header;
    Value *value;
    Value *bytes;            ///< in the record, with header and padding
    Value *length = nullptr; ///< of a string
  };

  Value *call_library(StringRef name, Type *result, ArrayRef<Value *> arguments = {}) {
    SmallVector<Type *> parameters;
    for (Value *argument : arguments)
      parameters.push_back(argument->getType());
    FunctionCallee callee = call_.getModule()->getOrInsertFunction(name, FunctionType::get(result, parameters, false));
    if (auto *function = dyn_cast<Function>(callee.getCallee()))
      function->setCallingConv(CallingConv::SPIR_FUNC);
    CallInst *call = builder_.CreateCall(callee, arguments);
    call->setCallingConv(CallingConv::SPIR_FUNC);
    return call;
  }

  Value *offset(Value *pointer, uint64_t bytes) {
    return builder_.CreatePtrAdd(pointer, size_constant(builder_, bytes));
  }

  Item string_item(Value *pointer) {
    Value *text = builder_.CreateAddrSpaceCast(pointer, builder_.getPtrTy(ConstantSpace));
    StringRef literal;
    Value *length = getConstantStringInfo(pointer, literal)
                        ? builder_.getInt64(literal.size())
                        : call_library("__rvx_printf_length", builder_.getInt64Ty(), {text});
    Value *bytes = builder_.CreateAdd(length, builder_.getInt64(sizeof(PrintfItem) + kernel::printf_alignment - 1));
    return {{}, text, builder_.CreateAnd(bytes, ~(kernel::printf_alignment - 1)), length};
  }

  Item number_item(Value *value) {
    if (value->getType()->isPointerTy())
      value = builder_.CreatePtrToInt(value, builder_.getInt64Ty());
    if (value->getType()->isIntegerTy(1))
      value = builder_.CreateZExt(value, builder_.getInt32Ty());
    Type *type = value->getType();
    const unsigned bits = type->getScalarSizeInBits();
    PrintfItem header{type->isFPOrFPVectorTy() ? PrintfKind::Float : PrintfKind::Integer, 1, 0};
    // No conversion takes any other type, so such an argument keeps its place but has no data.
    if (bits >= 8 && bits <= long_bits && std::has_single_bit(bits)) {
      const auto *vector = dyn_cast<FixedVectorType>(type);
      header.element_bytes = bits / 8;
      header.elements = vector ? vector->getNumElements() : 1;
    }
    const uint64_t data_bytes = kernel::printf_padded(uint64_t{header.element_bytes} * header.elements);
    return {header, value, builder_.getInt64(sizeof header + data_bytes)};
  }

  void write(const Item &item, Value *cursor) {
    if (item.length) {
      call_library("__rvx_printf_string", builder_.getVoidTy(), {cursor, item.value, item.length});
      return;
    }
    const Align alignment(kernel::printf_alignment);
    builder_.CreateAlignedStore(builder_.getInt64(std::bit_cast<uint64_t>(item.header)), cursor, alignment);
    if (item.header.elements > 0)
      builder_.CreateAlignedStore(item.value, offset(cursor, sizeof(PrintfItem)), alignment);
  }

  CallInst &call_;
  IRBuilder<> builder_;
};

/// The SPIR-V translator may mangle the name, and may number one declaration for each list of argument types.
bool is_printf(const Function &function) {
  const StringRef name = function.getName();
  return function.isDeclaration() && (name == "printf" || name.starts_with("printf.") ||
                                      name.starts_with("_Z6printf") || name.starts_with("_Z18__spirv_ocl_printf"));
}

} // namespace

bool lower_printf(Module &module) {
  std::vector<Function *> declarations;
  for (Function &function : module)
    if (is_printf(function))
      declarations.push_back(&function);

  bool changed = false;
  for (Function *function : declarations) {
    for (User *user : make_early_inc_range(function->users())) {
      auto *call = dyn_cast<CallInst>(user);
      if (call && call->getCalledOperand() == function && call->arg_size() > 0 &&
          call->getArgOperand(0)->getType()->isPointerTy() && (call->use_empty() || call->getType()->isIntegerTy())) {
        CallLowering(*call).run();
        changed = true;
      }
    }
    if (function->use_empty())
      function->eraseFromParent();
  }
  return changed;
}

} // namespace rvx::compiler
