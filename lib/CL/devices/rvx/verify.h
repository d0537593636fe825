// `rvx run --verify`: compares each launch, or fused group of launches, with plain scalar code.
//
// The launch itself runs as always, and the application sees its results. Beforehand its memory is saved. Afterwards
// the same code and the scalar code each run on the device on a copy of what was saved, and the two copies are
// compared. So nothing that the host or another device does meanwhile can look like a difference or be undone.
#pragma once

#include "launch.h"

namespace rvx::umd {

/// For a launch that has its turn and whose buffers are on the device, before its arguments are staged. Sets
/// Launch::verification. Does nothing without RVX_VERIFY.
void begin_verification(Launch &launch, const Context &context);

/// For a launch that succeeded or faulted, and still has its turn. Reports any difference.
void finish_verification(Launch &launch, const rvxLaunchResult &result);

} // namespace rvx::umd
