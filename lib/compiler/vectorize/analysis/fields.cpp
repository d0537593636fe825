// Groups the strided or indexed accesses of one block that touch neighbouring fields, and chooses how each group moves.
//
// Legal when: their addresses differ by constants, which are less than their stride if that is known. Loads move up to
// the first of them, but never past an instruction that may write. Stores move down to the last of them, but never past
// another access to mutable memory. A word that is stored by itself or in a segment has no field that is not written.
// The words of an indexed access are known to be aligned; those of a strided one may be tested at run time.
#include "vectorize/analysis/fields.h"

#include "ir/primitives.h"
#include "vectorize/analysis/cost_table.h"

#include <llvm/IR/PatternMatch.h>

#include <map>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

using Method = FieldGroup::Method;

constexpr int64_t max_segments = 8;
constexpr int64_t max_record_bytes = 256;
constexpr uint64_t max_bounded_index = 1 << 30;
constexpr unsigned max_offset_bits = 24, max_sum_depth = 4;
constexpr size_t max_open_groups = 32;

/// Accesses with equal keys lie a constant distance apart.
struct Key {
  bool is_store, is_indexed;
  int64_t size;
  std::optional<int64_t> stride;
  std::vector<std::tuple<const Value *, int64_t, bool>> terms;

  bool operator==(const Key &) const = default;
};

/// The 32-bit index of an address, if that is a whole index into a buffer, and so too small to have wrapped. Two such
/// indices are as far apart as their difference modulo 2^32 says.
Value *bounded_index(Value *address, const Device &device) {
  using namespace PatternMatch;
  auto *step = dyn_cast<GetElementPtrInst>(address);
  while (step && step->hasAllConstantIndices())
    step = dyn_cast<GetElementPtrInst>(step->getPointerOperand());
  Value *index = nullptr;
  if (!step || !step->isInBounds() || step->getNumIndices() != 1 || is_private_or_local(step) ||
      !match(step->getOperand(1), m_ZExtOrSExt(m_Value(index))) || !index->getType()->isIntegerTy(int_bits))
    return nullptr;
  const int64_t scale = terms_of(*step)[0].scale;
  return scale > 0 && device.max_buffer_bytes / scale <= max_bounded_index ? index : nullptr;
}

/// Adds the summands of such an index to the key, and returns the sum of those that are constant, modulo 2^32.
uint32_t add_summands(Key &key, AddressParts::Term term, unsigned depth = 0) {
  using namespace PatternMatch;
  Value *left = nullptr, *right = nullptr;
  if (const auto *constant = dyn_cast<ConstantInt>(term.index))
    return constant->getValue().zextOrTrunc(int_bits).getZExtValue();
  if (depth < max_sum_depth && match(term.index, m_AddLike(m_Value(left), m_Value(right))))
    return add_summands(key, {left, term.scale, term.is_signed}, depth + 1) +
           add_summands(key, {right, term.scale, term.is_signed}, depth + 1);
  if (depth > 0 && depth < max_sum_depth && match(term.index, m_Trunc(m_Value(left))))
    return add_summands(key, {left, term.scale, term.is_signed}, depth + 1);
  key.terms.emplace_back(term.index, term.scale, term.is_signed);
  return 0;
}

std::optional<std::pair<Key, int64_t>> key_and_offset(Instruction &access, const Shapes &shapes) {
  if (!isa<LoadInst, StoreInst>(access))
    return std::nullopt;
  const Form form = form_of(access, shapes);
  Value *address = getLoadStorePointerOperand(&access);
  const int64_t size = getLoadStoreType(&access)->getScalarSizeInBits() / 8;
  if ((form != Form::Strided && form != Form::Indexed) || size == 0 || access.isVolatile())
    return std::nullopt;
  // A table in constant memory is often the same for every chunk, and LLVM hoists only plain loads of it.
  if (form == Form::Strided && address->getType()->getPointerAddressSpace() == ConstantSpace)
    return std::nullopt;
  const AddressParts parts = split_address(address, shapes);
  Key key{isa<StoreInst>(access), form == Form::Indexed, size, shapes[address].stride, {{parts.root, 1, true}}};
  const Value *bounded = bounded_index(address, shapes.device());
  uint64_t offset = 0;
  for (const auto &term : concat<const AddressParts::Term>(parts.uniform, parts.varying))
    if (const auto *constant = dyn_cast<ConstantInt>(term.index))
      offset += (term.is_signed ? constant->getSExtValue() : constant->getZExtValue()) * term.scale;
    else if (term.index == bounded)
      offset += int32_t(add_summands(key, term)) * uint64_t(term.scale);
    else
      key.terms.emplace_back(term.index, term.scale, term.is_signed);
  sort(key.terms);
  return isInt<max_offset_bits>(offset) ? std::optional(std::pair{key, int64_t(offset)}) : std::nullopt;
}

