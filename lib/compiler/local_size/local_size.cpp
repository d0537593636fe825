// Picks a budget of work-items for a group, small enough to give each hart several groups. It then spends the budget on
// a row along x that fills the vector registers, and what is left on y and z. Each extent must divide the global size.
#include "rvx/compiler/local_size.h"

#include <algorithm>
#include <bit>

namespace rvx::compiler {
namespace {

constexpr uint64_t groups_per_hart = 4;
constexpr uint64_t rows_per_group = 4; // rows that run together share loads
// Kernels that cooperate often size their local arrays for a GPU's usual limit.
constexpr uint64_t max_cooperating_items = 256;
// The application's groups are merged only in launches of so many work-items: a smaller one would never win back the
// time to compile another variant. Merged groups may reach past the grid by an eighth of it.
constexpr uint64_t enough_items_for_full_rows = 2048, many_items = 32768;
constexpr uint64_t max_padding_share = 8;
constexpr uint64_t max_rows_per_group = 16; // more would be too many streams for a prefetcher

// Sizes are chosen for kernels that compute on 32-bit elements in groups of eight registers, RVV's largest.
constexpr unsigned lane_bits = 32, registers_per_group = 8;
constexpr unsigned min_row_items = 16; // without a vector unit, a row still has to pay for starting its loop

/// The work-items that fill a register group.
uint64_t full_row_of(const Target &target) {
  return std::max(target.vlen * registers_per_group / lane_bits, min_row_items);
}

/// How many harts have a group, if the last group of each dimension may be only partly used.
uint64_t busy_harts(const Size3 &local, const Size3 &global, unsigned harts) {
  uint64_t groups = 1;
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    groups =
        std::min<uint64_t>(groups * std::min<uint64_t>((global[dimension] - 1) / local[dimension] + 1, harts), harts);
  return groups;
}

uint64_t floor_power_of_four(uint64_t value) { return uint64_t{1} << ((std::bit_width(value) - 1) & ~1U); }

uint64_t largest_divisor(uint64_t size, uint64_t limit) {
  if (size <= limit)
    return size;
  // Counting quotients up takes fewer steps than counting divisors down when the size is near the limit.
  if (size / limit < limit) {
    for (uint64_t quotient = (size + limit - 1) / limit; quotient * quotient <= size; ++quotient)
      if (size % quotient == 0)
        return size / quotient;
    while (limit * limit > size)
      --limit;
  }
  while (size % limit != 0)
    --limit;
  return limit;
}

/// A divisor of `size` up to `limit`: a power of two if there is one of at least `enough`.
uint64_t choose_extent(uint64_t size, uint64_t limit, uint64_t enough) {
  const uint64_t power = std::bit_floor(std::min(limit, uint64_t{1} << std::countr_zero(size)));
  return power >= std::min(enough, std::bit_floor(limit)) ? power : largest_divisor(size, limit);
}

/// Halves groups while harts are idle, the longest extent but the row first.
Size3 split_groups(Size3 local, const Size3 &global, unsigned harts, const Target &target) {
  // Waking another hart would take longer than a group that is one chunk of lanes.
  if (local[0] * local[1] * local[2] <= full_row_of(target))
    return local;
  while (2 * busy_harts(local, global, harts) <= harts) {
    const unsigned across = local[2] > local[1] ? 2 : 1;
    if (local[across] % 2 == 0 && local[across] > rows_per_group)
      local[across] /= 2;
    else if (local[0] % 2 == 0 && local[0] >= full_row_of(target))
      local[0] /= 2;
    else
      break;
  }
  return local;
}

/// First makes rows that fill the registers, then enough of them to share loads, and then groups that hide their
/// dispatch. That last gain is the least, so it must leave more groups with which to balance the harts.
Size3 merge_groups(Size3 local, const Size3 &global, unsigned harts, uint64_t max_items, uint64_t long_row,
                   const Target &target) {
  const auto grow = [&](unsigned dimension, uint64_t enough, uint64_t least_groups) {
    while (local[dimension] < enough) {
      Size3 larger = local;
      larger[dimension] *= 2;
      const uint64_t padding = (larger[dimension] - global[dimension] % larger[dimension]) % larger[dimension];
      if (larger[0] * larger[1] * larger[2] > max_items || padding > global[dimension] / max_padding_share ||
          busy_harts(larger, global, least_groups * harts) < least_groups * harts)
        return;
      local = larger;
    }
  };
  const uint64_t items = busy_harts({1, 1, 1}, global, many_items);
  if (items >= enough_items_for_full_rows)
    grow(0, std::min(full_row_of(target), long_row), groups_per_hart);
  if (items >= many_items) {
    grow(1, rows_per_group, groups_per_hart);
    grow(1, max_rows_per_group, 2 * groups_per_hart);
    grow(0, long_row, 2 * groups_per_hart);
  }
  return local;
}

} // namespace

Size3 regroup(const Size3 &local, const Size3 &global, unsigned harts, uint64_t max_items, uint64_t long_row,
              const Target &target) {
  harts = std::max(harts, 1U);
  const Size3 split = split_groups(local, global, harts, target);
  return split != local ? split : merge_groups(local, global, harts, max_items, long_row, target);
}

Size3 choose_local_size(const Size3 &global, unsigned harts, uint64_t max_items, const KernelInfo &kernel,
                        const Target &target) {
  if (kernel.required_local_size[0] != 0)
    return kernel.required_local_size;
  if (std::ranges::count(global, 0) != 0)
    return {1, 1, 1};

  uint64_t limit = max_items;
  if (kernel.uses_work_group) {
    limit = std::min(limit, max_cooperating_items);
    if (kernel.private_bytes != 0 && target.stack_bytes != 0)
      limit = std::min(limit, target.stack_bytes / 2 / kernel.private_bytes);
  }
  limit = std::max<uint64_t>(limit, 1);

  uint64_t items = 1;
  for (const uint64_t size : global)
    items = std::min<uint64_t>(items * std::min<uint64_t>(size, UINT32_MAX), UINT32_MAX);
  harts = std::max(harts, 1U);
  // A small launch gets smaller groups so that every hart has one, but never smaller than one register.
  const uint64_t full_row = full_row_of(target);
  const uint64_t smallest = std::clamp<uint64_t>(items / harts, std::max(target.vlen / lane_bits, 1U), full_row);
  // Rounding to a power of four gives similar launches the same size, and so the same compiled variant.
  const uint64_t balanced = floor_power_of_four(std::max<uint64_t>(items / (harts * groups_per_hart), 1));
  const uint64_t budget = std::min(limit, std::max(balanced, std::bit_floor(smallest)));

  const uint64_t rows = choose_extent(global[1], std::clamp<uint64_t>(budget / full_row, 1, rows_per_group), 2);
  Size3 local{choose_extent(global[0], budget / rows, 4 * full_row), 1, 1};
  // Awkward sizes have few divisors: a group over the budget beats one that leaves most lanes idle.
  for (const uint64_t room : {std::clamp<uint64_t>(items / harts, 1, limit), limit})
    if (local[0] < std::min(budget, full_row) / 4)
      local[0] = largest_divisor(global[0], room);
  for (unsigned dimension = 1; dimension < 3; ++dimension) {
    const uint64_t room = std::max<uint64_t>(budget / (local[0] * local[1]), 1);
    local[dimension] = choose_extent(global[dimension], room, std::max(rows_per_group, full_row / local[0]));
  }
  return local;
}

Size3 choose_padded_local_size(const Size3 &global, unsigned harts, uint64_t max_items, const Target &target) {
  // A short row is rounded up, so that one chunk of lanes takes all of it.
  Size3 round{};
  std::ranges::transform(global, round.begin(), std::bit_floor<uint64_t>);
  if (global[0] < full_row_of(target))
    round[0] = std::bit_ceil(global[0]);
  return choose_local_size(round, harts, std::bit_floor(max_items), {}, target);
}

bool is_much_slower(const Size3 &local, const Size3 &padded, const Size3 &global, unsigned harts,
                    const Target &target) {
  const uint64_t long_row = std::min(padded[0], full_row_of(target));
  const bool keeps_harts_idle = 2 * busy_harts(local, global, harts) <= busy_harts(padded, global, harts);
  return 4 * local[0] <= long_row || (keeps_harts_idle && local[0] > full_row_of(target));
}

} // namespace rvx::compiler
