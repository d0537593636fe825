// The devices that RVX_DEVICE names. Thread-safe. A list lives as long as the process.
#pragma once

#include "described_device.h"

#include <deque>

namespace rvx::kmd {

using DeviceList = std::deque<DescribedDevice>;

/// The list that RVX_DEVICE names now, unless one has been fixed.
const DeviceList &current_devices();

/// Fixes the current list for the rest of the process, and gives each device its numbers of clusters and cores.
const DeviceList &fixed_devices();

/// Throws if there is no such device.
const DescribedDevice &device_at(const DeviceList &list, int ordinal);

} // namespace rvx::kmd
