// The work of every command but a launch: transfers, fills, maps and their kin, which the host carries out.
#pragma once

#include "pocl/pocl_core.h"

#include "sched/command.h"

namespace rvx::umd {

/// The work may point into the node, which PoCL keeps until the command's event completes.
Work host_work(const _cl_command_node &node);

/// Nothing unless the command is a read, write, copy or fill.
std::optional<Transfer> as_transfer(const _cl_command_node &node);

} // namespace rvx::umd
