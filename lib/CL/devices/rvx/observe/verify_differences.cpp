#include "observe/verify_differences.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <iomanip>
#include <limits>
#include <ranges>
#include <sstream>

namespace rvx::umd {
namespace {

struct ElementType {
  enum class Kind { Signed, Unsigned, Float, Unknown };

  std::string_view name;
  Kind kind = Kind::Unknown;
  size_t bytes = sizeof(uint32_t);
};
using Kind = ElementType::Kind;

/// Of a pointer to a scalar or a vector, such as "float4*". Anything else is shown in words.
ElementType element_type(std::string_view pointer) {
  static constexpr ElementType known[] = {
      {"char", Kind::Signed, 1},     {"uchar", Kind::Unsigned, 1}, {"short", Kind::Signed, 2},
      {"ushort", Kind::Unsigned, 2}, {"int", Kind::Signed, 4},     {"uint", Kind::Unsigned, 4},
      {"long", Kind::Signed, 8},     {"ulong", Kind::Unsigned, 8}, {"half", Kind::Float, 2},
      {"float", Kind::Float, 4},     {"double", Kind::Float, 8}};
  const auto *found =
      std::ranges::find(known, pointer.substr(0, pointer.find_last_not_of("0123456789* ") + 1), &ElementType::name);
  return found == std::end(known) ? ElementType{} : *found;
}

bool is_nan(uint64_t bits, const ElementType &type) {
  const uint64_t infinity = type.bytes == 2 ? 0x7c00 : type.bytes == 4 ? 0x7f800000 : 0x7ff0000000000000;
  const uint64_t sign = uint64_t{1} << (8 * type.bytes - 1);
  return type.kind == Kind::Float && (bits & ~sign) > infinity;
}

std::string describe_value(uint64_t bits, const ElementType &type) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  const unsigned unused_bits = 64 - 8 * type.bytes;
  if (type.kind == Kind::Signed)
    text << (static_cast<int64_t>(bits << unused_bits) >> unused_bits);
  else if (type.kind == Kind::Unsigned)
    text << bits;
  else if (type.kind == Kind::Float && type.bytes == sizeof(float))
    text << std::setprecision(std::numeric_limits<float>::max_digits10) << std::bit_cast<float>(uint32_t(bits));
  else if (type.kind == Kind::Float && type.bytes == sizeof(double))
    text << std::setprecision(std::numeric_limits<double>::max_digits10) << std::bit_cast<double>(bits);
  const bool has_number = text.tellp() > 0;
  text << (has_number ? " (0x" : "0x") << std::hex << std::setfill('0') << std::setw(2 * type.bytes) << bits
       << (has_number ? ")" : "");
  return text.str();
}

/// What the application would call the memory around an address.
struct Owner {
  std::string name;
  uint64_t address = 0; ///< from which offsets count
  ElementType type;

  std::string describe(uint64_t at) const { return name + ", at byte offset " + std::to_string(at - address); }
};

/// An SVM argument may point anywhere into its allocation.
uint64_t start_of(const Launch &launch, const MemoryArgument &argument) {
  const compiler::ArgumentInfo &info = launch.kernel->info.arguments[argument.index];
  uint64_t pointer = argument.address;
  if (info.kind != compiler::ArgumentKind::Image)
    std::memcpy(&pointer, &launch.arguments[info.offset], sizeof pointer);
  return pointer;
}

/// Where arguments overlap, one that may be written goes before one that is only read, and then the nearest.
Owner find_owner(const SavedRegion &region, Launches parts, uint64_t address) {
  Owner owner{"the program-scope variables", region.address};
  if (region.buffer)
    owner.name = (std::ostringstream() << "the allocation at 0x" << std::hex << region.address).str();
  std::optional<std::pair<bool, uint64_t>> best;
  for (const Launch &part : parts | std::views::reverse)
    for (const MemoryArgument &argument : part.memory) {
      const std::pair rank(argument.access == Access::Write, start_of(part, argument));
      if (!argument.buffer || address < rank.second || address >= argument.address + argument.size || rank <= best)
        continue;
      best = rank;
      const compiler::ArgumentInfo &info = part.kernel->info.arguments[argument.index];
      owner = {"argument " + std::to_string(argument.index) + ", `" + info.name + "`" +
                   (parts.size() > 1 ? ", of `" + part.name() + "`" : ""),
               rank.second, element_type(info.type_name)};
    }
  return owner;
}

uint64_t element_at(const std::string &bytes, size_t offset, const ElementType &type) {
  uint64_t bits = 0;
  std::memcpy(&bits, &bytes[offset], std::min(type.bytes, bytes.size() - offset));
  return bits;
}

} // namespace

void ignore_own_pointers(const Launch &launch, const Contents &optimized, Launches parts, Contents &scalar) {
  const Device &device = launch.device();
  const std::vector<rvxHartMemory> harts = memory_of_each_hart(device);
  const auto is_in_a_hart = [&](uint64_t address) {
    return std::ranges::any_of(harts, [&](const rvxHartMemory &hart) {
      return address - hart.stack < device.target.stack_bytes ||
             address - hart.local_memory < device.target.local_memory_bytes;
    });
  };
  const auto is_in_a_part = [&](uint64_t address) {
    return std::ranges::any_of(parts, [&](const auto &part) { return part.code->contains(address); });
  };
  constexpr ElementType pointer{.bytes = sizeof(uint64_t)};
  for (size_t index = 0; index < scalar.size(); ++index)
    for (size_t at = 0; at + pointer.bytes <= scalar[index].size(); at += pointer.bytes) {
      const uint64_t one = element_at(optimized[index], at, pointer), other = element_at(scalar[index], at, pointer);
      if (one != other &&
          ((launch.code->contains(one) && is_in_a_part(other)) || (is_in_a_hart(one) && is_in_a_hart(other))))
        std::memcpy(&scalar[index][at], &one, sizeof one);
    }
}

Differences find_differences(std::span<const SavedRegion> regions, Launches parts, const Contents &optimized,
                             const Contents &scalar) {
  Differences differences;
  for (size_t index = 0; index < regions.size(); ++index) {
    const std::string &ours = optimized[index], &theirs = scalar[index];
    size_t first = std::ranges::mismatch(ours, theirs).in1 - ours.begin();
    if (first == ours.size())
      continue;
    const Owner owner = find_owner(regions[index], parts, regions[index].address + first);
    const ElementType &type = owner.type;
    first -= (regions[index].address + first - owner.address) % type.bytes;

    // The place that is shown is one that no NaN explains, if there is any.
    std::optional<size_t> shown;
    uint64_t count = 0;
    for (size_t offset = first; offset < ours.size(); offset += type.bytes) {
      const uint64_t one = element_at(ours, offset, type), other = element_at(theirs, offset, type);
      count += one != other;
      if (one != other && !shown && !(is_nan(one, type) && is_nan(other, type)))
        shown = offset;
    }
    differences.only_nan_payloads &= !shown;
    const size_t offset = shown.value_or(first);
    differences.places.push_back("in " + owner.describe(regions[index].address + offset) + ": it gives " +
                                 describe_value(element_at(ours, offset, type), type) + ", and scalar code " +
                                 describe_value(element_at(theirs, offset, type), type) + "; " + std::to_string(count) +
                                 (count == 1 ? " value differs" : " values differ"));
  }
  return differences;
}

std::string describe_address(std::span<const SavedRegion> regions, Launches parts, uint64_t address) {
  const auto region = std::ranges::find_if(
      regions, [&](const SavedRegion &each) { return address - each.address < each.bytes.size(); });
  return find_owner(*region, parts, address).describe(address);
}

} // namespace rvx::umd
