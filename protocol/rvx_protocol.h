// What the host and the firmware share. All fields are little-endian. docs/protocol.md describes how they are used.
#ifndef RVX_PROTOCOL_H
#define RVX_PROTOCOL_H

#define RVX_PROTOCOL_MAGIC 0x4552415746585652 // "RVXFWARE"
#define RVX_PROTOCOL_VERSION 2

#define RVX_PAGE_BYTES 4096
#define RVX_MAX_HARTS 64
#define RVX_MAX_CSRS 64
#define RVX_RING_SLOTS 1024
#define RVX_ARGUMENT_RING_BYTES (1 << 20)
#define RVX_MAX_ARGUMENT_BYTES 8192

/// A kernel ends its launch with `ecall`: this number in a7, and six words of detail in a0 to a5.
#define RVX_ECALL_ABORT 1
/// The dispatch loop has found no more work-groups.
#define RVX_ECALL_DONE 0

/// A CSR that no hart has, and for which the firmware gives the same answer as for mhartid. Without paging a kernel
/// runs in M-mode, where a read of mhartid would not trap, so the loader makes it read this one.
#define RVX_CSR_HART_ID_ALIAS 0xfff

/// The firmware tells a cost counter where it is with the hint `slti zero, zero, MARK`, at the target of a jump.
#define RVX_MARK_COUNT 1   // what follows belongs to the running launch
#define RVX_MARK_WAIT 2    // what follows is waiting or waking
#define RVX_MARK_PUBLISH 3 // this hart is done: add its counts to the launch's completion
#define RVX_MARK_TRAP 4    // the trap vector

#ifndef __ASSEMBLER__
#ifdef __KERNEL__ // the Linux driver
#include <linux/types.h>
#else
#include <stdint.h>
#endif

#define RVX_CACHE_LINE __attribute__((aligned(64)))

// The kernel's side

/// What a work-group function may read about its launch. Each hart has its own; it is constant during a launch.
struct rvx_group_context {
  uint64_t num_groups[3];
  uint64_t local_size[3];
  uint64_t global_offset[3];
  uint64_t work_dim;
  uint64_t local_memory; ///< this hart's local memory, aligned to 128 bytes at least
};

/// `_pocl_kernel_<name>_workgroup`: runs one work-group. `arguments` is read-only and aligned to 128 bytes.
typedef void (*rvx_workgroup_function)(const void *arguments, const struct rvx_group_context *context, uint64_t group_x,
                                       uint64_t group_y, uint64_t group_z);

/// The memory that the dispatch loop writes. It runs at the kernel's privilege, so the firmware trusts none of it.
struct rvx_dispatch_area {
  uint64_t next_group RVX_CACHE_LINE;
  struct rvx_dispatch_hart {
    struct rvx_group_context context;
    uint64_t group[3];   ///< the work-group that is running
    uint64_t stride;     ///< what the hart adds to its counter to claim a chunk
    uint64_t next_group; ///< its counter with RVX_LAUNCH_IN_TURN; otherwise that is the shared one
  } RVX_CACHE_LINE harts[RVX_MAX_HARTS];
};

// Finding the firmware

/// The first bytes of the firmware's image. Offsets count from here. `magic` and `version` never move.
struct rvx_header {
  uint64_t entry_code;
  uint64_t magic;
  uint64_t version;
  uint64_t control_offset;    ///< struct rvx_control
  uint64_t rings_offset;      ///< struct rvx_rings
  uint64_t dispatcher_offset; ///< the page of the dispatch loop, which is position-independent
  uint64_t reserved_bytes;    ///< the memory after these bytes is the host's to hand out
  uint64_t platform_word;     ///< 0, unless whoever loads the image has something to tell the platform's file
};

/// What the firmware found at boot. It is valid once `harts_online` is not 0.
struct rvx_identity {
  uint64_t physical_base; ///< the header's address
  uint64_t misa;
  uint64_t vlen; ///< bits; 0 without a vector unit
  uint64_t timer_hz;
  uint64_t has_sv48, has_sv39;
};

/// A trap in the firmware itself.
struct rvx_panic {
  uint64_t pc; ///< 0 until there is one. Then it is written last, and with bit 0 set, so that a pc of 0 shows too.
  uint64_t mcause, mtval;
  uint64_t image_start; ///< the header's address, since this may happen before `identity` is valid
};

/// Memory that the firmware and kernels both use. The two addresses are equal without paging.
struct rvx_region {
  uint64_t physical, address;
};

