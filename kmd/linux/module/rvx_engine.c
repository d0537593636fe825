// SPDX-License-Identifier: MIT
/*
 * The engine gives clients turns on the card. Each process has a virtual time, which advances
 * while it has the card, and the one that is furthest behind goes next. A turn ends when its launch
 * does, or when its process is a slice ahead of another. The launch is then suspended, and is
 * resumed in a later turn. So busy processes get equal time however long their launches are, and
 * one that rarely uses the card gets it almost at once. The clients of one process divide its
 * share by the same rules, in a run queue of their own.
 *
 * Even a launch that is alone is suspended now and then, since that shows that the card still
 * answers. A card that does not is reset, and only the launch that it was running is lost.
 */
#include <linux/module.h>

#include <drm/drm_print.h>

#include "rvx_drv.h"

#define LONGEST_TURN_NS (500 * NSEC_PER_MSEC)
/* A turn is at least this part of a slice, so that a launch gets on between two switches. */
#define SHORTEST_TURNS_PER_SLICE 4

static ushort slice_ms = 8;
module_param(slice_ms, ushort, 0644);
MODULE_PARM_DESC(slice_ms, "How far a process may get ahead of another that waits (default: 8)");

static uint hang_ms = 2000;
module_param(hang_ms, uint, 0644);
MODULE_PARM_DESC(hang_ms, "How long the card may take to answer before a reset (default: 2000)");

static s64 slice_ns(void)
{
	return max_t(s64, READ_ONCE(slice_ms), 1) * NSEC_PER_MSEC;
}

static struct rvx_process *to_process(struct rvx_contender *contender)
{
	return container_of(contender, struct rvx_process, contender);
}

static struct rvx_client *to_client(struct rvx_contender *contender)
{
	return container_of(contender, struct rvx_client, contender);
}

/* Of the contenders that wait, so never the running one. */
static struct rvx_contender *furthest_behind(struct rvx_runqueue *rq)
{
	struct rvx_contender *each, *found = NULL;

	list_for_each_entry(each, &rq->ready, link)
		if (each != rq->running && (!found || each->virtual_ns < found->virtual_ns))
			found = each;
	return found;
}

/* Here and below, @turn_ns is how long the running contender, if there is one, has had the card. */
static void advance_clock(struct rvx_runqueue *rq, s64 turn_ns)
{
	struct rvx_contender *waiting = furthest_behind(rq);
	s64 least = waiting ? waiting->virtual_ns : S64_MAX;

	if (rq->running)
		least = min(least, rq->running->virtual_ns + turn_ns);
	if (least != S64_MAX)
		rq->clock = max(rq->clock, least);
}

static void enqueue(struct rvx_runqueue *rq, struct rvx_contender *contender, s64 turn_ns)
{
	if (!list_empty(&contender->link))
		return;
	/*
	 * An idle contender saves up no more than a slice. A new one gets nothing, or opening
	 * files would be a way to jump the queue.
	 */
	advance_clock(rq, turn_ns);
	if (rq->running != contender) {
		s64 saved = contender->has_run ? slice_ns() : 0;

		contender->virtual_ns = max(contender->virtual_ns, rq->clock - saved);
	}
	contender->has_run = true;
	list_add_tail(&contender->link, &rq->ready);
}

static void charge_turn(struct rvx_runqueue *rq, s64 turn_ns)
{
	advance_clock(rq, turn_ns);
	rq->running->virtual_ns += turn_ns;
	rq->running = NULL;
}

/* How long the running contender's turn may be in all, for the sake of those that wait. */
static s64 fair_length(struct rvx_runqueue *rq)
{
	struct rvx_contender *waiting = furthest_behind(rq);

	if (!waiting)
		return S64_MAX;
	return max(waiting->virtual_ns + slice_ns() - rq->running->virtual_ns,
		   slice_ns() / SHORTEST_TURNS_PER_SLICE);
}

static void dequeue_client(struct rvx_client *client)
{
	lockdep_assert_held(&client->rdev->engine.lock);
	list_del_init(&client->contender.link);
	if (list_empty(&client->process->clients.ready))
		list_del_init(&client->process->contender.link);
}

static s64 turn_so_far(struct rvx_engine *engine)
{
	return ktime_get_raw_ns() - engine->turn_start_ns;
}

