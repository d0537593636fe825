// The KMD shim: a RISC-V accelerator behind a C API. It knows nothing of OpenCL.
// Every function may be called from any thread. None exits, aborts or throws.
#ifndef RVX_KMD_H
#define RVX_KMD_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RVX_API __attribute__((visibility("default")))

typedef enum rvxStatus {
  RVX_SUCCESS = 0,
  RVX_ERROR_INVALID_VALUE = 1,
  RVX_ERROR_NO_DEVICE = 2, ///< no such device, or it could not be started
  RVX_ERROR_OUT_OF_MEMORY = 3,
  RVX_ERROR_INVALID_MODULE = 4,
  RVX_ERROR_NOT_FOUND = 5,
  RVX_ERROR_NOT_SUPPORTED = 6,
  RVX_ERROR_NOT_READY = 7,       ///< the wait ended before the launch did, or there is no room for a launch
  RVX_ERROR_LAUNCH_FAULT = 8,    ///< the kernel trapped or aborted
  RVX_ERROR_LAUNCH_TIMEOUT = 9,  ///< the kernel was stopped at its time limit
  RVX_ERROR_LAUNCH_SKIPPED = 10, ///< the launch named by `after` did not succeed, so this one never ran
  RVX_ERROR_DEVICE_LOST = 11,    ///< the device died with the launch pending; the next launch restarts it
  RVX_ERROR_SYSTEM = 12,         ///< the host refused a resource
} rvxStatus;

typedef struct rvxDevice_st *rvxDevice;
typedef struct rvxContext_st *rvxContext; ///< an address space on a device
typedef struct rvxModule_st *rvxModule;
typedef uint64_t rvxAddress; ///< an address as kernels see it; 0 is never valid
typedef uint64_t rvxTicket;  ///< names a launch until its result is taken; 0 names none

/// One line that says why this thread's last failing call failed. Valid until the thread's next call.
RVX_API const char *rvxGetLastError(void);

/// The version of this library, as major * 10000 + minor * 100 + patch.
RVX_API rvxStatus rvxDriverGetVersion(int *version);

// Devices

/// How many devices RVX_DEVICE names. Starts none. The variable is followed until the first rvxGetDevice.
RVX_API rvxStatus rvxGetDeviceCount(int *count);

/// The device with this ordinal, started if this is its first use. It lives as long as the process.
RVX_API rvxStatus rvxGetDevice(rvxDevice *device, int ordinal);

RVX_API rvxStatus rvxDeviceGetName(char *name, size_t size, rvxDevice device);