/// What the host sets up before RVX_COMMAND_CONFIGURE.
struct rvx_configuration {
  uint32_t harts, cores_per_cluster;
  uint32_t paging;
  uint32_t csr_count;
  uint64_t tlb_tick;   ///< if not 0, busy harts flush their TLBs after this many timer ticks, and then ever more rarely
  uint64_t dispatcher; ///< where kernels see the dispatch loop
  struct rvx_region dispatch;  ///< struct rvx_dispatch_area
  struct rvx_region arguments; ///< RVX_MAX_ARGUMENT_BYTES
  uint64_t touched_pages;      ///< physical: room for a 64-bit word for each RVX_PTE_ON_DEMAND page
  struct {
    uint64_t stack_top, local_memory;
  } hart[RVX_MAX_HARTS];
  struct {
    uint64_t number, value;
  } csrs[RVX_MAX_CSRS];
  uint64_t csr_writable[RVX_MAX_CSRS]; ///< the bits of each of `csrs` that a kernel may change
  /// If not 0, each hart wipes so much at its physical address in `scratchpads` before it runs another context.
  uint64_t scratchpad_bytes;
  uint64_t scratchpads[RVX_MAX_HARTS];
};

/// Commands are numbered from 1, and number n lies in slot n % RVX_RING_SLOTS. Counters only grow.
struct rvx_control {
  // Written by the host.
  uint64_t submitted RVX_CACHE_LINE;
  uint64_t mapping_epoch RVX_CACHE_LINE; ///< grows when page tables or code change
  uint64_t stop_through;                 ///< launches up to this number are to be stopped
  uint64_t interrupt_at;                 ///< interrupt the host once this command is complete; 0 for never

  // Written by the firmware.
  uint64_t completed RVX_CACHE_LINE;
  uint64_t asleep RVX_CACHE_LINE; ///< the next command needs the doorbell; the host clears it when it rings
  uint64_t harts_online RVX_CACHE_LINE;
  struct rvx_panic panic;
  struct rvx_identity identity;
  /// The mapping epoch at each hart's last TLB flush, or UINT64_MAX while the hart runs no kernel.
  struct {
    uint64_t epoch;
  } RVX_CACHE_LINE tlb[RVX_MAX_HARTS];

  struct rvx_configuration configuration;
};

// Commands

enum rvx_command_kind {
  RVX_COMMAND_CONFIGURE = 1,
  RVX_COMMAND_LAUNCH = 2,
  RVX_COMMAND_SYNC_CODE = 3, ///< the host has written instructions to a range of memory
};

enum rvx_launch_flags {
  RVX_LAUNCH_SKIP = 1,       ///< complete as RVX_OUTCOME_SKIPPED
  RVX_LAUNCH_EVERY_HART = 2, ///< reserve one chunk for each hart, so that it takes part however late it wakes
  RVX_LAUNCH_TIME_HARTS = 4, ///< fill in rvx_rings.hart_times
  /// With RVX_LAUNCH_EVERY_HART: the harts take the chunks in turn, so that each runs the same groups in every run.
  RVX_LAUNCH_IN_TURN = 8,
  /// With RVX_LAUNCH_EVERY_HART: go on from where the same launch was stopped, as its `save_area` has it.
  RVX_LAUNCH_RESUME = 256,
};

struct rvx_launch {
  uint64_t context; ///< never 0, nor used for another context before the next configuration
  uint64_t satp;
  uint64_t function;
  uint64_t after;                           ///< skip unless this earlier command, still in the ring, succeeded; or 0
  uint32_t argument_offset, argument_bytes; ///< in rvx_rings.arguments; multiples of 8
  uint64_t groups, chunk;                   ///< all work-groups, and how many a hart claims at once
  uint64_t num_groups[3], local_size[3], global_offset[3], work_dim;
  /// For a cost counter: a 64-bit word at the physical address `slots` for each two bytes of code from `code` on.
  /// Two more such arrays follow the first, for cycles and for compute cycles.
  struct {
    uint64_t code, code_bytes, slots;
  } profile;
  uint64_t emulator;  ///< where the kernel goes on after an illegal instruction, with that one's address in gp; or 0
  uint64_t save_area; ///< physical: a struct rvx_save_area, or 0 if the launch is never to be resumed
};

#define RVX_SAVED_VECTOR_BYTES(vlen) (32 * (vlen) / 8)

/// The harts of a stopped launch. The host only provides the room, which kernels must not be able to reach.
struct rvx_save_area {
  uint64_t next_group;
  struct rvx_saved_hart {
    uint64_t is_saved; ///< 0 if the hart had no work-group
    uint64_t pc, group[3], x[32], f[32], fcsr, vector_csrs[4];
  } RVX_CACHE_LINE harts[RVX_MAX_HARTS];
  uint8_t vectors[]; ///< RVX_SAVED_VECTOR_BYTES for each hart
};

