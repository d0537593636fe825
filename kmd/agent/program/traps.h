// Linux turns a kernel's traps into signals. The agent answers some, as the firmware does; the others end the launch.
#pragma once

#include "device.h"

namespace rvx::agent {

void install_trap_handlers();

/// Called by the hart's own thread, before it runs a kernel.
void adopt_thread(Hart &hart);

/// Makes each hart leave its kernel. Unless one has faulted, the launch ends with RVX_FAULT_TIMEOUT.
void stop_launch(Device &device);

/// For a hart that finds the launch stopped before it has started a group.
void record_stop(Hart &hart);

} // namespace rvx::agent
