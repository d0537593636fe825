#include "workgroup/builtins.h"

#include "ir/calls.h"
#include "rvx_protocol.h"
#include "workgroup/collectives.h"
#include "workgroup/convergence.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

// OpenCL C's values of memory_scope.
constexpr unsigned device_scope = 2, all_devices_scope = 3;

/// In OpenCL C a ballot is a uint4, with a bit for each lane. Ours all lie in its first element.
constexpr unsigned ballot_words = 4, ballot_word_bits = 32;

/// How a mangled name spells the signed integer types, from `char` to `long long`.
constexpr StringLiteral signed_type_codes = "acsilx";

/// One call of a built-in, with helpers that emit its replacement. The table in builtins() picks among them.
struct BuiltinCall {
  CallInst &call;
  WorkItem &item;
  IRBuilderBase &builder;
  const Target &target;

  Value *argument(unsigned index) const { return call.getArgOperand(index); }
  Value *word(unsigned index) const { return builder.CreateZExtOrTrunc(argument(index), builder.getInt32Ty()); }
  Value *predicate() const { return builder.CreateIsNotNull(argument(0)); }
  Value *active() const { return create_ballot(builder, builder.getTrue()); }
  Value *shuffle(Value *lane) const { return emit_shuffle(builder, argument(0), lane); }
  Value *header(size_t offset) const { return load_parameter(builder, ArgumentsParameter, offset, call.getType()); }
  Value *all_lanes() const { return low_bits(builder, max_sub_group_size()); }
  Value *lanes_below() const { return low_bits(builder, item.lane()); }
  Value *lanes_up_to() const { return low_bits(builder, builder.CreateAdd(item.lane(), builder.getInt32(1))); }

  /// By the enqueued local size, so it is the same in a smaller group at the edge of a non-uniform grid.
  Value *max_sub_group_size() const {
    Value *items = item.enqueued_items(), *most = builder.getInt32(sub_group_size);
    return builder.CreateSelect(builder.CreateICmpULT(items, most), items, most);
  }

  /// A group runs on one hart, so a barrier needs fences only if its scope takes in other groups. The first is a full
  /// fence and not only a release, since a barrier from SPIR-V may be sequentially consistent.
  Value *barrier(CallInst *(*create)(IRBuilderBase &)) const {
    Value *reaches_others = builder.getFalse();
    if (call.arg_size() == 2)
      reaches_others =
          builder.CreateAnd(builder.CreateIsNotNull(builder.CreateAnd(word(0), global_fence | image_fence)),
                            builder.CreateOr(builder.CreateICmpEQ(word(1), builder.getInt32(device_scope)),
                                             builder.CreateICmpEQ(word(1), builder.getInt32(all_devices_scope))));
    fence_if(reaches_others, AtomicOrdering::SequentiallyConsistent);
    Value *barrier = create(builder);
    fence_if(reaches_others, AtomicOrdering::Acquire);
    return barrier;
  }

  void fence_if(Value *condition, AtomicOrdering order) const {
    if (condition == builder.getFalse())
      return;
    builder.SetInsertPoint(SplitBlockAndInsertIfThen(condition, &call, false));
    builder.CreateFence(order);
    builder.SetInsertPoint(&call);
  }

  Value *by_dimension(Value *(WorkItem::*query)(unsigned), uint64_t if_out_of_range) const {
    Value *result = size_constant(builder, if_out_of_range);
    if (auto *constant = dyn_cast<ConstantInt>(argument(0)))
      return constant->getValue().ult(3) ? (item.*query)(constant->getZExtValue()) : result;
    for (unsigned dimension = 0; dimension < 3; ++dimension)
      result = builder.CreateSelect(builder.CreateICmpEQ(word(0), builder.getInt32(dimension)),
                                    (item.*query)(dimension), result);
    return result;
  }

  Value *to_uint4(Value *mask) const {
    return builder.CreateInsertElement(Constant::getNullValue(FixedVectorType::get(builder.getInt32Ty(), ballot_words)),
                                       builder.CreateAnd(mask, all_lanes()), uint64_t{0});
  }

  Value *ballot_bits(Value *among) const {
    return builder.CreateAnd(builder.CreateExtractElement(argument(0), uint64_t{0}), among);
  }

  Value *count_bits(Value *among) const { return builder.CreateUnaryIntrinsic(Intrinsic::ctpop, ballot_bits(among)); }

  Value *extract_bit(Value *index) const {
    Value *element = builder.CreateExtractElement(
        argument(0), builder.CreateAnd(builder.CreateLShr(index, Log2_32(ballot_word_bits)), ballot_words - 1));
    return builder.CreateAnd(builder.CreateLShr(element, builder.CreateAnd(index, ballot_word_bits - 1)), 1);
  }

