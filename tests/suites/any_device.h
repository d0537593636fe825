// Several of PoCL's tests ask for "a CPU or a GPU", where any device will do.
#include <CL/cl.h>

#undef CL_DEVICE_TYPE_GPU
#define CL_DEVICE_TYPE_GPU CL_DEVICE_TYPE_ACCELERATOR
