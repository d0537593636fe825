// Transposes a `local` array that the lanes walk with a constant stride, as by columns or diagonals, so that those
// accesses become contiguous. With a stride of S elements and R = ceil(elements / S), element e moves to
//
//   (e mod S) * R + e div S
//
// Legal when: the kernel only loads and stores whole, aligned elements of one size, through addresses that it computes
// straight from the variable, and no function that it calls names the variable. The map is one to one, and every access
// goes through it. Local memory starts out undefined and ends with the group, so nothing else sees its layout.
#include "ir/primitives.h"
#include "vectorize/analysis/cost.h"
#include "vectorize/prepare/prepare.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/ReplaceConstant.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

constexpr uint64_t stack_share = 8; // the transposed arrays lie on the stack, and may take an eighth of it
// These keep the arithmetic within 32 bits.
constexpr int64_t max_stride = 1 << 12, max_elements = 1 << 26, max_lane_distance = 1 << 24;
// So that a stray load just before the array still lands near it.
constexpr int64_t rows_before = 1 << 10;
// Rows that lay a power of two apart would compete for the same sets of the cache.
constexpr uint64_t cache_line_bytes = 64;

struct Access {
  Instruction *instruction;
  std::optional<int64_t> stride; ///< in elements, if it holds with no guard
};

struct Transposition {
  GlobalVariable *variable;
  SmallVector<Access> accesses;
  int64_t element_bytes = 0, stride = 0, row = 0;
};

bool is_called(const Function &function) { return any_of(function.users(), IsaPred<CallBase>); }

/// False if the address has any other use.
bool find_accesses(Value &address, const Function &function, SmallVectorImpl<Access> &accesses) {
  return all_of(address.uses(), [&](Use &use) {
    auto *user = dyn_cast<Instruction>(use.getUser());
    if (user && user->getFunction() != &function)
      return !is_called(*user->getFunction());
    if (isa<GEPOperator>(use.getUser()))
      return find_accesses(*use.getUser(), function, accesses);
    if (!isa_and_present<LoadInst>(user) && !(isa_and_present<StoreInst>(user) && use.getOperandNo() == 1))
      return false;
    accesses.push_back({user});
    return true;
  });
}

/// The stride that makes most accesses contiguous, less those that stop being so; 0 if none gains.
int64_t best_stride(ArrayRef<Access> accesses, const BlockOrder &order, const Frequencies &frequencies) {
  std::map<int64_t, double> runs;
  for (const Access &access : accesses)
    if (access.stride > 0 && access.stride <= max_stride)
      runs[*access.stride] += frequencies.runs(order.index_of(access.instruction->getParent()));
  int64_t best = 1;
  for (const auto &[stride, count] : runs)
    if (count > runs.try_emplace(best).first->second)
      best = stride;
  return best == 1 ? 0 : best;
}

std::optional<Transposition> plan(GlobalVariable &variable, const Shapes &shapes, const Frequencies &frequencies) {
  const Function &function = shapes.order().function();
  const DataLayout &layout = function.getDataLayout();
  Transposition found{&variable};
  variable.removeDeadConstantUsers();
  if (!find_accesses(variable, function, found.accesses) || found.accesses.empty())
    return std::nullopt;
  const int64_t size = layout.getTypeStoreSize(getLoadStoreType(found.accesses[0].instruction));
  for (auto &[access, stride] : found.accesses) {
    if (!isPowerOf2_64(size) || layout.getTypeStoreSize(getLoadStoreType(access)) != uint64_t(size) ||
        getLoadStoreAlignment(access) < Align(size))
      return std::nullopt;
    const Shape shape = shapes[getLoadStorePointerOperand(access)];
    if (shape.is_always_affine() && shape.stride && *shape.stride % size == 0)
      stride = *shape.stride / size;
  }
  found.element_bytes = size;
  found.stride = best_stride(found.accesses, shapes.order(), frequencies);
  // A `local` argument has no size of its own. Most of its rows' room is then never touched.
  const uint64_t declared = layout.getTypeAllocSize(variable.getValueType());
  const uint64_t elements = (declared != 0 ? declared : shapes.device().local_memory_bytes) / size;
  if (found.stride == 0 || elements == 0 || elements > uint64_t(max_elements / size))
    return std::nullopt;
  found.row = divideCeil(elements, found.stride);
  if (declared == 0)
    found.row = (divideCeil(found.row * size, cache_line_bytes) | 1) * divideCeil(cache_line_bytes, size);
  return found;
}