  Value *all(Value *condition) const {
    return builder.CreateIsNull(create_ballot(builder, builder.CreateNot(condition)));
  }

  Value *all_equal() const {
    Value *first = shuffle(lowest_bit(builder, active()));
    return all(first->getType()->isFloatingPointTy() ? builder.CreateFCmpOEQ(argument(0), first)
                                                     : builder.CreateICmpEQ(argument(0), first));
  }

  Value *rotate(Value *cluster_size) const {
    Value *within = builder.CreateSub(cluster_size, builder.getInt32(1));
    return shuffle(builder.CreateOr(builder.CreateAnd(item.lane(), builder.CreateNot(within)),
                                    builder.CreateAnd(builder.CreateAdd(item.lane(), word(1)), within)));
  }

  Value *rotate_all() const {
    Value *size = max_sub_group_size();
    Value *delta = builder.CreateAdd(builder.CreateSRem(word(1), size), size);
    return shuffle(builder.CreateURem(builder.CreateAdd(item.lane(), delta), size));
  }

  Value *vote(Reduction::Operation operation) const {
    return emit_reduction(item, Reduction{.operation = operation, .is_logical = true}, argument(0));
  }

  /// The address space of a generic pointer, for to_global and its like. The device has one flat space, so this tests
  /// whether the address lies in local memory or on the stack.
  Value *address_space() const {
    Type *type = size_type(builder);
    const auto is_near = [&](Value *high, Value *low, uint64_t bytes) {
      return builder.CreateICmpULT(builder.CreateSub(high, low), size_constant(builder, bytes));
    };
    Value *address = builder.CreatePtrToInt(argument(0), type);
    Value *local = load_parameter(builder, ContextParameter, offsetof(rvx_group_context, local_memory), type);
    Value *frame = builder.CreateIntrinsic(Intrinsic::frameaddress, builder.getPtrTy(), builder.getInt32(0));
    Value *other = builder.CreateSelect(is_near(builder.CreatePtrToInt(frame, type), address, target.stack_bytes),
                                        builder.getInt32(PrivateSpace), builder.getInt32(GlobalSpace));
    return builder.CreateSelect(is_near(address, local, target.local_memory_bytes), builder.getInt32(LocalSpace),
                                other);
  }

  Value *work_group_broadcast() const {
    Value *linear = size_constant(builder, 0);
    for (unsigned dimension = std::min(call.arg_size() - 1, 3U); dimension-- > 0;)
      linear = builder.CreateAdd(builder.CreateMul(linear, item.local_size(dimension)),
                                 builder.CreateZExtOrTrunc(argument(dimension + 1), size_type(builder)));
    return emit_work_group_broadcast(item, argument(0), linear);
  }
};

struct Builtin {
  /// The parameters that are read: i is an integer, s any scalar number, n that or a vector, b a ballot and p a
  /// pointer. Any further ones are integers.
  StringRef parameters;
  Value *(*emit)(const BuiltinCall &);
};

Value *barrier(const BuiltinCall &site) { return site.barrier(create_barrier); }
Value *local_size(const BuiltinCall &site) { return site.by_dimension(&WorkItem::local_size, 1); }
Value *enqueued_sub_groups(const BuiltinCall &site) {
  Value *rounded_up = site.builder.CreateAdd(site.item.enqueued_items(), site.builder.getInt32(sub_group_size - 1));
  return site.builder.CreateUDiv(rounded_up, site.builder.getInt32(sub_group_size));
}
Value *num_sub_groups(const BuiltinCall &site) {
  return site.builder.getInt32(divideCeil(site.item.group_items(), sub_group_size));
}
Value *sub_group_all(const BuiltinCall &site) { return site.all(site.predicate()); }
Value *sub_group_any(const BuiltinCall &site) {
  return site.builder.CreateIsNotNull(create_ballot(site.builder, site.predicate()));
}
Value *from_lane(const BuiltinCall &site) { return site.shuffle(site.word(1)); }

