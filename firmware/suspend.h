// Keeping a stopped launch in its save area, so that a later command can go on with it.
#ifndef RVX_FIRMWARE_SUSPEND_H
#define RVX_FIRMWARE_SUSPEND_H

#include "state.h"

/// For hart 0, before any hart starts and after all have left. Both do nothing for a launch without a save area.
void open_save_area(const struct rvx_command *command);
void close_save_area(const struct rvx_launch *launch);

/// Saves the kernel that has just trapped on this hart, if the running launch has a save area.
void save_hart(unsigned index, const uint64_t *registers);

/// Loads what save_hart() kept, all but the integer registers, which it returns. Null if this hart has nothing saved.
const uint64_t *restore_hart(unsigned index, const struct rvx_launch *launch);

#endif
