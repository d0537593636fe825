// A core's timing as text, in which form it reaches the compiler's process and is part of the compile cache's key.
#pragma once

#include "rvx/description/timing.h"
#include "rvx/support/result.h"

namespace rvx::description {

/// The lines of a description that turn the cost table of `timing.cpu` into that of `timing`. Clocks, caches and memory
/// are not in that table, so devices that differ only in those have the same text.
std::string core_keys(const Timing &timing);

/// The timing of `cpu` with such lines applied. A `cpu` that is not among cpus() stands for the generic core.
Result<Timing> timing_with_keys(std::string_view cpu, std::string_view keys);

} // namespace rvx::description
