/* SPDX-License-Identifier: MIT */
/*
 * The interface of the accel driver "rvx".
 *
 * An open file is one address space and one queue of launches. Besides the ioctls here it takes
 * the DRM core's for closing and sharing buffers (GEM_CLOSE, PRIME) and for binary sync objects.
 *
 * Unknown flags, and padding that is not zero, give EINVAL. A handle that names nothing gives
 * ENOENT. Once the card has been removed, every ioctl gives ENODEV.
 */
#ifndef RVX_ACCEL_H
#define RVX_ACCEL_H

#ifdef __KERNEL__
#include <drm/drm.h>
#else
#include <libdrm/drm.h>
#endif

#define DRM_RVX_DRIVER_NAME "rvx"
/* What DRM_IOCTL_VERSION reports. Additions raise only the minor version. */
#define DRM_RVX_VERSION_MAJOR 1
#define DRM_RVX_VERSION_MINOR 0

#define DRM_RVX_PAGE_SIZE 4096
#define DRM_RVX_MAX_ARGUMENT_SIZE 8192
/* The launches of one file that have not ended. */
#define DRM_RVX_MAX_PENDING 256
#define DRM_RVX_MAX_WAITS 16
/* Addresses are those of the lower half of Sv48. */
#define DRM_RVX_ADDRESS_END (1ULL << 47)
/* In this range every address space holds the arguments and the loop over work-groups. */
#define DRM_RVX_DRIVER_ADDRESS (1ULL << 46)
#define DRM_RVX_DRIVER_SIZE (1ULL << 39)

/**
 * struct drm_rvx_info - what the card is. The driver fills in all of it.
 * @misa: the harts' register of that name
 * @timer_hz: the rate of their time CSR
 * @memory_size: the bytes that buffers and page tables can have
 * @memory_free: how many of them no file uses just now
 * @stack_top: where hart 0's stack pointer starts. The file binds its own memory below.
 * @local_memory: where hart 0 expects its local memory. The file binds its own there.
 * @hart_stride: how much higher those two addresses are for each further hart
 * @vlen: the bits of a vector register, or 0
 * @clusters: how many clusters there are
 * @cores_per_cluster: a hart's number is its cluster times this, plus its core
 * @resets: how often the card has been reset because it did not answer
 */
struct drm_rvx_info {
	__u64 misa;
	__u64 timer_hz;
	__u64 memory_size;
	__u64 memory_free;
	__u64 stack_top;
	__u64 local_memory;
	__u64 hart_stride;
	__u32 vlen;
	__u32 clusters;
	__u32 cores_per_cluster;
	__u32 resets;
};

/**
 * struct drm_rvx_create - makes a buffer of zeroes in the card's memory
 * @size: not 0; it is rounded up to the host's pages
 * @flags: none so far
 * @handle: returned
 * @mmap_offset: returned; mmap() takes it, with MAP_SHARED
 *
 * ENOMEM if the card has too little free memory.
 */
struct drm_rvx_create {
	__u64 size;
	__u32 flags;
	__u32 handle;
	__u64 mmap_offset;
};

#define DRM_RVX_BIND_WRITE (1 << 0)
/* Write the code before binding it. */
#define DRM_RVX_BIND_EXECUTE (1 << 1)

/**
 * struct drm_rvx_bind - lets later launches read a part of a buffer
 * @handle: the buffer. The binding keeps it alive when the handle is closed.
 * @flags: what launches may do besides reading
 * @offset: into the buffer
 * @size: not 0
 * @address: not 0. The range lies below DRM_RVX_ADDRESS_END, and outside the driver's.
 *
 * The three numbers are multiples of DRM_RVX_PAGE_SIZE. EEXIST if a part of the range is bound.
 */
struct drm_rvx_bind {
	__u32 handle;
	__u32 flags;
	__u64 offset;
	__u64 size;
	__u64 address;
};

/**
 * struct drm_rvx_unbind - removes all bindings within a range
 * @address: as for struct drm_rvx_bind
 * @size: likewise
 *
 * When this returns, not even a running launch can reach them. EINVAL if a binding lies only
 * partly in the range, and ENOENT if none lies there.
 */
struct drm_rvx_unbind {
	__u64 address;
	__u64 size;
};

enum drm_rvx_status {
	/* The driver never writes 0, but a mapping reads so once the card has been removed. */
	DRM_RVX_STATUS_PENDING = 1,
	DRM_RVX_STATUS_SUCCESS,
	/* A hart trapped. The fence has the error EFAULT. */
	DRM_RVX_STATUS_FAULT,
	/* It ran for longer than its own limit or the driver's. ETIMEDOUT. */
	DRM_RVX_STATUS_TIMEOUT,
	/* A fence that had to succeed has an error, so it never ran. ECANCELED. */
	DRM_RVX_STATUS_SKIPPED,
	/* The card stopped answering while it ran, or could not be started for it. EIO. */
	DRM_RVX_STATUS_LOST,
};

