// Groups the strided accesses of one block that touch the fields of one small record.
//
// Legal when: their addresses have one unguarded stride and differ by constants that lie within it. Loads move up to
// the first of them, but never past an instruction that may write. Stores move down to the last of them, but never past
// another access to mutable memory.
#include "vectorize/analysis/fields.h"

#include "ir/primitives.h"
#include "vectorize/analysis/cost_table.h"

#include <map>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

constexpr int64_t max_fields = 8; // of RVV's segment accesses

/// Accesses with equal keys lie a constant distance apart.
struct Key {
  bool is_store;
  int64_t size, stride;
  std::vector<std::tuple<const Value *, int64_t, bool>> terms;

  bool operator==(const Key &) const = default;
};

std::optional<std::pair<Key, int64_t>> key_and_offset(Instruction &access, const Shapes &shapes) {
  if (!isa<LoadInst, StoreInst>(access) || form_of(access, shapes) != Form::Strided)
    return std::nullopt;
  Value *address = getLoadStorePointerOperand(&access);
  // A table in constant memory is often the same for every chunk, and LLVM hoists only plain loads of it.
  if (address->getType()->getPointerAddressSpace() == ConstantSpace)
    return std::nullopt;
  const Shape shape = shapes[address];
  const int64_t size = getLoadStoreType(&access)->getScalarSizeInBits() / 8;
  if (size == 0 || shape.guarded || shape.stride.value_or(0) <= 0 || *shape.stride % size != 0 ||
      *shape.stride / size > max_fields)
    return std::nullopt;
  const AddressParts parts = split_address(address, shapes);
  Key key{isa<StoreInst>(access), size, *shape.stride, {{parts.root, 1, true}}};
  uint64_t offset = 0;
  for (const auto &term : concat<const AddressParts::Term>(parts.uniform, parts.varying))
    if (const auto *constant = dyn_cast<ConstantInt>(term.index))
      offset += (term.is_signed ? constant->getSExtValue() : constant->getZExtValue()) * term.scale;
    else
      key.terms.emplace_back(term.index, term.scale, term.is_signed);
  sort(key.terms);
  return isInt<32>(offset) ? std::optional(std::pair{key, int64_t(offset)}) : std::nullopt;
}

} // namespace

struct FieldGroups::Open {
  Key key;
  std::map<int64_t, Instruction *> by_offset;
  Instruction *anchor;

  bool accepts(const Key &other, int64_t offset) const {
    const int64_t first = by_offset.begin()->first, last = by_offset.rbegin()->first;
    return key == other && !by_offset.contains(offset) && (offset - first) % key.size == 0 &&
           std::max(last, offset) - std::min(first, offset) < key.stride;
  }
};

FieldGroups::FieldGroups(const Shapes &shapes) : shapes_(shapes) {
  for (BasicBlock &block : shapes.order().function()) {
    std::vector<Open> open;
    for (Instruction &instruction : block) {
      if (!instruction.isTerminator() &&
          (!instruction.mayReadOrWriteMemory() || instruction.hasMetadata(LLVMContext::MD_invariant_load)))
        continue;
      const auto place = key_and_offset(instruction, shapes);
      const auto accepts = [&](const Open &group) { return place && group.accepts(place->first, place->second); };
      // Loads move up to the first and stores down to the last, but neither past an access that might conflict.
      std::erase_if(open, [&](const Open &group) {
        const bool stays =
            group.key.is_store ? accepts(group) : isa<LoadInst>(instruction) && !instruction.mayWriteToMemory();
        if (!stays)
          close(group);
        return !stays;
      });
      if (const auto found = find_if(open, accepts); found != open.end()) {
        found->by_offset[place->second] = &instruction;
        found->anchor = found->key.is_store ? &instruction : found->anchor;
      } else if (place) {
        open.push_back({place->first, {{place->second, &instruction}}, &instruction});
      }
    }
  }
}

void FieldGroups::close(const Open &open) {
  using Method = FieldGroup::Method;
  const unsigned lanes = shapes_.chunk().lanes, vlen = shapes_.device().vlen;
  const unsigned fields = open.key.stride / open.key.size, used = open.by_offset.size();
  FieldGroup group{SmallVector<Instruction *, 8>(fields), open.anchor, unsigned(8 * open.key.size)};
  for (const auto &[offset, member] : open.by_offset)
    group.members[(offset - open.by_offset.begin()->first) / open.key.size] = member;
  const unsigned one_field = divideCeil(lanes * group.field_bits, vlen);
  const unsigned records = divideCeil(lanes * bit_ceil(fields) * group.field_bits, vlen);

  const double strided = used * (shapes_.chunk().items() + costs::strided_set_up);
  group.slots = strided;
  const auto consider = [&](bool possible, Method method, unsigned registers, double slots) {
    if (possible && slots < group.slots)
      std::tie(group.method, group.registers, group.slots) = std::tuple(method, registers, slots);
  };
  const bool contiguous = shapes_.chunk().items() == lanes && records <= max_register_group;
  consider(used == fields && fields * one_field <= max_register_group, Method::Segments, fields * one_field,
           fields * shapes_.chunk().items() + costs::strided_set_up);
  consider(contiguous && !open.key.is_store, Method::Compress, 2 * records,
           costs::compress_set_up + records + used * (records + costs::compress_per_field));
  // A loaded field is narrowed in steps, each of which halves the registers and changes the width.
  const double shifts_per_field = open.key.is_store ? costs::shifts_per_register * records
                                                    : costs::shifts_per_register * (1 - 1.0 / fields) * records +
                                                          costs::change_of_width * Log2_32(fields);
  consider(contiguous && isPowerOf2_32(fields) && fields * group.field_bits <= shapes_.device().integer_bits,
           Method::Shifts, records * (open.key.is_store ? 2 : 1),
           costs::shifts_set_up + records + used * shifts_per_field);
  if (group.slots == strided)
    return;
  groups_.push_back(group);
  for (const auto &[offset, member] : open.by_offset)
    by_member_[member] = &groups_.back();
}

} // namespace rvx::compiler::lanes
