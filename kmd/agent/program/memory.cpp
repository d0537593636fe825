#include "memory.h"

#include "stream.h"

#include <algorithm>
#include <cstdio>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace rvx::agent {
namespace {

/// With the gap after it, each takes two of the 65,530 that Linux allows by default.
constexpr size_t most_mappings = 16384;

std::string describe(uint64_t address, uint64_t bytes) {
  char text[64];
  std::snprintf(text, sizeof text, "%lu KiB at 0x%lx", bytes >> 10, address);
  return text;
}

} // namespace

int create_memory_file(uint64_t bytes) {
  const int file = memfd_create("rvx-agent", 0);
  if (file < 0 || ftruncate(file, static_cast<off_t>(bytes)) != 0)
    quit_with_errno("cannot create a memory file");
  return file;
}

void map_zeros(uint64_t address, uint64_t bytes, int protection, bool must_be_free) {
  void *const wanted = reinterpret_cast<void *>(address);
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (must_be_free ? MAP_FIXED_NOREPLACE : MAP_FIXED);
  if (mmap(wanted, bytes, protection, flags, -1, 0) != wanted)
    quit_with_errno("cannot map " + describe(address, bytes) + " (lower global_memory or stack_memory)");
}

Memory::Memory(const wire::Configure &configuration)
    : window_start_(configuration.window_start), window_bytes_(configuration.window_bytes),
      file_(configuration.inherits_memory ? wire::memory_fd : create_memory_file(window_bytes_)) {
  map_zeros(window_start_, window_bytes_, PROT_NONE, true);
}

void Memory::check(wire::Range range) const {
  if (range.offset > window_bytes_ || range.bytes > window_bytes_ - range.offset)
    quit("a message names " + describe(range.offset, range.bytes) + ", which is outside the device's memory");
}

void Memory::map(const wire::Map &region) {
  check({region.address - window_start_, region.bytes});
  check({region.offset, region.bytes});
  const std::lock_guard lock(mutex_);
  regions_[{region.context, region.address}] = region;
}

void Memory::unmap(const wire::Unmap &range) {
  check({range.address - window_start_, range.bytes});
  const uint64_t end = range.address + range.bytes;
  const std::lock_guard lock(mutex_);
  regions_.erase(regions_.lower_bound({range.context, range.address}), regions_.lower_bound({range.context, end}));
  if (range.context != context_)
    return;
  for (auto each = mappings_.lower_bound(range.address); each != mappings_.end() && each->first < end;
       each = mappings_.erase(each))
    map_zeros(each->first, each->second.bytes, PROT_NONE);
}

void Memory::discard(wire::Range range) const {
  check(range);
  if (fallocate(file_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, range.offset, range.bytes) != 0)
    quit_with_errno("cannot free memory");
}

void Memory::write(uint64_t offset, wire::Bytes bytes) const {
  check({offset, bytes.size()});
  if (pwrite(file_, bytes.data(), bytes.size(), offset) != std::ssize(bytes))
    quit_with_errno("cannot write to the device's memory");
}

void Memory::read(uint64_t offset, std::span<std::byte> bytes) const {
  check({offset, bytes.size()});
  if (pread(file_, bytes.data(), bytes.size(), offset) != std::ssize(bytes))
    quit_with_errno("cannot read the device's memory");
}

void Memory::move(wire::Move move) const {
  std::vector<std::byte> piece;
  for (uint64_t done = 0; done < move.bytes; done += piece.size()) {
    piece.resize(std::min(move.bytes - done, wire::most_copy_bytes));
    // The ranges may overlap, so a move upwards starts at the end.
    const uint64_t at = move.to > move.from ? move.bytes - done - piece.size() : done;
    read(move.from + at, piece);
    write(move.to + at, piece);
  }
}

void Memory::hide_all() {
  if (mappings_.empty())
    return;
  const uint64_t start = mappings_.begin()->first;
  const auto &[last, mapping] = *mappings_.rbegin();
  map_zeros(start, last + mapping.bytes - start, PROT_NONE);
  mappings_.clear();
}

bool Memory::enter(uint64_t context) {
  const std::lock_guard lock(mutex_);
  if (context == context_)
    return false;
  context_ = context;
  hide_all();
  return true;
}

const wire::Map *Memory::find(uint64_t address) const {
  const auto after = regions_.upper_bound({context_, address});
  if (after == regions_.begin())
    return nullptr;
  const wire::Map &region = std::prev(after)->second;
  return region.context == context_ && address - region.address < region.bytes ? &region : nullptr;
}

uint64_t Memory::touch(uint64_t address) {
  const std::lock_guard lock(mutex_);
  const wire::Map *region = find(address);
  if (!region)
    return 0;
  if (const auto found = mappings_.find(region->address); found != mappings_.end())
    return found->second.number;
  if (mappings_.size() == most_mappings)
    hide_all();

  char *const start = reinterpret_cast<char *>(region->address);
  const int protection = PROT_READ | (region->access & wire::Writable ? PROT_WRITE : 0) |
                         (region->access & wire::Executable ? PROT_EXEC : 0);
  if (region->access & wire::Zeros)
    map_zeros(region->address, region->bytes, PROT_READ);
  else if (mmap(start, region->bytes, protection, MAP_SHARED | MAP_FIXED, file_, region->offset) == MAP_FAILED)
    quit_with_errno("cannot map " + describe(region->address, region->bytes));
  // The code was written as data, and a hart's instruction cache may still have what lay here before.
  if (region->access & wire::Executable)
    __builtin___clear_cache(start, start + region->bytes);
  mappings_[region->address] = {region->bytes, ++mappings_made_};
  return mappings_made_;
}

bool Memory::is_read_only(uint64_t address) {
  const std::lock_guard lock(mutex_);
  const wire::Map *region = find(address);
  return region && !(region->access & (wire::Writable | wire::Zeros));
}

// From the file, since the code's mapping may go at any moment.
std::optional<uint32_t> Memory::instruction_at(uint64_t pc) {
  const std::lock_guard lock(mutex_);
  const wire::Map *region = find(pc);
  if (!region || !(region->access & wire::Executable))
    return {};
  uint32_t bits = 0;
  const uint64_t into = pc - region->address;
  read(region->offset + into,
       std::as_writable_bytes(std::span(&bits, 1)).first(std::min(sizeof bits, region->bytes - into)));
  constexpr uint32_t not_compressed = 3;
  return (bits & not_compressed) == not_compressed ? bits : bits & UINT16_MAX;
}

} // namespace rvx::agent