typedef enum rvxDeviceAttribute {
  RVX_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0,
  RVX_ATTRIBUTE_MAX_BLOCK_DIM_X = 1,
  RVX_ATTRIBUTE_MAX_BLOCK_DIM_Y = 2,
  RVX_ATTRIBUTE_MAX_BLOCK_DIM_Z = 3,
  RVX_ATTRIBUTE_CLUSTERS = 4,
  RVX_ATTRIBUTE_CORES_PER_CLUSTER = 5,
  RVX_ATTRIBUTE_VLEN = 6, ///< bits; 0 without a vector unit
  RVX_ATTRIBUTE_ISA = 7,  ///< the `misa` register; RVX_STRING_ISA has the full string
  RVX_ATTRIBUTE_VENDOR_ID = 8,
  RVX_ATTRIBUTE_LOCAL_MEMORY_BYTES = 9, ///< for each hart
  RVX_ATTRIBUTE_STACK_BYTES = 10,       ///< for each hart
  RVX_ATTRIBUTE_MAX_ARGUMENT_BYTES = 11,
  RVX_ATTRIBUTE_PAGING = 12,          ///< 1: kernels run in U-mode and see only their context's memory
  RVX_ATTRIBUTE_HOST_MAPPING = 13,    ///< 1: rvxMemGetHostPointer works
  RVX_ATTRIBUTE_EQUAL_ADDRESSES = 14, ///< 1: an allocation's host pointer is its device address
  RVX_ATTRIBUTE_TIMER_HZ = 15,        ///< the rate of the `time` CSR
  RVX_ATTRIBUTE_COUNTERS = 16,        ///< 1: launches fill in rvxCounters
  RVX_ATTRIBUTE_PROCESS_ID = 17,      ///< of the emulator that the KMD started; 0 if there is none just now
  RVX_ATTRIBUTE_SHARE_GROUP = 18,     ///< rvxMemShare works between devices that have the same value, unless it is 0
  RVX_ATTRIBUTE_GLOBAL_MEMORY_BYTES = 19, ///< the total that rvxMemGetInfo gives
  RVX_ATTRIBUTE_SHARING = 20,             ///< 1: rvxMemShare works between contexts of this device
  RVX_ATTRIBUTE_MIRRORS = 21,             ///< 1: rvxContextCreateMirror and rvxMemMirror work
  RVX_ATTRIBUTE_FAULT_INJECTION = 22,     ///< 1: rvxDeviceInjectFault can do more than fail an allocation
  RVX_ATTRIBUTE_TIMING = 23,              ///< 1: launches fill in rvxLaunchTiming, and rvxModuleGetCycles works
  // The timing model's figures. The description gives them, so they are known also while nothing is counted.
  RVX_ATTRIBUTE_CLOCK_HZ = 24,
  RVX_ATTRIBUTE_CACHE_LEVELS = 25,
  RVX_ATTRIBUTE_MEMORY_BYTES_PER_SECOND = 26,    ///< for all harts together
  RVX_ATTRIBUTE_HART_OPERATIONS_PER_SECOND = 27, ///< the most that one hart can do on 32-bit numbers
  // What the description says of its part, with `cpu` or with a key of its own; 0 if only the generic core gives it.
  RVX_ATTRIBUTE_STATED_CACHE_BYTES = 29, ///< of one instance of the last level
  RVX_ATTRIBUTE_STATED_CACHE_LINE_BYTES = 30,
  RVX_ATTRIBUTE_IS_GPU = 31, ///< 1: OpenCL offers the device as a GPU, and not as an accelerator
  /// 1: the harts' own counters give `cycles`, `hart_cycles` and `harts` of rvxLaunchTiming. Never with TIMING.
  RVX_ATTRIBUTE_MEASURED_CYCLES = 40,
} rvxDeviceAttribute;

RVX_API rvxStatus rvxDeviceGetAttribute(uint64_t *value, rvxDeviceAttribute attribute, rvxDevice device);

typedef enum rvxDeviceString {
  RVX_STRING_VENDOR = 0,
  RVX_STRING_ISA = 1,         ///< lower case, as -march takes it
  RVX_STRING_ABI = 2,         ///< as -mabi takes it
  RVX_STRING_DESCRIPTION = 3, ///< the path of the device's description file
  RVX_STRING_BACKEND = 4,     ///< a built-in backend's name, or the one that a backend's library gives
  RVX_STRING_NO_COUNTERS = 5, ///< why RVX_ATTRIBUTE_COUNTERS is 0; empty if it is 1
  RVX_STRING_SYSROOT = 6,     ///< the folder of the vendor's C headers and libraries; may be empty
  RVX_STRING_CPU = 7,         ///< the timing model's core: an LLVM processor name, or "generic"
  RVX_STRING_CORE_TIMING = 8, ///< the description's keys that change that core's costs, one on each line
  RVX_STRING_EMULATOR = 16,   ///< C source with the models of the description's instructions; may be empty
  // What a vendor wants applications to see. Each is empty unless the description gives it.
  RVX_STRING_PLATFORM_NAME = 24,
  RVX_STRING_DEVICE_NAME = 25,
  RVX_STRING_VERSION_TEXT = 26,
} rvxDeviceString;

/// The text stays valid as long as the process.
RVX_API rvxStatus rvxDeviceGetString(const char **text, rvxDeviceString which, rvxDevice device);

/// Where kernels on one hart find the memory that is the hart's own. The attributes give the sizes.
typedef struct rvxHartMemory {
  rvxAddress local_memory, stack; ///< the lowest address of each
} rvxHartMemory;

RVX_API rvxStatus rvxDeviceGetHartMemory(rvxHartMemory *memory, uint32_t cluster, uint32_t core, rvxDevice device);

// Descriptions
// These say what the description of the device with this ordinal holds, and do not start the device. All text stays
// valid as long as the process.

/// Knows the largest work-group, VLEN, VENDOR_ID, PAGING, the sizes of the three memories and the timing model's
/// figures. The other attributes need a running device, and give RVX_ERROR_NOT_SUPPORTED.
RVX_API rvxStatus rvxDescriptionGetAttribute(uint64_t *value, rvxDeviceAttribute attribute, int ordinal);