MachineOp segment_op(unsigned segments, bool is_store, unsigned bits, unsigned elements) {
  using enum InstructionClass;
  constexpr InstructionClass classes[][2] = {{VectorSegment2Load, VectorSegment2Store},
                                             {VectorSegment3Load, VectorSegment3Store},
                                             {VectorSegment4Load, VectorSegment4Store}};
  if (segments - 2 < std::size(classes))
    return {classes[segments - 2][is_store], 1, bits, elements};
  return {is_store ? VectorSegment8Store : VectorSegment8Load, double(segments) / max_segments, bits, elements};
}

} // namespace

unsigned FieldGroup::widest_word_bits() const {
  return *max_element(to_vector(map_range(words, [&](const Word &word) { return bits_of(word); })));
}

unsigned FieldGroup::registers(const Chunk &chunk, const Device &device) const {
  const unsigned one_word = divideCeil(chunk.lanes * widest_word_bits(), device.vlen);
  return one_word * (method == Method::Segments ? words.size() : is_store() ? 2 : 1);
}

void FieldGroup::add_to(Schedule &schedule, const Chunk &chunk, ArrayRef<const Value *> indices) const {
  const unsigned lanes = chunk.lanes;
  const auto move = [&](const Word &word) {
    if (method == Method::Segments)
      return segment_op(words.size(), is_store(), bits_of(word), chunk.items());
    const Addressing addressing = method == Method::Shifts ? Addressing::Contiguous
                                  : is_indexed             ? Addressing::Indexed
                                                           : Addressing::Strided;
    return access_op(addressing, is_store(), bits_of(word), chunk.items());
  };
  schedule.add({bookkeeping((tests_alignment + (overhang != 0)) * costs::guard + costs::access_set_up)});
  // The anchor's address stands for the words between their access and their fields.
  const Value *whole = getLoadStorePointerOperand(anchor);
  for (const Word &word : words) {
    if (!is_store()) {
      if (method != Method::Segments || &word == &words.front())
        schedule.add(whole, indices, move(word));
      for (const Instruction *field : word.fields)
        if (field)
          schedule.add(field, whole, narrowing_ops(bits_of(word), field_bits, lanes));
      continue;
    }
    SmallVector<const Value *> stored(indices);
    for (const Instruction *field : word.fields)
      if (field)
        stored.push_back(field->getOperand(0));
    // Two vectors are interleaved by a widening sum and a widening multiply-add.
    MachineOps joins;
    for (unsigned bits = field_bits; bits < bits_of(word); bits *= 2)
      for (const InstructionClass kind : {InstructionClass::VectorWiden, InstructionClass::VectorWidenMultiply})
        joins.push_back({kind, double(bits_of(word)) / (2 * bits), bits, lanes});
    schedule.add(whole, stored, joins);
    if (method != Method::Segments || &word == &words.back())
      schedule.add(nullptr, whole, move(word));
  }
}

struct FieldGroups::Open {
  Key key;
  std::map<int64_t, Instruction *> by_offset;
  Instruction *anchor;

  int64_t first() const { return by_offset.begin()->first; }
  int64_t last() const { return by_offset.rbegin()->first; }

  bool accepts(const Key &other, int64_t offset) const {
    const int64_t most = key.stride ? std::min(std::abs(*key.stride), max_record_bytes) : max_record_bytes;
    return key == other && !by_offset.contains(offset) && (offset - first()) % key.size == 0 &&
           std::max(last(), offset) - std::min(first(), offset) + key.size <= most;
  }

  FieldGroup start(Method method) const {
    return {.method = method, .anchor = anchor, .field_bits = unsigned(8 * key.size), .is_indexed = key.is_indexed};
  }

  FieldGroup::Word word_at(int64_t offset, int64_t bytes) const {
    const auto is_anchor = [&](const auto &member) { return member.second == anchor; };
    FieldGroup::Word word{offset - find_if(by_offset, is_anchor)->first};
    for (int64_t at = offset; at < offset + bytes; at += key.size)
      word.fields.push_back(by_offset.contains(at) ? by_offset.at(at) : nullptr);
    return word;
  }