static void replan(struct rvx_engine *engine)
{
	lockdep_assert_held(&engine->lock);
	WRITE_ONCE(engine->replan, true);
	wake_up(&engine->wake);
}

/* How long the running turn may still take. */
static s64 time_left(struct rvx_engine *engine, struct rvx_job *job)
{
	s64 length = min_t(u64, LONGEST_TURN_NS, job->limit_ns - job->used_ns);

	spin_lock(&engine->lock);
	engine->replan = false;
	length = min(length, fair_length(&engine->processes));
	length = min(length, fair_length(&job->client->process->clients));
	if (engine->must_yield)
		length = 0;
	spin_unlock(&engine->lock);
	return length - turn_so_far(engine);
}

/* Returns once the launch has ended or has been asked to stop. */
static void let_run(struct rvx_device *rdev, struct rvx_job *job)
{
	struct rvx_engine *engine = &rdev->engine;

	while (!rvx_fw_has_answered(rdev)) {
		s64 left = time_left(engine, job);

		if (left <= 0) {
			rvx_fw_stop(rdev);
			return;
		}
		wait_event_interruptible_hrtimeout(
			engine->wake, READ_ONCE(engine->replan) || rvx_fw_has_answered(rdev),
			ns_to_ktime(left));
	}
}

static bool is_skipped(struct rvx_job *job)
{
	for (int i = 0; i < DRM_RVX_MAX_WAITS; i++)
		if (job->must_succeed[i] && dma_fence_get_status(job->must_succeed[i]) < 0)
			return true;
	return false;
}

static enum drm_rvx_status reset_card(struct rvx_device *rdev)
{
	drm_notice(&rdev->drm, "resetting the card\n");
	atomic_inc(&rdev->resets);
	/* If this fails, the next turn or open() tries again. */
	rvx_fw_restart(rdev);
	return DRM_RVX_STATUS_LOST;
}

/* Gives the job one turn, and returns DRM_RVX_STATUS_PENDING if it needs another. */
static enum drm_rvx_status run_turn(struct rvx_device *rdev, struct rvx_job *job)
{
	struct rvx_command sync = { .kind = RVX_COMMAND_SYNC_CODE };
	u64 offset, outcome, sent_ns, seen_ns;

	if (is_skipped(job))
		return DRM_RVX_STATUS_SKIPPED;
	if (!rdev->fw.is_up)
		return rvx_fw_restart(rdev) ? DRM_RVX_STATUS_LOST : DRM_RVX_STATUS_PENDING;

	if (rvx_vm_take_new_code(&job->client->vm, &offset, &sync.code.bytes)) {
		sync.code.physical = rvx_physical(rdev, offset);
		rvx_fw_send(rdev, &sync);
		if (rvx_fw_wait(rdev, hang_ms))
			return reset_card(rdev);
		/* Otherwise a client could hold up its fence for ever, by binding more code. */
		job->used_ns += turn_so_far(&rdev->engine);
		if (job->used_ns >= job->limit_ns)
			return DRM_RVX_STATUS_TIMEOUT;
		return DRM_RVX_STATUS_PENDING;
	}

	sent_ns = ktime_get_raw_ns();
	rvx_fw_launch(rdev, job);
	let_run(rdev, job);
	if (rvx_fw_wait(rdev, hang_ms))
		return reset_card(rdev);
	seen_ns = ktime_get_raw_ns();
	job->used_ns += seen_ns - rdev->engine.turn_start_ns;

	outcome = rvx_fw_read_result(rdev, job, sent_ns, seen_ns);
	if (outcome == RVX_OUTCOME_SUCCESS)
		return DRM_RVX_STATUS_SUCCESS;
	if (outcome != RVX_OUTCOME_STOPPED)
		return DRM_RVX_STATUS_FAULT;
	if (job->used_ns >= job->limit_ns)
		return DRM_RVX_STATUS_TIMEOUT;
	job->command.flags |= RVX_LAUNCH_RESUME | RVX_LAUNCH_EVERY_HART;
	return DRM_RVX_STATUS_PENDING;
}

static struct rvx_job *begin_turn(struct rvx_engine *engine)
{
	struct rvx_job *job = NULL;