/// RVX_ERROR_NOT_SUPPORTED for RVX_STRING_BACKEND and RVX_STRING_NO_COUNTERS.
RVX_API rvxStatus rvxDescriptionGetString(const char **text, rvxDeviceString which, int ordinal);

typedef enum rvxDescriptionList {
  RVX_LIST_ISA_EXTENSIONS = 0,       ///< sorted, the implied ones included: "d", "zicsr", "zve32f" and so on
  RVX_LIST_BUILTIN_SOURCES = 1,      ///< the paths of the .c and .cl files whose functions kernels may call
  RVX_LIST_BUILTIN_KERNEL_NAMES = 2, ///< the description's built-in kernels
  RVX_LIST_BUILTIN_KERNEL_FILES = 3, ///< the path of the source of each of those, in the same order
} rvxDescriptionList;

RVX_API rvxStatus rvxDescriptionGetList(const char *const **items, size_t *count, rvxDescriptionList which,
                                        int ordinal);

// Memory

RVX_API rvxStatus rvxMemGetInfo(size_t *free_bytes, size_t *total_bytes, rvxDevice device);

RVX_API rvxStatus rvxContextCreate(rvxContext *context, rvxDevice device);

/// A context in which the code of `original` can run without touching its memory. It sees, read-only, the modules that
/// `original` has now, and has no memory until rvxMemMirror gives it some.
RVX_API rvxStatus rvxContextCreateMirror(rvxContext *mirror, rvxContext original);

/// Frees the context's memory and modules too. None of its launches may be pending.
RVX_API rvxStatus rvxContextDestroy(rvxContext context);

enum rvxMemFlags {
  RVX_MEM_READ_ONLY = 1, ///< kernels fault when they write to it; the host may write
  RVX_MEM_SHAREABLE = 2, ///< may be passed to rvxMemShare
  /// Kernels may read the page that follows the allocation's last, and find zeros there. A write there still faults.
  RVX_MEM_READABLE_GUARD = 4,
  /// Takes nothing from global memory, as a module does not. For a runtime's own few buffers: the room is limited.
  RVX_MEM_UNCOUNTED = 8,
};

/// Zeroed memory, aligned to 128 bytes at least; with paging, to a page, and between unmapped pages.
RVX_API rvxStatus rvxMemAlloc(rvxAddress *address, size_t size, unsigned flags, rvxContext context);

/// Makes a shareable allocation of `owner` appear at the same address in `other`, which may be on another device.
/// Freeing it in `owner` removes it from both.
RVX_API rvxStatus rvxMemShare(rvxAddress address, rvxContext owner, rvxContext other);

/// Allocates in `mirror` zeroed, uncounted memory of the same size and flags as the allocation of `original` that
/// starts at `address`. With paging kernels see it at that same address, so pointers stored in memory keep their
/// meaning.
RVX_API rvxStatus rvxMemMirror(rvxAddress *twin, rvxAddress address, rvxContext original, rvxContext mirror);

RVX_API rvxStatus rvxMemFree(rvxAddress address, rvxContext context);

/// Where the host sees `address`, which may lie anywhere in an allocation.
RVX_API rvxStatus rvxMemGetHostPointer(void **pointer, rvxAddress address, rvxContext context);

/// Copies finish before they return, and are not ordered with launches. Each range lies within one allocation.
RVX_API rvxStatus rvxMemcpyHtoD(rvxAddress to, const void *from, size_t size, rvxContext context);
RVX_API rvxStatus rvxMemcpyDtoH(void *to, rvxAddress from, size_t size, rvxContext context);
RVX_API rvxStatus rvxMemcpyDtoD(rvxAddress to, rvxAddress from, size_t size, rvxContext context);

// Modules

/// Loads a riscv64 shared object without undefined symbols. It stays resident until it is unloaded.
/// It does not wait for launches, but it restarts a lost device.
RVX_API rvxStatus rvxModuleLoad(rvxModule *module, const void *elf, size_t size, rvxContext context);
RVX_API rvxStatus rvxModuleUnload(rvxModule module);
RVX_API rvxStatus rvxModuleGetSymbol(rvxAddress *address, const char *name, rvxModule module);

/// The addresses that the module occupies. A pc minus `base` is an address in the ELF file's terms.
RVX_API rvxStatus rvxModuleGetRange(rvxAddress *base, size_t *size, rvxModule module);

