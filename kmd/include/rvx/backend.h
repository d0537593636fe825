// The table of functions through which the KMD drives a device. docs/backends.md says how to write one.
//
// The KMD checks every argument of kmd.h, knows which allocation lies at which address, counts global memory, and frees
// a context's buffers before the context. So a backend gets only live handles, and ranges that lie within a buffer.
// Any thread may call any function, and several may do so at once. None may exit, abort or throw.
// A function that fails returns rvxBackendFail(status, reason), unless the status is one that its comment names.
#ifndef RVX_BACKEND_H
#define RVX_BACKEND_H

#include "kmd.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Any change to a struct or a function of this file raises the version.
#define RVX_BACKEND_VERSION 1

// The backend defines these three structs as it likes. The KMD only hands the pointers back.
typedef struct rvxBackendDevice_st *rvxBackendDevice;
typedef struct rvxBackendContext_st *rvxBackendContext; ///< an address space
typedef struct rvxBackendBuffer_st *rvxBackendBuffer;   ///< an allocation, or a loaded module

typedef struct rvxBackendCsr {
  uint64_t number, value;
} rvxBackendCsr;

/// Which device to open. rvxDescriptionGetAttribute and its like give the rest of the description for `ordinal`.
typedef struct rvxBackendSettings {
  int ordinal;
  uint32_t clusters, cores_per_cluster; ///< the description's, or what suits the host if it says "auto"
  size_t csr_count;
  const rvxBackendCsr *csrs; ///< registers whose reads the device is to answer with a fixed value
} rvxBackendSettings;

/// What a device offers. The functions that are named here may be NULL without their capability.
enum rvxBackendCapability {
  RVX_BACKEND_PAGING = 1,             ///< kernels see only their context's memory, and unmapped pages surround a buffer
  RVX_BACKEND_HOST_MAPPING = 2,       ///< `map`
  RVX_BACKEND_EQUAL_ADDRESSES = 4,    ///< `map` gives a buffer's device address. Needs RVX_BACKEND_HOST_MAPPING.
  RVX_BACKEND_EXPLICIT_SYNC = 8,      ///< `sync`: a copy is not coherent with kernels by itself
  RVX_BACKEND_SHARING = 16,           ///< `share` and `unshare`
  RVX_BACKEND_MIRRORS = 32,           ///< `mirror`. Needs RVX_BACKEND_SHARING.
  RVX_BACKEND_COUNTERS = 64,          ///< `get_costs`, and launches fill in rvxCounters
  RVX_BACKEND_FAULT_INJECTION = 128,  ///< `inject_fault`
  RVX_BACKEND_TIMING = 256,           ///< `get_cycles` and `get_timing`
  RVX_BACKEND_MEASURED_CYCLES = 4096, ///< `get_timing`, from the harts' own counters
};

/// What an open device is. The KMD zeroes this before `open`, copies it afterwards, and checks it against the
/// description.
typedef struct rvxBackendInfo {
  const char *name;            ///< for RVX_STRING_BACKEND
  const char *why_no_counters; ///< one line, or NULL
  uint64_t capabilities;       ///< from rvxBackendCapability
  uint32_t clusters, cores_per_cluster;
  uint32_t vlen;        ///< bits; 0 without a vector unit
  uint32_t share_group; ///< `share` works between devices of this backend that have the same value, unless it is 0
  uint64_t misa;
  uint64_t timer_hz;
  uint64_t max_argument_bytes;
} rvxBackendInfo;

typedef enum rvxBackendSync {
  RVX_BACKEND_SYNC_TO_DEVICE = 0, ///< follows a copy into the range; afterwards kernels see what was copied
  RVX_BACKEND_SYNC_TO_HOST = 1,   ///< precedes a copy out of the range, which must then see what kernels have written
} rvxBackendSync;