	spin_lock(&engine->lock);
	engine->processes.running = engine->is_removed ? NULL : furthest_behind(&engine->processes);
	if (engine->processes.running) {
		struct rvx_runqueue *clients = &to_process(engine->processes.running)->clients;

		clients->running = furthest_behind(clients);
		job = list_first_entry(&to_client(clients->running)->jobs, struct rvx_job, link);
		engine->turn_start_ns = ktime_get_raw_ns();
		engine->must_yield = false;
	}
	spin_unlock(&engine->lock);
	return job;
}

static void end_turn(struct rvx_engine *engine, struct rvx_job *job, enum drm_rvx_status status)
{
	struct rvx_client *client = job->client;
	s64 turn_ns;

	if (status != DRM_RVX_STATUS_PENDING) {
		spin_lock(&engine->lock);
		list_del(&job->link);
		if (list_empty(&client->jobs))
			dequeue_client(client);
		spin_unlock(&engine->lock);
		/* The job may be freed at once. Its client's close waits for the turn to end. */
		rvx_job_finish(job, status);
	}

	spin_lock(&engine->lock);
	turn_ns = turn_so_far(engine);
	charge_turn(&client->process->clients, turn_ns);
	charge_turn(&engine->processes, turn_ns);
	WRITE_ONCE(engine->turns, engine->turns + 1);
	spin_unlock(&engine->lock);
	wake_up_all(&engine->turn_ended);
}

static void restart_if_asked(struct rvx_device *rdev)
{
	struct rvx_engine *engine = &rdev->engine;

	if (!READ_ONCE(engine->must_restart))
		return;
	if (!rdev->fw.is_up)
		rvx_fw_restart(rdev);

	spin_lock(&engine->lock);
	/* Pairs with rvx_engine_recover(), whose caller goes on to read is_wedged. */
	smp_store_release(&engine->must_restart, false);
	spin_unlock(&engine->lock);
	wake_up_all(&engine->turn_ended);
}

static void rvx_engine_work(struct work_struct *work)
{
	struct rvx_device *rdev = container_of(work, struct rvx_device, engine.work);
	struct rvx_job *job;

	for (;;) {
		restart_if_asked(rdev);
		job = begin_turn(&rdev->engine);
		if (!job)
			return;
		end_turn(&rdev->engine, job, run_turn(rdev, job));
		cond_resched();
	}
}

static void free_workqueue(void *wq)
{
	destroy_workqueue(wq);
}

int rvx_engine_init(struct rvx_device *rdev)
{
	struct rvx_engine *engine = &rdev->engine;

	INIT_WORK(&engine->work, rvx_engine_work);
	init_waitqueue_head(&engine->wake);
	init_waitqueue_head(&engine->turn_ended);
	spin_lock_init(&engine->lock);
	INIT_LIST_HEAD(&engine->all_processes);
	INIT_LIST_HEAD(&engine->processes.ready);

	engine->wq = alloc_ordered_workqueue(KBUILD_MODNAME "-engine", WQ_MEM_RECLAIM);
	if (!engine->wq)
		return -ENOMEM;
	return devm_add_action_or_reset(rdev->drm.dev, free_workqueue, engine->wq);
}

/*
 * Tries once more to reset a card that could not be halted, since there may be no file left whose
 * job would. It fails only if the caller is killed; is_wedged tells how the reset went.
 */
int rvx_engine_recover(struct rvx_device *rdev)
{
	struct rvx_engine *engine = &rdev->engine;

	if (!READ_ONCE(rdev->is_wedged))
		return 0;

	spin_lock(&engine->lock);
	if (!engine->is_removed) {
		WRITE_ONCE(engine->must_restart, true);
		queue_work(engine->wq, &engine->work);
	}
	spin_unlock(&engine->lock);
	/* Pairs with restart_if_asked(). */
	return wait_event_killable(engine->turn_ended, !smp_load_acquire(&engine->must_restart));
}

static struct rvx_process *find_process(struct rvx_engine *engine, pid_t id)
{
	struct rvx_process *process;

	lockdep_assert_held(&engine->lock);
	list_for_each_entry(process, &engine->all_processes, link)
		if (process->id == id)
			return process;
	return NULL;
}

