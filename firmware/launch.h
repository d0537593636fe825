// Running a launch.
#ifndef RVX_FIRMWARE_LAUNCH_H
#define RVX_FIRMWARE_LAUNCH_H

#include <stdint.h>

/// For hart 0: runs the launch with this command number, and returns when all harts have left it.
void run_launch(uint64_t number);

/// For the other harts: takes part in each launch that hart 0 asks for help with.
_Noreturn void help_with_launches(unsigned index);

/// Makes the next launch count as one of another context, whatever its id.
void forget_context(void);

#endif
