// SPDX-License-Identifier: MIT
/*
 * Clients and their jobs.
 *
 * The engine suspends and interleaves launches, so they do not end in the order in which they were
 * started. One DRM scheduler expects that they do. Each client therefore has its own, as in the
 * drivers whose firmware does the time slicing.
 */
#include <linux/module.h>
#include <linux/rcupdate.h>
#include <linux/uaccess.h>

#include <drm/drm_drv.h>
#include <drm/drm_file.h>
#include <drm/drm_syncobj.h>

#include "rvx_drv.h"

#define MAX_GROUPS BIT_ULL(62)
/* Enough chunks of work-groups that the harts finish within a few percent of each other. */
#define CHUNKS_PER_HART 16

/* Other drivers may wait for our fences, and a fence must signal in the end. */
static uint launch_limit_s = 3600;
module_param(launch_limit_s, uint, 0644);
MODULE_PARM_DESC(launch_limit_s, "How long one launch may have the card in all (default: 3600)");

/*
 * Runs the work of all schedulers, none of which ever waits for the card. Reclaim may wait for a
 * fence, so this queue and the engine's must get on without free memory.
 */
static struct workqueue_struct *rvx_wq;

/*
 * The fence that user space gets. It can outlive its file and its card, which the scheduler's own
 * fences cannot, so it refers to nothing but the module.
 */
struct rvx_fence {
	struct dma_fence base;
	spinlock_t lock; /* for base */
};

static const char *rvx_fence_name(struct dma_fence *fence)
{
	return KBUILD_MODNAME;
}

static void rvx_fence_release(struct dma_fence *fence)
{
	dma_fence_free(fence);
	module_put(THIS_MODULE);
}

static const struct dma_fence_ops rvx_fence_ops = {
	.use_64bit_seqno = true,
	.get_driver_name = rvx_fence_name,
	.get_timeline_name = rvx_fence_name,
	.release = rvx_fence_release,
};

static void free_client(struct work_struct *work)
{
	struct rvx_client *client = container_of(work, struct rvx_client, free_work);

	drm_sched_fini(&client->sched);
	mutex_destroy(&client->submit_lock);
	drm_dev_put(&client->rdev->drm);
	kfree(client);
}

/* The last reference is often dropped by the scheduler's work, which cannot end the scheduler. */
static void release_client(struct kref *ref)
{
	queue_work(rvx_wq, &container_of(ref, struct rvx_client, ref)->free_work);
}

/* Signals the job's fence, and writes no result. The job may be gone when this returns. */
void rvx_job_cancel(struct rvx_job *job, int error)
{
	struct dma_fence *fence = dma_fence_get(job->fence);

	if (error)
		dma_fence_set_error(fence, error);
	dma_fence_signal(fence);
	dma_fence_put(fence);
}

/* Writes the result and signals the fence. The job may be gone when this returns. */
void rvx_job_finish(struct rvx_job *job, enum drm_rvx_status status)
{
	static const int errors[] = {
		[DRM_RVX_STATUS_FAULT] = -EFAULT,
		[DRM_RVX_STATUS_TIMEOUT] = -ETIMEDOUT,
		[DRM_RVX_STATUS_SKIPPED] = -ECANCELED,
		[DRM_RVX_STATUS_LOST] = -EIO,
	};
	struct drm_rvx_result *result = &job->result;

	if (!result->time.start_ns)
		result->time.start_ns = ktime_get_raw_ns();
	result->time.end_ns = max(result->time.end_ns, result->time.start_ns);
	rvx_bo_write(job->result_bo, job->result_offset, result, job->result_size);

	/* Whoever sees the status may submit another launch at once. */
	atomic_dec(&job->client->pending);
	result->status = status;
	rvx_bo_write(job->result_bo, job->result_offset, &result->status, sizeof(result->status));
	rvx_job_cancel(job, errors[status]);
}

static void free_job(struct rvx_job *job)
{
	for (int i = 0; i < DRM_RVX_MAX_WAITS; i++)
		dma_fence_put(job->must_succeed[i]);
	if (job->result_bo)
		drm_gem_object_put(&job->result_bo->base);
	drm_sched_job_cleanup(&job->base);
	kfree(job->arguments);
	kfree(job);
}