/* Makes the client one of the calling process's. rvx_engine_close() undoes it. */
int rvx_engine_open(struct rvx_client *client)
{
	struct rvx_engine *engine = &client->rdev->engine;
	struct rvx_process *fresh;

	fresh = kzalloc(sizeof(*fresh), GFP_KERNEL_ACCOUNT);
	if (!fresh)
		return -ENOMEM;
	fresh->id = task_tgid_nr(current);
	INIT_LIST_HEAD(&fresh->contender.link);
	INIT_LIST_HEAD(&fresh->clients.ready);
	INIT_LIST_HEAD(&client->contender.link);
	INIT_LIST_HEAD(&client->jobs);

	spin_lock(&engine->lock);
	client->process = find_process(engine, fresh->id);
	if (client->process) {
		kfree(fresh);
	} else {
		client->process = fresh;
		list_add(&fresh->link, &engine->all_processes);
	}
	client->process->files++;
	spin_unlock(&engine->lock);
	return 0;
}

/* Takes a job that waits for nothing but the card and its client's earlier jobs. */
void rvx_engine_push(struct rvx_job *job)
{
	struct rvx_client *client = job->client;
	struct rvx_engine *engine = &client->rdev->engine;

	spin_lock(&engine->lock);
	if (client->is_drained || engine->is_drained) {
		spin_unlock(&engine->lock);
		rvx_job_cancel(job, client->is_drained ? -ECANCELED : -ENODEV);
		return;
	}
	list_add_tail(&job->link, &client->jobs);
	if (list_empty(&client->contender.link) && !client->is_closed) {
		s64 turn_ns = turn_so_far(engine);

		enqueue(&client->process->clients, &client->contender, turn_ns);
		enqueue(&engine->processes, &client->process->contender, turn_ns);
		replan(engine);
		if (!engine->is_removed)
			queue_work(engine->wq, &engine->work);
	}
	spin_unlock(&engine->lock);
}

/* Returns once any turn that the client has just now is over. */
void rvx_engine_evict(struct rvx_client *client)
{
	struct rvx_engine *engine = &client->rdev->engine;
	bool is_running;
	u64 turns;

	spin_lock(&engine->lock);
	turns = engine->turns;
	is_running = client->process->clients.running == &client->contender;
	if (is_running) {
		engine->must_yield = true;
		replan(engine);
	}
	spin_unlock(&engine->lock);

	/* The turn ends within hang_ms and a reset, so no signal needs to cut this short. */
	if (is_running)
		wait_event(engine->turn_ended, READ_ONCE(engine->turns) != turns);
}

static void cancel_jobs(struct list_head *jobs, int error)
{
	struct rvx_job *job, *next;

	list_for_each_entry_safe(job, next, jobs, link)
		rvx_job_cancel(job, error);
}

/* Takes the client off the card for good, and cancels its jobs, those pushed later too. */
void rvx_engine_close(struct rvx_client *client)
{
	struct rvx_engine *engine = &client->rdev->engine;
	LIST_HEAD(jobs);

	spin_lock(&engine->lock);
	client->is_closed = true;
	dequeue_client(client);
	spin_unlock(&engine->lock);

	rvx_engine_evict(client);

	spin_lock(&engine->lock);
	client->is_drained = true;
	list_splice_init(&client->jobs, &jobs);
	if (!--client->process->files) {
		list_del(&client->process->link);
		kfree(client->process);
	}
	client->process = NULL;
	spin_unlock(&engine->lock);
	cancel_jobs(&jobs, -ECANCELED);
}

/* As rvx_engine_close() for all clients. Afterwards the engine does not touch the card. */
void rvx_engine_remove(struct rvx_engine *engine)
{
	struct rvx_contender *each, *next;
	struct rvx_process *process;
	LIST_HEAD(jobs);

	spin_lock(&engine->lock);
	engine->is_removed = true;
	engine->must_yield = true;
	replan(engine);
	spin_unlock(&engine->lock);

	flush_work(&engine->work);

	spin_lock(&engine->lock);
	engine->is_drained = true;
	list_for_each_entry(process, &engine->all_processes, link) {
		list_for_each_entry_safe(each, next, &process->clients.ready, link) {
			list_splice_tail_init(&to_client(each)->jobs, &jobs);
			dequeue_client(to_client(each));
		}
	}
	spin_unlock(&engine->lock);
	cancel_jobs(&jobs, -ENODEV);
}