/// Modulo 2^32, which leaves out the extensions of indices, and with them the guards against their wrapping.
Value *bytes_from_start(IRBuilderBase &builder, Value *address) {
  Value *sum = builder.getInt32(0);
  for (; isa<GetElementPtrInst>(address); address = getPointerOperand(address))
    for (auto [index, scale] : terms_of(*cast<GetElementPtrInst>(address))) {
      if (isa<SExtInst, ZExtInst>(index) && cast<CastInst>(index)->getSrcTy() == sum->getType())
        index = cast<CastInst>(index)->getOperand(0);
      index = builder.CreateSExtOrTrunc(index, sum->getType());
      sum = builder.CreateAdd(sum, builder.CreateMul(index, builder.getInt32(uint32_t(scale))));
    }
  return sum;
}

void transpose(const Transposition &plan, const Chunk &chunk) {
  Module &module = *plan.variable->getParent();
  const unsigned dimension = *chunk.dimension();
  const int64_t items = chunk.local_size[dimension];
  Type *element = ArrayType::get(Type::getInt8Ty(module.getContext()), plan.element_bytes);
  // A variable without an offset in local memory gets its place on the stack, once for the group.
  auto *copy = new GlobalVariable(module, ArrayType::get(element, plan.stride * plan.row), false,
                                  GlobalValue::ExternalLinkage, nullptr, plan.variable->getName() + ".transposed",
                                  nullptr, GlobalValue::NotThreadLocal, LocalSpace);
  copy->setAlignment(Align(plan.element_bytes));
  for (const auto &[access, stride] : plan.accesses) {
    IRBuilder<> builder(access);
    const auto number = [&](int64_t value) { return ConstantInt::getSigned(builder.getInt32Ty(), value); };
    // Whole multiples of the stride are taken out first, so that what is divided is the same in all lanes.
    const bool is_regular =
        stride && *stride % plan.stride == 0 && std::abs(*stride) * plan.element_bytes * items <= max_lane_distance;
    const int64_t step = is_regular ? *stride / plan.stride : 0, lead = rows_before + std::abs(step) * items;
    Value *own = step == 0 ? number(0) : builder.CreateNSWMul(create_local_id(builder, dimension, items), number(step));
    Value *rest = builder.CreateSub(bytes_from_start(builder, getLoadStorePointerOperand(access)),
                                    builder.CreateMul(own, number(plan.stride * plan.element_bytes)));
    rest = builder.CreateAdd(builder.CreateAShr(rest, Log2_64(plan.element_bytes)), number(lead * plan.stride));
    Value *row = builder.CreateNSWMul(builder.CreateURem(rest, number(plan.stride)), number(plan.row));
    Value *column = builder.CreateNSWSub(builder.CreateUDiv(rest, number(plan.stride)), number(lead));
    Value *place = builder.CreateNSWAdd(builder.CreateNSWAdd(row, column), own);
    Value *index = builder.CreateSExt(place, module.getDataLayout().getIndexType(copy->getType()));
    access->setOperand(isa<StoreInst>(access) ? 1 : 0, builder.CreateInBoundsGEP(element, copy, index));
    setLoadStoreAlignment(access, Align(plan.element_bytes));
  }
}

} // namespace

bool transpose_locals(Function &function, const Chunk &chunk, const Device &device) {
  if (!chunk.dimension())
    return false;
  SmallVector<GlobalVariable *> variables;
  for (GlobalVariable &variable : function.getParent()->globals())
    if (variable.getAddressSpace() == LocalSpace) {
      variables.push_back(&variable);
      convertUsersOfConstantsToInstructions({&variable}, &function);
    }
  const BlockOrder order(function);
  const Shapes shapes(order, chunk, device);
  const Frequencies frequencies(order, device);
  SmallVector<Transposition, 2> plans;
  uint64_t bytes = 0;
  for (GlobalVariable *variable : variables)
    if (auto found = plan(*variable, shapes, frequencies)) {
      bytes += found->stride * found->row * found->element_bytes;
      if (device.stack_bytes == 0 || bytes <= device.stack_bytes / stack_share)
        plans.push_back(std::move(*found));
    }
  for (const Transposition &each : plans)
    transpose(each, chunk);
  drop_dead_code(function);
  return !plans.empty();
}

} // namespace rvx::compiler::lanes