static struct dma_fence *rvx_sched_run_job(struct drm_sched_job *base)
{
	struct rvx_job *job = container_of(base, struct rvx_job, base);
	struct dma_fence *fence = dma_fence_get(job->fence);

	rvx_engine_push(job);
	return fence;
}

static void rvx_sched_free_job(struct drm_sched_job *base)
{
	struct rvx_job *job = container_of(base, struct rvx_job, base);
	struct rvx_client *client = job->client;
	struct dma_fence *fence = job->fence;

	/*
	 * The scheduler drops the jobs that it still held when their file was closed. Asking for
	 * the status takes the fence's lock, so its callbacks are done with the scheduler too.
	 */
	if (!dma_fence_get_status(fence))
		rvx_job_cancel(job, -ECANCELED);
	free_job(job);
	kref_put(&client->ref, release_client);
	dma_fence_put(fence);
}

/* There is no timedout_job: only the engine knows how much of its time a job has had the card. */
static const struct drm_sched_backend_ops rvx_sched_ops = {
	.run_job = rvx_sched_run_job,
	.free_job = rvx_sched_free_job,
};

static int init_scheduler(struct drm_gpu_scheduler *sched, struct device *dev)
{
#ifdef RVX_SCHED_INIT_ARGS
	const struct drm_sched_init_args args = {
		.ops = &rvx_sched_ops,
		.submit_wq = rvx_wq,
		.timeout_wq = rvx_wq,
		.num_rqs = 1,
		.credit_limit = DRM_RVX_MAX_PENDING,
		.timeout = MAX_SCHEDULE_TIMEOUT,
		.name = KBUILD_MODNAME,
		.dev = dev,
	};

	return drm_sched_init(sched, &args);
#else
	return drm_sched_init(sched, &rvx_sched_ops, rvx_wq, 1, DRM_RVX_MAX_PENDING, 0,
			      MAX_SCHEDULE_TIMEOUT, rvx_wq, NULL, KBUILD_MODNAME, dev);
#endif
}

static int fill_command(struct rvx_job *job, const struct drm_rvx_submit *args)
{
	struct rvx_launch *launch = &job->command.launch;
	struct rvx_client *client = job->client;
	struct rvx_device *rdev = client->rdev;

	launch->groups = 1;
	for (int i = 0; i < 3; i++) {
		if (check_mul_overflow(launch->groups, args->num_groups[i], &launch->groups))
			return -EINVAL;
		launch->num_groups[i] = args->num_groups[i];
		launch->local_size[i] = args->local_size[i];
		launch->global_offset[i] = args->global_offset[i];
	}
	if (!launch->groups || launch->groups > MAX_GROUPS)
		return -EINVAL;

	job->command.kind = RVX_COMMAND_LAUNCH;
	if (args->flags & DRM_RVX_SUBMIT_EVERY_HART)
		job->command.flags |= RVX_LAUNCH_EVERY_HART;
	if (args->flags & DRM_RVX_SUBMIT_TIME_HARTS)
		job->command.flags |= RVX_LAUNCH_TIME_HARTS;
	launch->context = client->fence_context;
	launch->satp = RVX_SATP_SV48 | rvx_physical(rdev, client->vm.root) >> RVX_PAGE_SHIFT;
	launch->save_area = rvx_physical(rdev, client->save_area.start);
	launch->function = args->function;
	launch->emulator = args->emulator;
	launch->work_dim = args->work_dim;
	launch->chunk = max(launch->groups / (CHUNKS_PER_HART * rdev->harts), 1ULL);
	launch->argument_bytes = ALIGN(args->argument_size, sizeof(u64));

	job->limit_ns = mul_u32_u32(max(READ_ONCE(launch_limit_s), 1U), NSEC_PER_SEC);
	job->limit_ns = min_not_zero(job->limit_ns, args->timeout_ns);

	job->arguments = kzalloc(launch->argument_bytes, GFP_KERNEL_ACCOUNT);
	if (!job->arguments)
		return -ENOMEM;
	if (copy_from_user(job->arguments, u64_to_user_ptr(args->arguments), args->argument_size))
		return -EFAULT;
	return 0;
}