typedef struct rvxInstructionCost {
  uint64_t offset; ///< an address in the ELF file's terms
  uint64_t slots;
} rvxInstructionCost;

/// The slots of each of the module's instructions that has run, over all launches so far, by rising offset.
/// Sets `count` to how many there are, and fills in at most `capacity`. Needs RVX_ATTRIBUTE_COUNTERS.
RVX_API rvxStatus rvxModuleGetCosts(rvxInstructionCost *costs, size_t capacity, size_t *count, rvxModule module);

typedef struct rvxInstructionCycles {
  uint64_t offset;                 ///< an address in the ELF file's terms
  uint64_t cycles, compute_cycles; ///< added up over the harts, so they are parts of rvxLaunchTiming's `hart_cycles`
} rvxInstructionCycles;

/// As rvxModuleGetCosts, for the cycles by which each instruction held its hart up. The wait for a result goes to the
/// instruction that needs it. Instructions that cost no cycle are left out. Needs RVX_ATTRIBUTE_TIMING.
RVX_API rvxStatus rvxModuleGetCycles(rvxInstructionCycles *cycles, size_t capacity, size_t *count, rvxModule module);

// Launches

/// When a hart worked on a launch, on the host's CLOCK_MONOTONIC_RAW. Both are 0 if it took no part.
typedef struct rvxHartTime {
  uint64_t start_ns, end_ns;
} rvxHartTime;

typedef struct rvxLaunchConfig {
  rvxAddress function; ///< an rvx_workgroup_function, called once for each work-group
  uint32_t work_dim;
  uint64_t num_groups[3];
  uint64_t local_size[3];
  uint64_t global_offset[3];
  const void *arguments; ///< copied before rvxLaunch returns
  size_t argument_bytes;
  uint64_t timeout_ns; ///< how long the launch may run once it has started; 0 for no limit
  rvxTicket after;     ///< skip this launch unless that one, whose result is not yet taken, succeeds; or 0
  /// NULL, or an entry for each hart (cluster * cores per cluster + core). Keep it until the result is taken.
  rvxHartTime *hart_times;
} rvxLaunchConfig;

typedef enum rvxFaultCause {
  RVX_FAULT_NONE = 0,
  RVX_FAULT_LOAD = 1,      ///< from unmapped memory
  RVX_FAULT_STORE = 2,     ///< to unmapped memory
  RVX_FAULT_READ_ONLY = 3, ///< a store to read-only memory
  RVX_FAULT_FETCH = 4,     ///< a jump to memory that holds no code
  RVX_FAULT_MISALIGNED = 5,
  RVX_FAULT_ILLEGAL_INSTRUCTION = 6, ///< `detail[0]` holds its bits, if the hart tells them
  RVX_FAULT_STACK_OVERFLOW = 7,
  RVX_FAULT_BREAKPOINT = 8,
  RVX_FAULT_ABORT = 9,    ///< RVX_ECALL_ABORT; `detail` holds its words
  RVX_FAULT_TIMEOUT = 10, ///< `pc` is 0 if the device did not answer and was given up
} rvxFaultCause;

typedef struct rvxFault {
  rvxFaultCause cause;
  uint32_t cluster, core;
  rvxAddress pc, return_address, address;
  uint64_t group[3];
  uint64_t detail[6];
} rvxFault;

/// What the harts ran from a launch's dispatch to its completion, idle polling left out.
typedef struct rvxCounters {
  uint64_t instructions, slots, bytes_loaded, bytes_stored;
} rvxCounters;

typedef struct rvxLaunchResult {
  uint64_t start_ns, end_ns; ///< on the host's CLOCK_MONOTONIC_RAW
  rvxFault fault;            ///< the first, if there were several
  rvxCounters counters;
} rvxLaunchResult;

#define RVX_MAX_CACHE_LEVELS 4

/// What a launch's time goes to.
typedef enum rvxBound {
  RVX_BOUND_ISSUE = 0,         ///< the issue width, or a scalar pipe
  RVX_BOUND_VECTOR_PIPE = 1,   ///< a vector arithmetic pipe
  RVX_BOUND_VECTOR_ACCESS = 2, ///< the pipe of vector loads and stores
  RVX_BOUND_LATENCY = 3,       ///< waiting for the results of earlier instructions
  RVX_BOUND_BRANCHES = 4,      ///< mispredicted branches
  RVX_BOUND_CACHE = 5,         ///< the first cache level's latency or bandwidth; the next three values are the others'
  RVX_BOUND_MEMORY = 9,        ///< memory's latency or bandwidth
  RVX_BOUND_COUNT = 10,
} rvxBound;

