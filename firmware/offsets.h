// The numbers that the assembly files share with C. launch.c checks the structure offsets.
#ifndef RVX_FIRMWARE_OFFSETS_H
#define RVX_FIRMWARE_OFFSETS_H

#define FIRMWARE_STACK_SHIFT 12
#define MSTATUS_MDT_BIT 42
#define TRAP_FRAME_BYTES 256

#define DISPATCH_NUM_GROUPS_X 0
#define DISPATCH_NUM_GROUPS_Y 8
#define DISPATCH_GROUP_X 88
#define DISPATCH_GROUP_Y 96
#define DISPATCH_GROUP_Z 104
#define DISPATCH_STRIDE 112

#endif
