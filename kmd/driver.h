// The process's devices.
#pragma once

#include "device.h"

namespace rvx::kmd {

int device_count();
const DescribedDevice &described_device(int ordinal);

/// Starts the device on its first use. A start that fails is tried again next time.
Device &get_device(int ordinal);

/// Throws in a child that was forked after a device had started: the device and its threads stayed with the parent.
void refuse_after_fork();

} // namespace rvx::kmd