struct rvx_command {
  uint32_t kind, flags;
  union {
    struct rvx_launch launch;
    struct {
      uint64_t physical, bytes; ///< multiples of 8
    } code;
  };
} RVX_CACHE_LINE;

enum rvx_outcome {
  RVX_OUTCOME_SUCCESS = 0,
  RVX_OUTCOME_TRAP = 1,
  RVX_OUTCOME_STOPPED = 2,
  RVX_OUTCOME_SKIPPED = 3,
  RVX_OUTCOME_UNKNOWN_COMMAND = 4,
};

/// The state of the first hart that trapped or was stopped.
struct rvx_trap {
  uint64_t hart, mcause, mtval, pc, ra, sp;
  uint64_t pte; ///< the entry that maps `mtval`, or 0
  uint64_t group[3];
  uint64_t a[8];
};

struct rvx_counters {
  uint64_t instructions, slots, bytes_loaded, bytes_stored;
};

struct rvx_time_span {
  uint64_t start, end; ///< the `time` CSR
};

struct rvx_completion {
  uint64_t outcome;
  struct rvx_time_span time;
  struct rvx_counters counters; ///< cleared by the host, and added to by a cost counter
  struct rvx_trap trap;
} RVX_CACHE_LINE;

// The mailbox, for a host that is not coherent with the harts. It writes nothing else but whole pages of buffers, and
// asks hart 0 for any other access. Each part has pages of its own, so that no cache line has two writers.

#define RVX_MAILBOX_BYTES (16 * RVX_PAGE_BYTES)

enum rvx_operation_kind {
  RVX_OPERATION_WRITE = 1, ///< the data follows the operation, padded to a multiple of 8 bytes
  RVX_OPERATION_READ = 2,  ///< the data goes to the reply, after that of earlier reads, and is padded alike
  RVX_OPERATION_CLEAR = 3,
  RVX_OPERATION_FLUSH = 4, ///< write the range back from the caches, and drop it from them
};

struct rvx_operation {
  uint64_t kind;
  uint64_t offset, bytes; ///< from the header
};

#define RVX_OWN_PAGE __attribute__((aligned(RVX_PAGE_BYTES)))

struct rvx_mailbox {
  // Written by the host. It rings after it has raised `requested`.
  uint64_t requested RVX_OWN_PAGE;
  uint64_t request_bytes RVX_OWN_PAGE;
  uint64_t request[RVX_MAILBOX_BYTES / 8];

  // Written by the firmware. It interrupts the host after it has made `served` equal to `requested`.
  uint64_t served RVX_OWN_PAGE;
  uint64_t reply[RVX_MAILBOX_BYTES / 8] RVX_OWN_PAGE;
};

struct rvx_rings {
  struct rvx_command commands[RVX_RING_SLOTS];
  struct rvx_completion completions[RVX_RING_SLOTS];
  uint64_t arguments[RVX_ARGUMENT_RING_BYTES / 8];
  struct rvx_time_span hart_times[RVX_RING_SLOTS][RVX_MAX_HARTS]; ///< left alone by harts that take no part
  struct rvx_mailbox mailbox;
};

// Page tables of Sv39 and Sv48

enum rvx_pte_bits {
  RVX_PTE_VALID = 1,
  RVX_PTE_READ = 2,
  RVX_PTE_WRITE = 4,
  RVX_PTE_EXECUTE = 8,
  RVX_PTE_USER = 16,
  RVX_PTE_ACCESSED = 64,
  RVX_PTE_DIRTY = 128,
  /// Stack or local memory. The firmware makes it valid when it is touched, and wipes it before another context runs.
  RVX_PTE_ON_DEMAND = 256,
};

#define RVX_PAGE_SHIFT 12
#define RVX_PTE_INDEX_BITS 9         // of an address, for each level
#define RVX_PTE_PAGE_NUMBER_SHIFT 10 // where an entry holds its physical page number
#define RVX_SATP_MODE_SHIFT 60
#define RVX_SATP_SV39 ((uint64_t)8 << RVX_SATP_MODE_SHIFT)
#define RVX_SATP_SV48 ((uint64_t)9 << RVX_SATP_MODE_SHIFT)

static inline int rvx_satp_levels(uint64_t satp) { return satp < RVX_SATP_SV48 ? 3 : 4; }
static inline uint64_t rvx_pte_index(uint64_t address, int level) {
  return (address >> (RVX_PAGE_SHIFT + RVX_PTE_INDEX_BITS * level)) & ((1 << RVX_PTE_INDEX_BITS) - 1);
}
static inline uint64_t rvx_pte_physical(uint64_t entry) { return entry >> RVX_PTE_PAGE_NUMBER_SHIFT << RVX_PAGE_SHIFT; }

#endif
#endif
