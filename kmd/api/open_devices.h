// The devices that this process has opened.
#pragma once

#include "device.h"

namespace rvx::kmd {

/// Opens the device on its first use. If that fails, it is tried again next time.
Device &get_device(int ordinal);

/// Throws in a child that was forked after a device was opened: the device and its threads stayed with the parent.
void refuse_after_fork();

} // namespace rvx::kmd