static int find_result(struct rvx_job *job, const struct drm_rvx_submit *args,
		       struct drm_file *file)
{
	u64 size;

	job->result_bo = rvx_bo_lookup(file, args->result_handle);
	if (!job->result_bo)
		return -ENOENT;
	size = job->result_bo->base.size;
	job->result_offset = args->result_offset;
	if (!IS_ALIGNED(job->result_offset, sizeof(u64)) || job->result_offset > size ||
	    job->result_size > size - job->result_offset)
		return -EINVAL;
	return 0;
}

static int add_waits(struct rvx_job *job, const struct drm_rvx_submit *args, struct drm_file *file)
{
	struct drm_rvx_wait __user *waits = u64_to_user_ptr(args->waits);

	for (u32 i = 0; i < args->wait_count; i++) {
		struct drm_rvx_wait wait;
		struct dma_fence *fence;
		int ret;

		if (copy_from_user(&wait, waits + i, sizeof(wait)))
			return -EFAULT;
		if (wait.flags & ~DRM_RVX_WAIT_FOR_SUCCESS)
			return -EINVAL;
		ret = drm_syncobj_find_fence(file, wait.handle, 0, 0, &fence);
		if (ret)
			return ret;
		if (wait.flags & DRM_RVX_WAIT_FOR_SUCCESS)
			job->must_succeed[i] = dma_fence_get(fence);

		/* The engine keeps a client's own jobs in order anyway. */
		if (fence->context == job->client->fence_context)
			dma_fence_put(fence);
		else
			ret = drm_sched_job_add_dependency(&job->base, fence);
		if (ret)
			return ret;
	}
	return 0;
}

/* On success the scheduler owns the job. */
static int queue_job(struct rvx_job *job, struct drm_syncobj *signal)
{
	struct rvx_client *client = job->client;
	struct rvx_fence *fence;
	int idx, ret = 0;

	fence = kzalloc(sizeof(*fence), GFP_KERNEL_ACCOUNT);
	if (!fence)
		return -ENOMEM;
	if (!drm_dev_enter(&client->rdev->drm, &idx)) {
		kfree(fence);
		return -ENODEV;
	}
	if (!atomic_add_unless(&client->pending, 1, DRM_RVX_MAX_PENDING)) {
		kfree(fence);
		ret = -EBUSY;
		goto out;
	}

	/* The barrier in this write also drains what the caller has stored through its mappings. */
	job->result.status = DRM_RVX_STATUS_PENDING;
	rvx_bo_write(job->result_bo, job->result_offset, &job->result.status,
		     sizeof(job->result.status));

	kref_get(&client->ref);
	__module_get(THIS_MODULE);
	spin_lock_init(&fence->lock);
	job->fence = &fence->base;

	mutex_lock(&client->submit_lock);
	dma_fence_init(job->fence, &rvx_fence_ops, &fence->lock, client->fence_context,
		       ++client->fence_seqno);
	drm_sched_job_arm(&job->base);
	if (signal)
		drm_syncobj_replace_fence(signal, job->fence);
	drm_sched_entity_push_job(&job->base);
	mutex_unlock(&client->submit_lock);
out:
	drm_dev_exit(idx);
	return ret;
}

int rvx_submit_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct rvx_client *client = file->driver_priv;
	struct drm_rvx_submit *args = data;
	struct drm_syncobj *signal = NULL;
	struct rvx_job *job;
	u32 timed_harts;
	int ret;

	if (args->flags & ~(DRM_RVX_SUBMIT_EVERY_HART | DRM_RVX_SUBMIT_TIME_HARTS) ||
	    args->work_dim < 1 || args->work_dim > 3 ||
	    args->argument_size > DRM_RVX_MAX_ARGUMENT_SIZE || args->wait_count > DRM_RVX_MAX_WAITS)
		return -EINVAL;

	timed_harts = args->flags & DRM_RVX_SUBMIT_TIME_HARTS ? client->rdev->harts : 0;
	job = kzalloc(struct_size(job, hart_times, timed_harts), GFP_KERNEL_ACCOUNT);
	if (!job)
		return -ENOMEM;
	job->client = client;
	job->result_size = sizeof(job->result) + flex_array_size(job, hart_times, timed_harts);