typedef struct rvxBackend {
  uint32_t version; ///< RVX_BACKEND_VERSION. It comes first in every version.

  // Devices

  /// Starts or finds the device. It is open at most once for each ordinal; a failure may be followed by another try.
  rvxStatus (*open)(rvxBackendDevice *device, rvxBackendInfo *info, const rvxBackendSettings *settings);
  /// For a device that the KMD refuses straight after `open`. Any other stays open as long as the process.
  void (*close)(rvxBackendDevice device);
  /// Optional. The process is exiting, and the backend library's destructors may have run. Other threads may still use
  /// the device, and this one may be in a signal handler, so wait for nothing without a limit.
  void (*at_exit)(rvxBackendDevice device);
  rvxStatus (*get_hart_memory)(rvxHartMemory *memory, uint32_t cluster, uint32_t core, rvxBackendDevice device);
  /// Optional. The process that runs the device on this host, or 0.
  int (*get_process_id)(rvxBackendDevice device);
  /// Any fault but RVX_INJECT_OUT_OF_MEMORY, which the KMD handles.
  rvxStatus (*inject_fault)(rvxInjectedFault fault, rvxBackendDevice device);

  // Memory

  rvxStatus (*create_context)(rvxBackendContext *context, rvxBackendDevice device);
  void (*destroy_context)(rvxBackendContext context);
  /// As rvxMemAlloc. `flags` are from rvxMemFlags.
  rvxStatus (*allocate)(rvxBackendBuffer *buffer, rvxAddress *address, size_t size, unsigned flags,
                        rvxBackendContext context);
  /// As rvxMemMirror: zeroed memory like `original`, at the same address if the device has paging.
  rvxStatus (*mirror)(rvxBackendBuffer *buffer, rvxAddress *address, rvxBackendBuffer original,
                      rvxBackendContext context);
  /// Frees an allocation or unloads a module. It is shared with no context any more, but kernels may be running.
  void (*free)(rvxBackendBuffer buffer);
  /// Shows a buffer at its own address in another context. A module is not writable there.
  rvxStatus (*share)(rvxBackendBuffer buffer, rvxBackendContext context);
  void (*unshare)(rvxBackendBuffer buffer, rvxBackendContext context);
  /// Where the host sees the buffer until it is freed. That memory is coherent with kernels.
  rvxStatus (*map)(void **pointer, rvxBackendBuffer buffer);

  // Copies. They do not wait for launches, and work while a kernel runs. `size` is never 0.

  rvxStatus (*copy_to_device)(rvxBackendBuffer to, size_t offset, const void *from, size_t size);
  rvxStatus (*copy_to_host)(void *to, rvxBackendBuffer from, size_t offset, size_t size);
  /// The two ranges may overlap.
  rvxStatus (*copy_on_device)(rvxBackendBuffer to, size_t to_offset, rvxBackendBuffer from, size_t from_offset,
                              size_t size);
  /// The KMD calls this around each copy, on the same thread, and frees no buffer in between.
  rvxStatus (*sync)(rvxBackendBuffer buffer, size_t offset, size_t size, rvxBackendSync direction);

  // Modules

  /// As rvxModuleLoad. Nobody has checked `elf`. The module is a buffer of `size` bytes, which lies at `base`.
  rvxStatus (*load)(rvxBackendBuffer *module, rvxAddress *base, size_t *size, const void *elf, size_t elf_size,
                    rvxBackendContext context);
  rvxStatus (*get_symbol)(rvxAddress *address, const char *name, rvxBackendBuffer module);
  /// As rvxModuleGetCosts.
  rvxStatus (*get_costs)(rvxInstructionCost *costs, size_t capacity, size_t *count, rvxBackendBuffer module);
  /// As rvxModuleGetCycles.
  rvxStatus (*get_cycles)(rvxInstructionCycles *cycles, size_t capacity, size_t *count, rvxBackendBuffer module);

  // Launches. The backend chooses the tickets, and has to refuse one that it does not know.

  /// As rvxTryLaunch: it never blocks, and returns RVX_ERROR_NOT_READY if there is no room or the device is lost.
  rvxStatus (*submit)(rvxTicket *ticket, const rvxLaunchConfig *config, rvxBackendContext context);
  /// As rvxDeviceWaitForRoom, which restarts a lost device. RVX_ERROR_NOT_READY if the time runs out.
  rvxStatus (*wait_for_room)(size_t argument_bytes, uint64_t timeout_ns, rvxBackendDevice device);
  /// As rvxLaunchAwait: RVX_ERROR_NOT_READY if the ticket's launch is still pending when the time runs out.
  rvxStatus (*wait)(rvxTicket ticket, uint64_t timeout_ns, rvxBackendDevice device);
  /// As rvxLaunchWait with a timeout of 0: RVX_ERROR_NOT_READY, RVX_SUCCESS, RVX_ERROR_LAUNCH_FAULT,
  /// RVX_ERROR_LAUNCH_TIMEOUT, RVX_ERROR_LAUNCH_SKIPPED or RVX_ERROR_DEVICE_LOST. `result` is never NULL.
  rvxStatus (*take_result)(rvxLaunchResult *result, rvxTicket ticket, rvxBackendDevice device);
  /// Comes before `take_result`, and leaves the ticket. RVX_ERROR_NOT_READY while the launch is pending.
  rvxStatus (*get_timing)(rvxLaunchTiming *timing, rvxTicket ticket, rvxBackendDevice device);
} rvxBackend;

/// The one function that a backend's library defines. `version` is the newest that the KMD knows, so that a library can
/// serve several. It is called before each `open`. The table must stay valid as long as the process; the library is
/// never unloaded.
RVX_API const rvxBackend *rvxGetBackend(uint32_t version);

// What librvx-kmd offers to backends.

/// Keeps a copy of `reason` for rvxGetLastError on this thread, and returns `status`.
RVX_API rvxStatus rvxBackendFail(rvxStatus status, const char *reason);

/// The built-in backend, for one that builds on it; NULL if it has no table of this version. It attaches to a device if
/// the description has an [attach] section, and starts QEMU otherwise.
RVX_API const rvxBackend *rvxGetRingBackend(uint32_t version);

#ifdef __cplusplus
}
#endif

#endif
