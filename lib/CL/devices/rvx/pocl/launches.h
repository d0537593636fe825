// From PoCL's form of a kernel launch to the driver's.
#pragma once

#include "pocl/pocl_core.h"

#include "launch/launch.h"

namespace rvx::umd {

/// PoCL's operation, which it calls before it queues or records a launch. It checks the device's limits and compiles
/// the kernel, so that whatever keeps the launch from running is an error of the application's call.
cl_int check_launch(cl_command_queue queue, cl_kernel kernel, const pocl_argument *arguments, cl_uint dimensions,
                    const size_t *offset, const size_t *global_size, const size_t *local_size);

/// The grid of a launch's full work-groups. It may be empty.
Grid full_groups_of(const _cl_command_run &run);

/// Whether the last work-groups are smaller. Such a launch is carried out as those of `parts_of`.
bool is_non_uniform(const _cl_command_run &run);
std::vector<RangePart> parts_of(const _cl_command_run &run);

/// Fills in a new `launch`, which has passed check_launch and whose grid is not empty. It copies all that it needs.
ClResult<> build_launch(Launch &launch, cl_command_queue queue, const _cl_command_run &run, const Grid &grid,
                        const std::optional<compiler::WholeGrid> &part_of = std::nullopt);

} // namespace rvx::umd