  /// Where the word that holds the first field starts, and whether it is known to be aligned. If no access says so, the
  /// guess is that all but the constant part of the address is.
  std::pair<int64_t, bool> first_word(int64_t bytes) const {
    const auto is_aligned = [&](const auto &member) { return getLoadStoreAlignment(member.second) >= Align(bytes); };
    const auto aligned = find_if(by_offset, is_aligned);
    const int64_t boundary = aligned != by_offset.end() ? aligned->first : first() % key.size;
    return {first() - mod(first() - boundary, bytes), aligned != by_offset.end()};
  }

  /// An access for each word of which several fields are used, and one for each of the other fields.
  std::optional<FieldGroup> as_words(int64_t bytes) const {
    const auto [begin, is_aligned] = first_word(bytes);
    if (key.is_indexed ? !is_aligned : key.stride.value_or(0) % bytes != 0 && bytes != key.size)
      return std::nullopt;
    FieldGroup group = start(Method::Words);
    for (int64_t offset = begin; offset <= last(); offset += bytes) {
      const FieldGroup::Word word = word_at(offset, bytes);
      const size_t used = word.fields.size() - count(word.fields, nullptr);
      if (used >= (key.is_store ? word.fields.size() : 2))
        group.words.push_back(word);
      else
        for (int64_t at = offset; at < offset + bytes; at += key.size)
          if (by_offset.contains(at))
            group.words.push_back(word_at(at, key.size));
    }
    group.tests_alignment = !is_aligned;
    return group;
  }

  /// One access for the whole records of all lanes.
  std::optional<FieldGroup> as_records(int64_t bytes, const Chunk &chunk, const Device &device) const {
    const int64_t stride = key.stride.value_or(0), words = stride / bytes;
    if (key.is_indexed || stride <= 0 || stride % bytes != 0 || words > max_segments)
      return std::nullopt;
    // A contiguous access is one of fields, so its words need no alignment.
    const auto [begin, is_aligned] = words == 1 ? std::pair(first(), true) : first_word(bytes);
    FieldGroup group = start(words == 1 ? Method::Shifts : Method::Segments);
    for (int64_t word = 0; word < words; ++word)
      group.words.push_back(word_at(begin + word * bytes, bytes));
    group.tests_alignment = !is_aligned;
    if (words > 1 && last() < begin + stride - bytes)
      group.overhang = begin + stride - (last() + key.size);
    const bool has_gaps = int64_t(by_offset.size()) * key.size != stride;
    if (last() >= begin + stride || words * divideCeil(chunk.lanes * 8 * bytes, device.vlen) > max_register_group ||
        (words > 1 && key.is_store && has_gaps) || (group.needs_all_lanes() && chunk.items() != chunk.lanes))
      return std::nullopt;
    return group;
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
      if (open.size() > max_open_groups) {
        close(open.front());
        open.erase(open.begin());
      }
    }
  }
}

void FieldGroups::close(const Open &open) {
  const Chunk &chunk = shapes_.chunk();
  const Device &device = shapes_.device();
  const bool may_be_record = open.key.stride > 0 && open.key.stride <= max_segments * device.integer_bits / 8;
  if (open.by_offset.size() == 1 && !may_be_record)
    return;
  const auto cycles = [&](const FieldGroup &group) {
    Schedule schedule(*device.costs);
    group.add_to(schedule, chunk);
    return schedule.cycles();
  };
  const std::optional<FieldGroup> one_by_one = open.as_words(open.key.size);
  std::optional<FieldGroup> best;
  double least = costs::more_code_pays * cycles(*one_by_one);
  // Under a mask that depends on the data, a group that needs all lanes would seldom have them.
  const bool has_all_lanes = shapes_.is_mostly_full(open.anchor->getParent());
  for (int64_t bytes = open.key.size; 8 * bytes <= device.integer_bits; bytes *= 2)
    for (const std::optional<FieldGroup> &group : {open.as_records(bytes, chunk, device), open.as_words(bytes)})
      if (group && (has_all_lanes || !group->needs_all_lanes()) &&
          chunk.lanes * group->widest_word_bits() <= max_register_group * device.vlen)
        if (const double cost = cycles(*group); cost < least)
          std::tie(best, least) = std::pair(group, cost);
  if (!best)
    return;
  groups_.push_back(*best);
  for (const auto &[offset, member] : open.by_offset)
    by_member_[member] = &groups_.back();
}

} // namespace rvx::compiler::lanes
