// A trap in the firmware itself, on its way from the device to a message.
#pragma once

#include "rvx/kmd.h"

#include <string>

namespace rvx::kmd {

/// What a launch that was lost with the device has for its fault. The cause is RVX_FAULT_NONE, as no kernel is to
/// blame.
rvxFault fault_for_panic(uint64_t mcause, uint64_t mtval, uint64_t pc, uint64_t image_start);

/// Such as "the firmware panicked with a load access fault (mcause 5) at pc ...". Empty for any other rvxFault.
std::string describe_panic(const rvxFault &fault);

} // namespace rvx::kmd