/// How long a launch takes on the device that the description gives. It starts with empty caches.
typedef struct rvxLaunchTiming {
  uint64_t cycles;         ///< of the whole device: its slowest hart, shared bandwidth included
  uint64_t compute_cycles; ///< the same with perfect memory and branch prediction
  uint64_t hart_cycles;    ///< each hart's own cycles added up, without the wait for shared bandwidth
  uint64_t harts;          ///< that took part
  uint64_t cache_misses[RVX_MAX_CACHE_LEVELS]; ///< lines that each level had to fetch, prefetched ones included
  uint64_t memory_bytes_read, memory_bytes_written;
  uint64_t operations;       ///< arithmetic on one element each, integer or not; a multiply-add is two
  uint64_t float_operations; ///< those among them that are floating-point
  uint64_t mispredicted_branches;
  uint64_t cycles_by_bound[RVX_BOUND_COUNT]; ///< they add up to `cycles`
  uint64_t bound;                            ///< the rvxBound with the most cycles
} rvxLaunchTiming;

/// Queues a launch. A device runs its launches one at a time, in the order of these calls.
/// Blocks only while the device's queue is full of launches that have yet to run, or while a lost device is restarted.
RVX_API rvxStatus rvxLaunch(rvxTicket *ticket, const rvxLaunchConfig *config, rvxContext context);

/// As rvxLaunch, but where that would block, this queues nothing and returns RVX_ERROR_NOT_READY.
RVX_API rvxStatus rvxTryLaunch(rvxTicket *ticket, const rvxLaunchConfig *config, rvxContext context);

#define RVX_WAIT_FOREVER UINT64_MAX

/// Waits up to `timeout_ns` until the device has room for a launch with this many bytes of arguments; otherwise
/// RVX_ERROR_NOT_READY. Room comes as launches end, whether or not their results are taken. It is not reserved: another
/// thread's launch or module may use it first, so call rvxTryLaunch next, and wait again if that refuses.
/// Unless the timeout is 0, a lost device is restarted, however long that takes; RVX_ERROR_DEVICE_LOST if it cannot be.
RVX_API rvxStatus rvxDeviceWaitForRoom(size_t argument_bytes, uint64_t timeout_ns, rvxDevice device);

/// Waits up to `timeout_ns` for a launch and returns how it ended. With a timeout of 0 it makes no system call.
/// Any status but RVX_ERROR_NOT_READY uses the ticket up. `result` may be NULL.
RVX_API rvxStatus rvxLaunchWait(rvxLaunchResult *result, rvxTicket ticket, uint64_t timeout_ns, rvxDevice device);

/// As rvxLaunchWait, and fills in `timing` too: with zeros unless the device has RVX_ATTRIBUTE_TIMING or
/// RVX_ATTRIBUTE_MEASURED_CYCLES.
RVX_API rvxStatus rvxLaunchWaitTimed(rvxLaunchResult *result, rvxLaunchTiming *timing, rvxTicket ticket,
                                     uint64_t timeout_ns, rvxDevice device);

/// Waits as rvxLaunchWait does, but leaves the ticket. RVX_SUCCESS once the launch has ended in any way, even if its
/// result has been taken since; otherwise RVX_ERROR_NOT_READY.
RVX_API rvxStatus rvxLaunchAwait(rvxTicket ticket, uint64_t timeout_ns, rvxDevice device);

// Testing

typedef enum rvxInjectedFault {
  RVX_INJECT_DEVICE_DEATH = 0,  ///< the device is lost now; returns once its pending launches have failed
  RVX_INJECT_DEVICE_FREEZE = 1, ///< the device stops running and answering (QEMU backend only)
  RVX_INJECT_START_FAILURE = 2, ///< the next restart fails
  RVX_INJECT_OUT_OF_MEMORY = 3, ///< the next rvxMemAlloc or rvxModuleLoad fails
} rvxInjectedFault;

/// Makes something go wrong on purpose, to test the code above the KMD.
RVX_API rvxStatus rvxDeviceInjectFault(rvxInjectedFault fault, rvxDevice device);

#ifdef __cplusplus
}
#endif

#endif
