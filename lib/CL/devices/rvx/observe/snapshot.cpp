#include "observe/snapshot.h"

#include <algorithm>
#include <cstring>
#include <elf.h>

namespace rvx::umd {
namespace {

/// The exported program must lie within the 2 GiB that its code can address.
constexpr uint64_t most_bytes = 1536 << 20;
/// With Sv48, addresses lie far above this on most hosts. Those of Sv39 look like a pair of ordinary ints.
constexpr uint64_t least_unmistakable_address = uint64_t{1} << 40;

template <typename T>
T element(const std::string &bytes, uint64_t offset) {
  T value;
  std::memcpy(&value, &bytes[offset], sizeof value);
  return value;
}

/// A kernel.so as it lies in memory. The KMD has checked it, and our linker leaves only relative relocations.
std::string load_image(const std::string &elf) {
  const auto header = element<Elf64_Ehdr>(elf, 0);
  std::string image;
  for (size_t i = 0; i < header.e_phnum; ++i)
    if (const auto segment = element<Elf64_Phdr>(elf, header.e_phoff + i * sizeof(Elf64_Phdr));
        segment.p_type == PT_LOAD) {
      image.resize(segment.p_vaddr + segment.p_memsz);
      elf.copy(&image[segment.p_vaddr], segment.p_filesz, segment.p_offset);
    }
  return image;
}

std::vector<uint64_t> relocate(std::string &image, const std::string &elf, uint64_t base) {
  const auto header = element<Elf64_Ehdr>(elf, 0);
  std::vector<uint64_t> places;
  for (size_t i = 0; i < header.e_shnum; ++i) {
    const auto section = element<Elf64_Shdr>(elf, header.e_shoff + i * sizeof(Elf64_Shdr));
    if (section.sh_type != SHT_RELA || !(section.sh_flags & SHF_ALLOC))
      continue;
    for (uint64_t at = 0; at < section.sh_size; at += sizeof(Elf64_Rela)) {
      const auto entry = element<Elf64_Rela>(elf, section.sh_offset + at);
      if (ELF64_R_TYPE(entry.r_info) != R_RISCV_RELATIVE)
        throw std::runtime_error("its code has a relocation that is not relative");
      const uint64_t address = base + entry.r_addend;
      std::memcpy(&image[entry.r_offset], &address, sizeof address);
      places.push_back(entry.r_offset);
    }
  }
  std::ranges::sort(places);
  return places;
}

/// A bit for each byte that differs; empty if none does.
std::string differences(const std::string &one, const std::string &other) {
  if (one == other)
    return {};
  std::string bits((one.size() + 7) / 8, '\0');
  for (size_t at = 0; at < one.size(); ++at)
    bits[at / 8] = static_cast<char>(bits[at / 8] | (one[at] != other[at]) << at % 8);
  return bits;
}

} // namespace

void Snapshot::offer_module(std::string name, uint64_t base, const std::string &elf) {
  Candidate module{{std::move(name), base}, false, load_image(elf)};
  module.size = module.image.size();
  module.relocations = relocate(module.image, elf, base);
  insert(std::move(module));
}

void Snapshot::insert(Candidate added) {
  auto next = candidates_.lower_bound(added.address + added.size);
  while (next != candidates_.begin()) {
    const Candidate &other = std::prev(next)->second;
    if (other.address + other.size <= added.address)
      break;
    const uint64_t end = std::max(added.address + added.size, other.address + other.size);
    added.address = std::min(added.address, other.address);
    added.size = end - added.address;
    if (other.required)
      added.name = added.required ? other.name + "," + added.name : other.name;
    if (other.access == Access::Write)
      added.access = Access::Write;
    added.holds_pointers |= other.holds_pointers;
    added.is_svm |= other.is_svm;
    added.required |= other.required;
    candidates_.erase(std::prev(next));
  }
  const uint64_t address = added.address;
  candidates_.insert_or_assign(address, std::move(added));
}

/// A pointer may stand just past the end.
Snapshot::Candidate *Snapshot::find(uint64_t address) {
  const auto next = candidates_.upper_bound(address);
  if (next == candidates_.begin())
    return nullptr;
  Candidate &candidate = std::prev(next)->second;
  return address - candidate.address <= candidate.size ? &candidate : nullptr;
}

uint64_t Snapshot::include(Candidate &candidate) {
  if (!candidate.region) {
    total_bytes_ += candidate.size * (candidate.access == Access::Write ? 2 : 1);
    if (total_bytes_ > most_bytes)
      throw std::runtime_error("its memory and the expected results take more than " +
                               std::to_string(most_bytes >> 20) + " MiB");
    candidate.region = included_.size();
    included_.push_back(&candidate);
  }
  return *candidate.region;
}

capture::Pointer Snapshot::reach(uint64_t address) {
  Candidate &candidate = *find(address);
  return {0, include(candidate), address - candidate.address};
}

std::string Snapshot::read(const Range &range) const {
  std::string bytes(range.size, '\0');
  if (rvxMemcpyDtoH(bytes.data(), range.address, range.size, context_) != RVX_SUCCESS)
    throw std::runtime_error(rvxGetLastError());
  return bytes;
}

template <typename IsCertain>
std::vector<capture::Pointer> Snapshot::find_pointers(const std::string &bytes, uint64_t address,
                                                      IsCertain is_certain) {
  std::vector<capture::Pointer> pointers;
  const uint64_t lowest = candidates_.begin()->first;
  const uint64_t highest = candidates_.rbegin()->first + candidates_.rbegin()->second.size;
  for (uint64_t at = -address % sizeof(uint64_t); at + sizeof(uint64_t) <= bytes.size(); at += sizeof(uint64_t)) {
    const auto word = element<uint64_t>(bytes, at);
    const Candidate *target = word >= lowest && word <= highest ? find(word) : nullptr;
    if (target && (word >= least_unmistakable_address || target->is_svm || is_certain(at)))
      pointers.emplace_back(reach(word)).at = at;
  }
  return pointers;
}

void Snapshot::read_included() {
  while (regions_.size() < included_.size()) {
    const Candidate &source = *included_[regions_.size()];
    capture::Region &region =
        regions_.emplace_back(capture::Region{source.name, source.address, !source.image.empty()});
    region.before.bytes = region.is_code ? source.image : read(source);
    for (const uint64_t at : source.relocations)
      region.before.pointers.emplace_back(reach(element<uint64_t>(source.image, at))).at = at;
    if (!region.is_code)
      region.before.pointers =
          find_pointers(region.before.bytes, source.address, [&](uint64_t) { return source.holds_pointers; });
  }
}

void Snapshot::read_before(capture::Content &root, const std::vector<uint64_t> &pointers) {
  for (auto &[address, candidate] : candidates_)
    if (candidate.required)
      include(candidate);
  root.pointers = find_pointers(root.bytes, 0, [&](uint64_t at) { return std::ranges::count(pointers, at) != 0; });
  read_included();
}

Snapshot::Contents Snapshot::read_and_undo() {
  Contents contents;
  for (size_t i = 0; i < regions_.size(); ++i) {
    const std::string &before = regions_[i].before.bytes;
    const std::string &after = contents.emplace_back(regions_[i].is_code ? before : read(*included_[i]));
    // Only bytes that changed, since the host may be using the rest.
    for (size_t start = 0; start < before.size(); ++start) {
      size_t end = start;
      while (end < before.size() && before[end] != after[end])
        ++end;
      if (end > start)
        rvxMemcpyHtoD(regions_[i].address + start, &before[start], end - start, context_);
      start = end;
    }
  }
  return contents;
}

std::vector<capture::Region> Snapshot::regions(Contents after, const Contents &other) {
  for (size_t i = 0; i < after.size(); ++i) {
    capture::Region &region = regions_[i];
    if (included_[i]->access != Access::Write && after[i] == region.before.bytes)
      continue;
    if (!other.empty())
      region.unchecked = differences(after[i], other[i]);
    region.after.bytes = std::move(after[i]);
    region.after.pointers =
        find_pointers(region.after.bytes, region.address, [&](uint64_t) { return included_[i]->holds_pointers; });
  }
  read_included();
  return {std::make_move_iterator(regions_.begin()), std::make_move_iterator(regions_.end())};
}

} // namespace rvx::umd