#ifdef RVX_SCHED_CLIENT_ID
	ret = drm_sched_job_init(&job->base, &client->entity, 1, client, file->client_id);
#else
	ret = drm_sched_job_init(&job->base, &client->entity, 1, client);
#endif
	if (ret) {
		kfree(job);
		return ret;
	}

	if (args->signal_handle) {
		signal = drm_syncobj_find(file, args->signal_handle);
		if (!signal)
			ret = -ENOENT;
	}
	if (!ret)
		ret = fill_command(job, args);
	if (!ret)
		ret = find_result(job, args, file);
	if (!ret)
		ret = add_waits(job, args, file);
	if (!ret)
		ret = queue_job(job, signal);
	if (ret)
		free_job(job);
	if (signal)
		drm_syncobj_put(signal);
	return ret;
}

static int alloc_card_memory(struct rvx_client *client)
{
	struct rvx_device *rdev = client->rdev;
	u64 vectors = rdev->harts * RVX_SAVED_VECTOR_BYTES(rdev->fw.identity.vlen);
	int idx, ret;

	if (!drm_dev_enter(&rdev->drm, &idx))
		return -ENODEV;
	ret = rvx_memory_alloc(rdev, &client->save_area, sizeof(struct rvx_save_area) + vectors);
	if (!ret) {
		ret = rvx_vm_init(&client->vm, rdev);
		if (ret)
			rvx_memory_free(rdev, &client->save_area);
	}
	drm_dev_exit(idx);
	return ret;
}

static void free_card_memory(struct rvx_client *client)
{
	rvx_vm_fini(&client->vm);
	rvx_memory_free(client->rdev, &client->save_area);
}

int rvx_client_open(struct drm_device *drm, struct drm_file *file)
{
	struct drm_gpu_scheduler *sched;
	struct rvx_client *client;
	int ret;

	client = kzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);
	if (!client)
		return -ENOMEM;
	client->rdev = to_rvx_device(drm);
	client->fence_context = dma_fence_context_alloc(1);
	kref_init(&client->ref);
	mutex_init(&client->submit_lock);
	INIT_WORK(&client->free_work, free_client);

	ret = rvx_engine_recover(client->rdev);
	if (ret)
		goto free;
	ret = rvx_engine_open(client);
	if (ret)
		goto free;
	ret = alloc_card_memory(client);
	if (ret)
		goto close;
	sched = &client->sched;
	ret = init_scheduler(sched, drm->dev);
	if (ret)
		goto free_memory;
	ret = drm_sched_entity_init(&client->entity, DRM_SCHED_PRIORITY_KERNEL, &sched, 1, NULL);
	if (ret)
		goto end_scheduler;

	drm_dev_get(drm);
	file->driver_priv = client;
	return 0;

end_scheduler:
	drm_sched_fini(sched);
free_memory:
	free_card_memory(client);
close:
	rvx_engine_close(client);
free:
	kfree(client);
	return ret;
}

/* Waits for no launch and no fence, so a process that is killed gives its memory back at once. */
void rvx_client_close(struct drm_device *drm, struct drm_file *file)
{
	struct rvx_client *client = file->driver_priv;

	rvx_engine_close(client);
	drm_sched_entity_fini(&client->entity);
	free_card_memory(client);
	kref_put(&client->ref, release_client);
}

int rvx_jobs_init(void)
{
	rvx_wq = alloc_ordered_workqueue(KBUILD_MODNAME, WQ_MEM_RECLAIM);
	return rvx_wq ? 0 : -ENOMEM;
}

void rvx_jobs_exit(void)
{
	destroy_workqueue(rvx_wq);
	/* A task may have been preempted in rvx_fence_release(), after its module_put(). */
	synchronize_rcu_tasks();
}
