// The commands that the host carries out: transfers, fills, maps and their kin. Kernels never run here.
#pragma once

#include "region.h"

#include <optional>

namespace rvx::umd {

/// A read, write, copy or fill of any shape.
struct Transfer {
  Surface to, from; ///< `from` is unused in a fill
  Region region;
  const void *pattern = nullptr; ///< of a fill
  size_t pattern_bytes = 0;
};

/// Nothing for a command of another kind.
std::optional<Transfer> as_transfer(const _cl_command_node &node);

ClResult<> run_transfer(size_t device_index, const Transfer &transfer);

/// Carries out any command but a launch.
ClResult<> run_on_host(size_t device_index, _cl_command_node &node);

/// Whether the command takes less time than waking a thread for it would.
bool is_brief(const _cl_command_node &node);

} // namespace rvx::umd
