// Fences, the generic address space, cl_rvx_csr and cl_khr_kernel_clock.
#include "memory_model.h"

enum AddressSpace : uint { private_space = 0, global_space = 1, local_space = 3 };

extern "C" ulong __rvx_read_csr(uint number);
extern "C" __attribute__((const)) AddressSpace __rvx_address_space(const GENERIC void *pointer);

/// A work-group runs on one hart, so order within it asks nothing of the hardware.
void atomic_work_item_fence(uint flags, memory_order order, memory_scope scope) {
  if ((flags & (global_fence | image_fence)) && (scope == device_scope || scope == all_devices_scope))
    __atomic_thread_fence(order);
  else
    __atomic_signal_fence(order);
}

// Programs for OpenCL 1.x rely on these to order global memory between groups, though that is not promised.
void mem_fence(uint flags) { atomic_work_item_fence(flags, memory_order{__ATOMIC_SEQ_CST}, device_scope); }
void read_mem_fence(uint flags) { atomic_work_item_fence(flags, memory_order{__ATOMIC_ACQUIRE}, device_scope); }
void write_mem_fence(uint flags) { atomic_work_item_fence(flags, memory_order{__ATOMIC_RELEASE}, device_scope); }

uint get_fence(const GENERIC void *pointer) {
  return __rvx_address_space(pointer) == local_space ? local_fence : global_fence;
}
uint get_fence(GENERIC void *pointer) { return get_fence(static_cast<const GENERIC void *>(pointer)); }

#define TO_SPACE(SPACE, name)                                                                                          \
  extern "C" SPACE void *__to_##name(GENERIC void *pointer) {                                                          \
    return __rvx_address_space(pointer) == name##_space ? (SPACE void *)pointer : nullptr;                             \
  }
TO_SPACE(GLOBAL, global)
TO_SPACE(LOCAL, local)
TO_SPACE(PRIVATE, private)

enum Csr : uint { cycle_csr = 0xC00, time_csr = 0xC01, mhartid_csr = 0xF14 };

extern "C" {
uint get_cluster_id() { return __rvx_read_csr(mhartid_csr) >> 16 & 0xFF; }
uint get_core_id() { return __rvx_read_csr(mhartid_csr) & 0xFFFF; }
ulong get_cycle_counter() { return __rvx_read_csr(cycle_csr); }
ulong get_time_counter() { return __rvx_read_csr(time_csr); }
}

// All harts share `time`. Each counts its own cycles, and a work-group stays on one hart.
#define CLOCK(scope, counter)                                                                                          \
  ulong clock_read_##scope() { return counter(); }                                                                     \
  uint2 clock_read_hilo_##scope() { return as<uint2>(counter()); }
CLOCK(device, get_time_counter)
CLOCK(work_group, get_cycle_counter)
CLOCK(sub_group, get_cycle_counter)
