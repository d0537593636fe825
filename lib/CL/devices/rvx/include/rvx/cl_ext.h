// What the rvx platform adds to the OpenCL API.
#ifndef RVX_CL_EXT_H
#define RVX_CL_EXT_H

/// cl_rvx_kernel_label: a clSetKernelExecInfo parameter whose value is text. The kernel's later launches go by that
/// name in profiles and fault reports. Empty text restores the kernel's own name.
#define CL_KERNEL_EXEC_INFO_LABEL_RVX 0x10F00

/// cl_rvx_csr: a clGetDeviceInfo parameter of type cl_uint. get_core_id() is always below it.
#define CL_DEVICE_CORES_PER_CLUSTER_RVX 0x10F01

#endif
