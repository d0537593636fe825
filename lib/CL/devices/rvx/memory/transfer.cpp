#include "memory/transfer.h"

#include <cstring>
#include <vector>

namespace rvx::umd {
namespace {

/// Fills are copied from a block of whole patterns that is small enough to stay in the cache.
constexpr size_t fill_block_bytes = 16 << 10;
constexpr size_t widest_gap_in_a_read = 16 << 10, most_bytes_in_a_read = 1 << 20;

ClResult<Place> locate(size_t device_index, const Surface &surface, const Region &region, Access access) {
  if (surface.memory)
    return surface.memory->acquire(device_index, surface.offset, surface.span(region), access);
  return Place::on_host(surface.host) + surface.offset;
}

bool is_dense(const Surface &surface, const Region &region) { return surface.span(region) == region.bytes(); }

template <typename Action>
ClResult<> for_each_row(const Region &region, Action action) {
  for (size_t slice = 0; slice < region.slices; ++slice)
    for (size_t row = 0; row < region.rows; ++row)
      if (ClResult<> outcome = action(row, slice); !outcome)
        return outcome;
  return {};
}

size_t row_start(const Surface &surface, size_t row, size_t slice) {
  return row * surface.row_pitch + slice * surface.slice_pitch;
}

/// Each read of a device that the host cannot map is a round trip, so rows that lie close together come in one.
ClResult<> read_close_rows(Place target, const Surface &to, Place source, const Surface &from, const Region &region) {
  const size_t rows_in_a_read = std::max<size_t>(most_bytes_in_a_read / from.row_pitch, 1);
  std::vector<std::byte> rows;
  return for_each_row(region, [&](size_t row, size_t slice) {
    ClResult<> outcome;
    if (row % rows_in_a_read == 0) {
      rows.resize((std::min(rows_in_a_read, region.rows - row) - 1) * from.row_pitch + region.row_bytes);
      outcome = copy_bytes(Place::on_host(rows.data()), source + row_start(from, row, slice), rows.size());
    }
    return outcome.and_then([&] {
      return copy_bytes(target + row_start(to, row, slice),
                        Place::on_host(&rows[row % rows_in_a_read * from.row_pitch]), region.row_bytes);
    });
  });
}

ClResult<> copy_region(size_t device_index, const Surface &to, const Surface &from, const Region &region) {
  auto source = locate(device_index, from, region, Access::Read);
  if (!source)
    return pass_on(source);
  auto target = locate(device_index, to, region, Access::Write);
  if (!target)
    return pass_on(target);
  if (is_dense(to, region) && is_dense(from, region))
    return copy_bytes(*target, *source, region.bytes());
  if (!source->host && target->host && region.rows > 1 && region.row_bytes != 0 &&
      from.row_pitch - region.row_bytes <= widest_gap_in_a_read)
    return read_close_rows(*target, to, *source, from, region);
  return for_each_row(region, [&](size_t row, size_t slice) {
    return copy_bytes(*target + row_start(to, row, slice), *source + row_start(from, row, slice), region.row_bytes);
  });
}

ClResult<> fill_region(size_t device_index, const Surface &to, const Region &region, const void *pattern,
                       size_t pattern_bytes) {
  auto target = locate(device_index, to, region, Access::Write);
  if (!target)
    return pass_on(target);
  std::byte block[fill_block_bytes];
  const size_t block_bytes = std::min(region.row_bytes, sizeof block / pattern_bytes * pattern_bytes);
  std::memcpy(block, pattern, pattern_bytes);
  for (size_t filled = pattern_bytes; filled < block_bytes; filled *= 2)
    std::memcpy(block + filled, block, std::min(filled, block_bytes - filled));

  return for_each_row(region, [&](size_t row, size_t slice) {
    const Place start = *target + row_start(to, row, slice);
    ClResult<> outcome;
    for (size_t done = 0, part = 0; outcome && done < region.row_bytes; done += part) {
      // A device that the host cannot map may be far away. It gets one block, and doubles what it has.
      const bool doubles = !start.host && done != 0;
      part = std::min(doubles ? done : block_bytes, region.row_bytes - done);
      outcome = copy_bytes(start + done, doubles ? start : Place::on_host(block), part);
    }
    return outcome;
  });
}

} // namespace

size_t Surface::span(const Region &region) const {
  return region.bytes() == 0 ? 0 : row_start(*this, region.rows - 1, region.slices - 1) + region.row_bytes;
}

ClResult<> Transfer::run(size_t device_index) const {
  if (pattern)
    return fill_region(device_index, to, region, pattern, pattern_bytes);
  return copy_region(device_index, to, from, region);
}

} // namespace rvx::umd
