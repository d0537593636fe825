/* SPDX-License-Identifier: MIT */
/*
 * An accel driver for a PCI card with RISC-V harts that run the pocl-rvx firmware.
 *
 * Each open file is a client, with an address space (rvx_vm.c) into which it binds buffers in the
 * card's memory (rvx_gem.c). Its launches are jobs of its own DRM scheduler (rvx_job.c), which
 * holds each back until the fences that it waits for have signalled. The engine (rvx_engine.c)
 * then gives the clients turns on the card, by suspending one launch and resuming another. It is
 * the only user of the firmware's ring (rvx_fw.c). What differs between cards is in rvx_card.c.
 *
 * Launches run in U-mode and can reach only what their client has bound. Stacks and local memory
 * are buffers like any other, so a suspended launch keeps them.
 */
#ifndef RVX_DRV_H
#define RVX_DRV_H

#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/xarray.h>

#include <drm/drm_device.h>
#include <drm/drm_gem.h>
#include <drm/drm_mm.h>
#include <drm/gpu_scheduler.h>

#include "rvx_card.h"
#include "rvx_protocol.h"
#include "uapi/rvx_accel.h"

/*
 * Where kernels see the memory that is a hart's own. Each region lies far from any other, so that
 * no stack frame can reach past the unmapped pages around it. The odd pages put the regions in
 * different entries of a direct-mapped TLB.
 */
#define RVX_STACK_TOP (3 * BIT_ULL(44) + 3 * BIT_ULL(36))
#define RVX_LOCAL_MEMORY (RVX_STACK_TOP + BIT_ULL(35) + 5 * RVX_PAGE_BYTES)
#define RVX_HART_STRIDE (BIT_ULL(38) + 23 * RVX_PAGE_BYTES)

/* The card's memory. Offsets count from the firmware's first byte. */
struct rvx_memory {
	void __iomem *base;
	struct mutex lock; /* protects the next two */
	struct drm_mm mm;
	u64 free;
	u64 size;
};

struct rvx_vm {
	struct rvx_device *rdev;
	struct mutex lock; /* protects the next two, and the entries of the tables */
	struct drm_mm bindings;
	struct xarray tables;
	u64 root;	      /* the offset of the top table */
	atomic_t changed;     /* since the harts were last told to flush their TLBs */
	spinlock_t code_lock; /* protects new_code; the engine must not wait for an allocation */
	struct list_head new_code; /* executable bindings that the firmware has yet to sync */
};

/* After the probe, only the engine's work uses this, but for the constant header and identity. */
struct rvx_fw {
	const struct firmware *image;
	struct rvx_header header;
	struct rvx_identity identity;
	struct rvx_control __iomem *control;
	struct rvx_rings __iomem *rings;
	struct drm_mm_node workspace; /* the arguments, and then the dispatch area */
	struct rvx_vm vm;	      /* what every address space has at DRM_RVX_DRIVER_ADDRESS */
	u64 submitted;
	u64 mapping_epoch;
	bool is_up;
};

/* A process that competes for the card, or a client that competes for its process's share. */
struct rvx_contender {
	struct list_head link; /* empty unless it has jobs */
	s64 virtual_ns;	       /* the time that it has had the card, on its run queue's clock */
	bool has_run;
};

struct rvx_runqueue {
	struct list_head ready; /* the contenders that have jobs */
	struct rvx_contender *running;
	s64 clock; /* follows the least virtual time of those, and never goes back */
};

/* What the files that one process has opened have in common. It is under the engine's lock. */
struct rvx_process {
	struct list_head link;
	pid_t id;
	u32 files;
	struct rvx_contender contender;
	struct rvx_runqueue clients;
};

struct rvx_engine {
	struct workqueue_struct *wq;
	struct work_struct work;
	wait_queue_head_t wake; /* the work sleeps here, until an interrupt or a change below */
	wait_queue_head_t turn_ended;
	spinlock_t lock; /* protects the rest, and the clients' fields that say so */
	struct list_head all_processes;
	struct rvx_runqueue processes;
	u64 turn_start_ns;
	u64 turns;	   /* that have ended */
	bool must_restart; /* an open() waits for another try at resetting the card */
	bool must_yield;   /* the running turn is to end now */
	bool replan;	   /* the time at which it is to end may have changed */
	bool is_removed;   /* no turn begins any more */
	bool is_drained;   /* and the last has ended, so new jobs are cancelled */
};

struct rvx_device {
	struct drm_device drm;
	struct rvx_card card;
	struct rvx_memory memory;
	struct rvx_fw fw;
	struct rvx_engine engine;
	u32 harts;
	atomic_t resets;
	bool is_wedged; /* the harts could not be halted, so they may still write to memory */
};