/**
 * struct drm_rvx_span - two times on CLOCK_MONOTONIC_RAW
 * @start_ns: when it first ran
 * @end_ns: when it last ran. Other files may have had the card in between.
 */
struct drm_rvx_span {
	__u64 start_ns;
	__u64 end_ns;
};

/**
 * struct drm_rvx_result - how a launch ended
 * @status: an enum drm_rvx_status. It is written last, and before the fence signals.
 * @is_bound: whether @mtval lies in a page that the launch may read
 * @time: of the whole launch
 * @hart: for a fault or a timeout, the first hart that left the kernel. The rest is its state.
 * @mcause: the CSR
 * @mtval: the CSR
 * @pc: 0 if it had not started
 * @ra: the register
 * @group: the work-group that it ran
 * @a: the registers a0 to a7
 */
struct drm_rvx_result {
	__u32 status;
	__u32 is_bound;
	struct drm_rvx_span time;
	__u64 hart;
	__u64 mcause;
	__u64 mtval;
	__u64 pc;
	__u64 ra;
	__u64 group[3];
	__u64 a[8];
};

/* Skip the launch if the fence has an error. */
#define DRM_RVX_WAIT_FOR_SUCCESS (1 << 0)

/**
 * struct drm_rvx_wait - something that a launch waits for
 * @handle: a sync object that holds a fence
 * @flags: DRM_RVX_WAIT_*
 */
struct drm_rvx_wait {
	__u32 handle;
	__u32 flags;
};

/* Every hart gets a work-group, if there are enough, however short they are. */
#define DRM_RVX_SUBMIT_EVERY_HART (1 << 0)
/* The result is followed by a struct drm_rvx_span for each hart; zeroes if it took no part. */
#define DRM_RVX_SUBMIT_TIME_HARTS (1 << 1)

/**
 * struct drm_rvx_submit - queues a launch. Those of one file run one at a time, in order.
 * @function: the address of the function that is called for each work-group
 * @emulator: where a hart goes on after an illegal instruction, with that one's address in gp; or 0
 * @num_groups: none is 0, and their product is at most 2^62
 * @local_size: passed on to the function
 * @global_offset: passed on to the function
 * @timeout_ns: how long it may have the card; 0 for as long as the driver allows. The time that
 *	the card takes to sync newly bound code counts, so it can time out before it starts.
 * @arguments: a pointer to the bytes that the function gets. They are copied at once.
 * @waits: a pointer to an array of struct drm_rvx_wait
 * @result_offset: where in @result_handle the struct drm_rvx_result goes; a multiple of 8
 * @result_handle: a buffer, which need not be bound
 * @signal_handle: a sync object that gets the launch's fence, or 0
 * @argument_size: at most DRM_RVX_MAX_ARGUMENT_SIZE
 * @wait_count: at most DRM_RVX_MAX_WAITS
 * @work_dim: 1, 2 or 3
 * @flags: DRM_RVX_SUBMIT_*
 *
 * It never waits for the card. EBUSY if DRM_RVX_MAX_PENDING launches are pending. Closing the
 * file cancels its launches: their fences get ECANCELED, and their results stay as they are.
 */
struct drm_rvx_submit {
	__u64 function;
	__u64 emulator;
	__u64 num_groups[3];
	__u64 local_size[3];
	__u64 global_offset[3];
	__u64 timeout_ns;
	__u64 arguments;
	__u64 waits;
	__u64 result_offset;
	__u32 result_handle;
	__u32 signal_handle;
	__u32 argument_size;
	__u32 wait_count;
	__u32 work_dim;
	__u32 flags;
};

#define DRM_RVX_INFO 0x00
#define DRM_RVX_CREATE 0x01
#define DRM_RVX_BIND 0x02
#define DRM_RVX_UNBIND 0x03
#define DRM_RVX_SUBMIT 0x04

#define DRM_IOCTL_RVX_INFO DRM_IOR(DRM_COMMAND_BASE + DRM_RVX_INFO, struct drm_rvx_info)
#define DRM_IOCTL_RVX_CREATE DRM_IOWR(DRM_COMMAND_BASE + DRM_RVX_CREATE, struct drm_rvx_create)
#define DRM_IOCTL_RVX_BIND DRM_IOW(DRM_COMMAND_BASE + DRM_RVX_BIND, struct drm_rvx_bind)
#define DRM_IOCTL_RVX_UNBIND DRM_IOW(DRM_COMMAND_BASE + DRM_RVX_UNBIND, struct drm_rvx_unbind)
#define DRM_IOCTL_RVX_SUBMIT DRM_IOW(DRM_COMMAND_BASE + DRM_RVX_SUBMIT, struct drm_rvx_submit)

#endif