const StringMap<Builtin> &builtins() {
  using S = const BuiltinCall &;
  static const StringMap<Builtin> table = {
      {"__rvx_printf_buffer", {"", [](S s) { return s.header(offsetof(ArgumentHeader, printf_buffer)); }}},
      {"__rvx_program_globals", {"", [](S s) { return s.header(offsetof(ArgumentHeader, program_globals)); }}},

      {"__rvx_address_space", {"p", [](S s) { return s.address_space(); }}},

      {"get_work_dim", {"", [](S s) { return s.item.work_dim(); }}},
      {"get_global_id", {"i", [](S s) { return s.by_dimension(&WorkItem::global_id, 0); }}},
      {"get_global_size", {"i", [](S s) { return s.by_dimension(&WorkItem::global_size, 1); }}},
      {"get_global_offset", {"i", [](S s) { return s.by_dimension(&WorkItem::global_offset, 0); }}},
      {"get_local_id", {"i", [](S s) { return s.by_dimension(&WorkItem::local_id, 0); }}},
      {"get_local_size", {"i", local_size}},
      {"get_enqueued_local_size", {"i", [](S s) { return s.by_dimension(&WorkItem::enqueued_local_size, 1); }}},
      {"get_group_id", {"i", [](S s) { return s.by_dimension(&WorkItem::group_id, 0); }}},
      {"get_num_groups", {"i", [](S s) { return s.by_dimension(&WorkItem::num_groups, 1); }}},
      {"get_global_linear_id", {"", [](S s) { return s.item.global_linear_id(); }}},
      {"get_local_linear_id", {"", [](S s) { return s.item.local_linear_id(); }}},

      {"get_sub_group_id", {"", [](S s) { return s.item.sub_group_id(); }}},
      {"get_sub_group_local_id", {"", [](S s) { return s.item.lane(); }}},
      {"get_sub_group_size", {"", [](S s) { return s.item.sub_group_items(); }}},
      {"get_max_sub_group_size", {"", [](S s) { return s.max_sub_group_size(); }}},
      {"get_num_sub_groups", {"", num_sub_groups}},
      {"get_enqueued_num_sub_groups", {"", enqueued_sub_groups}},
      {"get_sub_group_eq_mask",
       {"", [](S s) { return s.to_uint4(s.builder.CreateShl(s.builder.getInt32(1), s.item.lane())); }}},
      {"get_sub_group_lt_mask", {"", [](S s) { return s.to_uint4(s.lanes_below()); }}},
      {"get_sub_group_le_mask", {"", [](S s) { return s.to_uint4(s.lanes_up_to()); }}},
      {"get_sub_group_ge_mask", {"", [](S s) { return s.to_uint4(s.builder.CreateNot(s.lanes_below())); }}},
      {"get_sub_group_gt_mask", {"", [](S s) { return s.to_uint4(s.builder.CreateNot(s.lanes_up_to())); }}},

      {"barrier", {"", barrier}},
      {"work_group_barrier", {"", barrier}},
      {"__rvx_barrier", {"", barrier}},
      {"work_group_all", {"i", [](S s) { return s.vote(Reduction::Operation::And); }}},
      {"work_group_any", {"i", [](S s) { return s.vote(Reduction::Operation::Or); }}},
      {"work_group_broadcast", {"ni", [](S s) { return s.work_group_broadcast(); }}},

      {"sub_group_barrier", {"", [](S s) { return s.barrier(create_sub_group_barrier); }}},
      {iteration_end_builtin, {"", [](S s) { return s.active(); }}},
      {"sub_group_all", {"i", sub_group_all}},
      {"sub_group_any", {"i", sub_group_any}},
      {"sub_group_non_uniform_all", {"i", sub_group_all}},
      {"sub_group_non_uniform_any", {"i", sub_group_any}},
      {"sub_group_non_uniform_all_equal", {"s", [](S s) { return s.all_equal(); }}},
      {"sub_group_elect",
       {"", [](S s) { return s.builder.CreateIsNull(s.builder.CreateAnd(s.active(), s.lanes_below())); }}},

      {"sub_group_broadcast", {"ni", from_lane}},
      {"sub_group_non_uniform_broadcast", {"ni", from_lane}},
      {"sub_group_broadcast_first", {"n", [](S s) { return s.shuffle(lowest_bit(s.builder, s.active())); }}},
      {"sub_group_shuffle", {"ni", from_lane}},
      {"sub_group_shuffle_xor", {"ni", [](S s) { return s.shuffle(s.builder.CreateXor(s.item.lane(), s.word(1))); }}},
      {"sub_group_shuffle_up", {"ni", [](S s) { return s.shuffle(s.builder.CreateSub(s.item.lane(), s.word(1))); }}},
      {"sub_group_shuffle_down", {"ni", [](S s) { return s.shuffle(s.builder.CreateAdd(s.item.lane(), s.word(1))); }}},
      {"sub_group_rotate", {"ni", [](S s) { return s.rotate_all(); }}},
      {"sub_group_clustered_rotate", {"nii", [](S s) { return s.rotate(s.word(2)); }}},

      {"sub_group_ballot", {"i", [](S s) { return s.to_uint4(create_ballot(s.builder, s.predicate())); }}},
      {"sub_group_inverse_ballot", {"b", [](S s) { return s.extract_bit(s.item.lane()); }}},
      {"sub_group_ballot_bit_extract", {"bi", [](S s) { return s.extract_bit(s.word(1)); }}},
      {"sub_group_ballot_bit_count", {"b", [](S s) { return s.count_bits(s.all_lanes()); }}},
      {"sub_group_ballot_inclusive_scan", {"b", [](S s) { return s.count_bits(s.lanes_up_to()); }}},
      {"sub_group_ballot_exclusive_scan", {"b", [](S s) { return s.count_bits(s.lanes_below()); }}},
      {"sub_group_ballot_find_lsb", {"b", [](S s) { return lowest_bit(s.builder, s.ballot_bits(s.all_lanes())); }}},
      {"sub_group_ballot_find_msb", {"b", [](S s) { return highest_bit(s.builder, s.ballot_bits(s.all_lanes())); }}},
  };
  return table;
}