/* An open file. Its jobs hold references, since one may wait for a fence after the file closes. */
struct rvx_client {
	struct rvx_device *rdev;
	struct kref ref;
	struct work_struct free_work;
	struct rvx_vm vm;
	struct drm_mm_node save_area;

	struct drm_gpu_scheduler sched;
	struct drm_sched_entity entity;
	struct mutex submit_lock; /* keeps the fences in the order of the entity's queue */
	u64 fence_context; /* never used twice, so it also names the client to the firmware */
	u64 fence_seqno;
	atomic_t pending;

	/* Under the engine's lock. */
	struct list_head jobs;	     /* that can run, oldest first */
	struct rvx_process *process; /* that opened the file; gone once the client is drained */
	struct rvx_contender contender;
	bool is_closed;	 /* it gets no turn any more */
	bool is_drained; /* and its last has ended, so its new jobs are cancelled */
};

struct rvx_bo {
	struct drm_gem_object base;
	struct list_head extents;
	struct page *dummy_page; /* what mappings show once the card is gone */
};

struct rvx_job {
	struct drm_sched_job base;
	struct rvx_client *client;
	struct list_head link;
	struct dma_fence *fence;
	struct dma_fence *must_succeed[DRM_RVX_MAX_WAITS];
	struct rvx_command command;
	void *arguments;
	u64 limit_ns;
	u64 used_ns;
	struct rvx_bo *result_bo;
	u64 result_offset;
	size_t result_size;
	struct drm_rvx_result result;
	struct drm_rvx_span hart_times[]; /* they follow the result here as in the buffer */
};

static_assert(offsetof(struct rvx_job, hart_times) == offsetofend(struct rvx_job, result));

static inline struct rvx_device *to_rvx_device(struct drm_device *drm)
{
	return container_of(drm, struct rvx_device, drm);
}

/* The address at which the harts see this offset. */
static inline u64 rvx_physical(struct rvx_device *rdev, u64 offset)
{
	return rdev->fw.identity.physical_base + offset;
}

/* rvx_gem.c */
int rvx_memory_init(struct rvx_device *rdev, u64 start);
int rvx_memory_alloc(struct rvx_device *rdev, struct drm_mm_node *node, u64 size);
void rvx_memory_free(struct rvx_device *rdev, struct drm_mm_node *node);
struct rvx_bo *rvx_bo_lookup(struct drm_file *file, u32 handle);
u64 rvx_bo_locate(struct rvx_bo *bo, u64 offset, u64 *size);
void rvx_bo_write(struct rvx_bo *bo, u64 offset, const void *data, size_t size);
int rvx_create_ioctl(struct drm_device *drm, void *data, struct drm_file *file);

/* rvx_vm.c */
int rvx_vm_init(struct rvx_vm *vm, struct rvx_device *rdev);
void rvx_vm_fini(struct rvx_vm *vm);
int rvx_vm_map(struct rvx_vm *vm, u64 address, u64 offset, u64 size, u32 flags);
bool rvx_vm_take_new_code(struct rvx_vm *vm, u64 *offset, u64 *size);
int rvx_bind_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int rvx_unbind_ioctl(struct drm_device *drm, void *data, struct drm_file *file);

/* rvx_fw.c */
int rvx_fw_init(struct rvx_device *rdev);
int rvx_fw_restart(struct rvx_device *rdev);
void rvx_fw_send(struct rvx_device *rdev, const struct rvx_command *command);
void rvx_fw_launch(struct rvx_device *rdev, struct rvx_job *job);
void rvx_fw_stop(struct rvx_device *rdev);
bool rvx_fw_has_answered(struct rvx_device *rdev);
int rvx_fw_wait(struct rvx_device *rdev, unsigned int timeout_ms);
u64 rvx_fw_read_result(struct rvx_device *rdev, struct rvx_job *job, u64 sent_ns, u64 seen_ns);

/* rvx_engine.c */
int rvx_engine_init(struct rvx_device *rdev);
int rvx_engine_recover(struct rvx_device *rdev);
int rvx_engine_open(struct rvx_client *client);
void rvx_engine_remove(struct rvx_engine *engine);
void rvx_engine_push(struct rvx_job *job);
void rvx_engine_evict(struct rvx_client *client);
void rvx_engine_close(struct rvx_client *client);

/* rvx_job.c */
int rvx_jobs_init(void);
void rvx_jobs_exit(void);
int rvx_client_open(struct drm_device *drm, struct drm_file *file);
void rvx_client_close(struct drm_device *drm, struct drm_file *file);
void rvx_job_finish(struct rvx_job *job, enum drm_rvx_status status);
void rvx_job_cancel(struct rvx_job *job, int error);
int rvx_submit_ioctl(struct drm_device *drm, void *data, struct drm_file *file);

#endif
