// Finds races on local memory, for the calls that the compiler's pass add-race-checks makes. A group's work-items run
// one at a time on one hart, so one clock orders all that they do, and the shadow needs no lock.
//
// Where the clock cannot tell whether two accesses are ordered, they count as ordered. So a race may be missed, but
// none is made up.
#pragma once

#include "rvx/kernel/races.h"
#include "types.h"

namespace races {

using namespace rvx::kernel;

static ShadowItem *items_of(Shadow &shadow) { return reinterpret_cast<ShadowItem *>(&shadow + 1); }
static ShadowCell *cells_of(Shadow &shadow) { return reinterpret_cast<ShadowCell *>(items_of(shadow) + shadow.items); }
static ShadowItem &team_of(Shadow &shadow, uint item) { return items_of(shadow)[item & -shadow.team_size]; }

static uint tick(Shadow &shadow) {
  // A clock that has wrapped orders nothing, so the checks end there.
  if (++shadow.now == 0)
    shadow.bytes = 0;
  return shadow.now;
}

/// Whether `earlier` is surely not ordered before what `item` does now. Atomics may order the two, as those of a lock
/// do, if one work-item has since written one and the other has read one.
static bool is_concurrent(Shadow &shadow, const ShadowAccess &earlier, uint item) {
  if (earlier.time < shadow.barrier || earlier.item == item)
    return false;
  const ShadowItem &first = team_of(shadow, earlier.item), &second = team_of(shadow, item);
  if (&first == &second && earlier.time < first.sub_group_barrier)
    return false;
  return first.released <= earlier.time || second.acquired <= earlier.time;
}

/// A compare-and-swap tests what a plain read has seen, so that read may be stale.
static bool conflict(AccessKind read, AccessKind write) {
  return write == AccessKind::Write || (write == AccessKind::AtomicWrite && read == AccessKind::Read);
}

static void remember(Shadow &shadow, const ShadowAccess &access, ShadowAccess &latest, ShadowAccess &other) {
  if (is_concurrent(shadow, latest, access.item))
    other = latest;
  latest = access;
}

/// This and the next give the access that `access` races with, or else record it.
static const ShadowAccess *read(Shadow &shadow, ShadowCell &cell, const ShadowAccess &access) {
  const ShadowAccess *const writes[] = {&cell.write, &cell.other_write};
  for (const ShadowAccess *earlier : writes)
    if (is_concurrent(shadow, *earlier, access.item) && conflict(access.kind, earlier->kind))
      return earlier;
  remember(shadow, access, cell.read, cell.other_read);
  return nullptr;
}

static const ShadowAccess *write(Shadow &shadow, ShadowCell &cell, ShadowAccess access, uint value) {
  const auto is_plain = [](AccessKind kind) { return kind == AccessKind::Write || kind == AccessKind::AgreedWrite; };
  const bool follows_another =
      is_concurrent(shadow, cell.write, access.item) ||
      (cell.other_write.kind == AccessKind::AgreedWrite && is_concurrent(shadow, cell.other_write, access.item));
  if (follows_another && is_plain(access.kind) && is_plain(cell.write.kind) && value == cell.value) {
    // Work-items that all write one value, as to a flag, leave the same in any order. Each may also read it back, which
    // in a sub-group it may do only after the others have written.
    cell.write.kind = AccessKind::AgreedWrite;
    access.kind = shadow.team_size > 1 ? AccessKind::AgreedWrite : AccessKind::Write;
  } else {
    const ShadowAccess *const writes[] = {&cell.write, &cell.other_write}, *const reads[] = {&cell.read,
                                                                                             &cell.other_read};
    for (const ShadowAccess *earlier : writes)
      if (is_concurrent(shadow, *earlier, access.item) && (is_plain(access.kind) || is_plain(earlier->kind)))
        return earlier;
    for (const ShadowAccess *earlier : reads)
      if (is_concurrent(shadow, *earlier, access.item) && conflict(earlier->kind, access.kind))
        return earlier;
  }
  // Other work-items' atomics still race with a plain write after an atomic has followed it.
  if (is_plain(cell.write.kind) && !is_plain(access.kind))
    cell.other_write = cell.write;
  remember(shadow, access, cell.write, cell.other_write);
  cell.value = value;
  return nullptr;
}

/// The first work-item to leave a barrier moves its time on. The others came to it before that time.
static void leave(Shadow &shadow, uint &barrier, uint arrival) {
  if (barrier <= arrival)
    barrier = tick(shadow);
}

} // namespace races

extern "C" {

/// Every work-item calls this at its start, and the first one does so before all others.
void __rvx_races_start(races::Shadow *shadow, uint item, ulong memory, uint bytes, uint granule_log2, uint items,
                       uint team_size) {
  if (item != 0)
    return;
  *shadow = {memory, bytes, granule_log2, items, team_size, 1, 1};
  for (uint each = 0; each < items; ++each)
    races::items_of(*shadow)[each] = {};
  races::ShadowCell *cell = races::cells_of(*shadow);
  for (uint offset = 0; offset < bytes; offset += 1 << granule_log2, ++cell)
    cell->write.time = cell->other_write.time = cell->read.time = cell->other_read.time = 0;
}

/// Call after the access, which may be to any memory. Gives a Race.
ulong __rvx_races_access(races::Shadow *shadow, uint item, const uchar *address, ulong bytes, uint kind) {
  using namespace races;
  const ulong start = reinterpret_cast<ulong>(address) - shadow->memory;
  // The return address is that of the next instruction, which may belong to another line.
  const auto place = static_cast<uint>(reinterpret_cast<ulong>(__builtin_return_address(0)) - 1);
  const ShadowAccess access{shadow->now, place, static_cast<ushort>(item), static_cast<AccessKind>(kind)};
  const uint granule = 1 << shadow->granule_log2;
  for (ulong done = 0; done < bytes && start + done < shadow->bytes; done += granule) {
    ShadowCell &cell = cells_of(*shadow)[(start + done) >> shadow->granule_log2];
    const uchar *at = address + done;
    const ShadowAccess *earlier = access.kind < AccessKind::Write
                                      ? read(*shadow, cell, access)
                                      : write(*shadow, cell, access,
                                              granule == 1   ? *at
                                              : granule == 2 ? *reinterpret_cast<const ushort *>(at)
                                                             : *reinterpret_cast<const uint *>(at));
    if (earlier)
      return __builtin_bit_cast(ulong, Race{earlier->place, earlier->item, earlier->kind, access.kind});
  }
  return 0;
}

void __rvx_races_release(races::Shadow *shadow, uint item) {
  races::team_of(*shadow, item).released = races::tick(*shadow);
}

void __rvx_races_acquire(races::Shadow *shadow, uint item) {
  races::team_of(*shadow, item).acquired = races::tick(*shadow);
}

/// `arrival` is what Shadow::now was before the barrier.
void __rvx_races_barrier(races::Shadow *shadow, uint, uint arrival) { races::leave(*shadow, shadow->barrier, arrival); }

void __rvx_races_sub_group_barrier(races::Shadow *shadow, uint item, uint arrival) {
  races::leave(*shadow, races::team_of(*shadow, item).sub_group_barrier, arrival);
}

} // extern "C"
