// What the rvx platform adds to the OpenCL API.
#ifndef RVX_CL_EXT_H
#define RVX_CL_EXT_H

/// cl_rvx_kernel_label: a clSetKernelExecInfo parameter whose value is text. The kernel's later launches go by that
/// name in profiles and fault reports. Empty text restores the kernel's own name.
#define CL_KERNEL_EXEC_INFO_LABEL_RVX 0x10F00

#endif
