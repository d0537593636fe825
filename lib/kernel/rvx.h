// Included in every OpenCL C program, after Clang's own declarations.

#define cl_rvx_csr 1
#pragma OPENCL EXTENSION cl_rvx_csr : begin

/// The cluster, and the core within it, that run this work-group.
uint get_cluster_id(void);
uint get_core_id(void);

/// The hart's `cycle` and `time` registers.
ulong get_cycle_counter(void);
ulong get_time_counter(void);

/// Any control and status register that the firmware lets kernels read. `number` must be a constant.
ulong __rvx_read_csr(uint number);

#pragma OPENCL EXTENSION cl_rvx_csr : end
