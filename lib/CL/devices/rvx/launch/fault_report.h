#pragma once

#include "launch/launch.h"

namespace rvx::umd {

/// As "(x, y, z)".
std::string describe_place(const compiler::Size3 &place);

/// What went wrong, where in the source, in which work-group and on which core, and near which buffer.
std::string describe_fault(const Launch &launch, const Context &context, const rvxFault &fault);

/// The kernel, the line and the kind of fault: what stays the same when a fault repeats.
std::string classify_fault(const Launch &launch, const rvxFault &fault);

} // namespace rvx::umd