bool has_kind(const Type *type, char kind) {
  const Type *scalar = kind == 'n' ? type->getScalarType() : type;
  if (kind == 'p')
    return type->isPointerTy();
  if (kind == 'b')
    return type->isVectorTy() && type->isIntOrIntVectorTy(ballot_word_bits);
  return (scalar->isIntegerTy() || (kind != 'i' && scalar->isFloatingPointTy())) &&
         scalar->getScalarSizeInBits() <= long_bits;
}

bool has_parameters(const CallInst &call, StringRef kinds) {
  return call.arg_size() >= kinds.size() && all_of(call.args(), [&](const Use &argument) {
           const unsigned index = argument.getOperandNo();
           return has_kind(argument->getType(), index < kinds.size() ? kinds[index] : 'i');
         });
}

Value *emit(const BuiltinCall &site) {
  const auto [name, parameters] = split_symbol(site.call.getCalledFunction()->getName());
  if (auto found = builtins().find(name); found != builtins().end())
    return has_parameters(site.call, found->second.parameters) ? found->second.emit(site) : nullptr;
  Reduction reduction = *Reduction::parse(name);
  const bool is_clustered = reduction.scope == Reduction::Scope::Cluster;
  if (!has_parameters(site.call, is_clustered ? "si" : "s") ||
      (reduction.operation >= Reduction::Operation::And && !has_parameters(site.call, "i")))
    return nullptr;
  reduction.is_signed = !parameters.empty() && signed_type_codes.contains(parameters.front());
  return emit_reduction(site.item, reduction, site.argument(0), is_clustered ? site.word(1) : nullptr);
}

} // namespace

bool is_work_item_builtin(StringRef symbol) {
  const StringRef name = split_symbol(symbol).first;
  return builtins().contains(name) || Reduction::parse(name);
}

bool is_group_builtin(StringRef symbol) {
  return is_work_item_builtin(symbol) || symbol == "__rvx_abort" || symbol == "__rvx_read_csr";
}

bool is_misdeclared_primitive(const Function &function) {
  IRBuilder<> types(function.getContext());
  Type *word = types.getInt64Ty();
  FunctionType *nothing = FunctionType::get(types.getVoidTy(), false),
               *address = FunctionType::get(types.getPtrTy(GlobalSpace), false);
  const StringMap<FunctionType *> primitives = {
      {"__rvx_barrier", nothing},
      {iteration_end_builtin, nothing},
      {"__rvx_printf_buffer", address},
      {"__rvx_program_globals", address},
      {"__rvx_address_space", FunctionType::get(types.getInt32Ty(), types.getPtrTy(GenericSpace), false)},
      {"__rvx_abort", FunctionType::get(types.getVoidTy(), {word, word, word, word, word, word}, false)}};
  const FunctionType *type = primitives.lookup(function.getName());
  return type && function.isDeclaration() && function.getFunctionType() != type;
}

bool is_sub_group_function(StringRef symbol) {
  return split_symbol(symbol).first.starts_with("sub_group_") && is_work_item_builtin(symbol);
}

bool lower_builtin(CallInst &call, WorkItem &item, const Target &target) {
  assert(call.getCalledFunction() && is_work_item_builtin(call.getCalledFunction()->getName()) &&
         "the caller picks the calls of built-ins");
  item.builder.SetInsertPoint(&call);
  Value *result = emit({call, item, item.builder, target});
  if (!result)
    return false;
  if (!call.use_empty()) {
    if (result->getType()->isIntegerTy() && call.getType()->isIntegerTy())
      result = item.builder.CreateZExtOrTrunc(result, call.getType());
    if (result->getType() != call.getType())
      return false;
    call.replaceAllUsesWith(result);
  }
  call.eraseFromParent();
  return true;
}

} // namespace rvx::compiler
