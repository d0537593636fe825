// SPDX-License-Identifier: MIT
/*
 * The engine gives clients turns on the card. Each client has a virtual time, which advances while
 * it has the card, and the one that is furthest behind goes next. A turn ends when its launch
 * does, or when its client is a slice ahead of another. The launch is then suspended, and is
 * resumed in that client's next turn. So busy clients get equal time however long their launches
 * are, and one that rarely uses the card gets it almost at once. The clients of one process
 * divide one share: the more of them are ready, the faster their virtual times advance.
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
MODULE_PARM_DESC(slice_ms, "How far a file may get ahead of another that waits (default: 8)");

static uint hang_ms = 2000;
module_param(hang_ms, uint, 0644);
MODULE_PARM_DESC(hang_ms, "How long the card may take to answer before a reset (default: 2000)");

static s64 slice_ns(void)
{
	return max_t(s64, READ_ONCE(slice_ms), 1) * NSEC_PER_MSEC;
}

static struct rvx_client *furthest_behind(struct rvx_engine *engine, struct rvx_client *except)
{
	struct rvx_client *client, *found = NULL;

	lockdep_assert_held(&engine->lock);
	list_for_each_entry(client, &engine->ready, ready_link)
		if (client != except && (!found || client->virtual_ns < found->virtual_ns))
			found = client;
	return found;
}

static u32 ready_clients_of(struct rvx_engine *engine, pid_t process)
{
	struct rvx_client *client;
	u32 count = 0;

	list_for_each_entry(client, &engine->ready, ready_link)
		count += client->process == process;
	return count;
}

/* The running client's virtual time, with its turn so far. */
static s64 virtual_now(struct rvx_engine *engine)
{
	s64 elapsed = ktime_get_raw_ns() - engine->turn_start_ns;

	return engine->running->virtual_ns + elapsed * engine->weight;
}

static void advance_clock(struct rvx_engine *engine)
{
	struct rvx_client *waiting = furthest_behind(engine, engine->running);
	s64 least = waiting ? waiting->virtual_ns : S64_MAX;

	if (engine->running)
		least = min(least, virtual_now(engine));
	if (least != S64_MAX)
		engine->clock = max(engine->clock, least);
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
	struct rvx_client *waiting;

	spin_lock(&engine->lock);
	engine->replan = false;
	waiting = furthest_behind(engine, job->client);
	if (waiting) {
		s64 until_ahead = waiting->virtual_ns + slice_ns() - job->client->virtual_ns;

		until_ahead /= engine->weight;
		length = min(length, max(until_ahead, slice_ns() / SHORTEST_TURNS_PER_SLICE));
	}
	if (engine->must_yield)
		length = 0;
	spin_unlock(&engine->lock);
	return length - (s64)(ktime_get_raw_ns() - engine->turn_start_ns);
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
	/* If this fails, the next turn tries again. */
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
		return rvx_fw_wait(rdev, hang_ms) ? reset_card(rdev) : DRM_RVX_STATUS_PENDING;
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
	engine->running = engine->is_removed ? NULL : furthest_behind(engine, NULL);
	if (engine->running) {
		job = list_first_entry(&engine->running->jobs, struct rvx_job, link);
		engine->turn_start_ns = ktime_get_raw_ns();
		engine->weight = ready_clients_of(engine, engine->running->process);
		engine->must_yield = false;
	}
	spin_unlock(&engine->lock);
	return job;
}

static void end_turn(struct rvx_engine *engine, struct rvx_job *job, enum drm_rvx_status status)
{
	struct rvx_client *client = job->client;

	if (status != DRM_RVX_STATUS_PENDING) {
		spin_lock(&engine->lock);
		list_del(&job->link);
		if (list_empty(&client->jobs))
			list_del_init(&client->ready_link);
		spin_unlock(&engine->lock);
		/* The job may be freed at once. Its client's close waits for the turn to end. */
		rvx_job_finish(job, status);
	}

	spin_lock(&engine->lock);
	advance_clock(engine);
	client->virtual_ns = virtual_now(engine);
	engine->running = NULL;
	WRITE_ONCE(engine->turns, engine->turns + 1);
	spin_unlock(&engine->lock);
	wake_up_all(&engine->turn_ended);
}

static void rvx_engine_work(struct work_struct *work)
{
	struct rvx_device *rdev = container_of(work, struct rvx_device, engine.work);
	struct rvx_job *job;

	while ((job = begin_turn(&rdev->engine))) {
		end_turn(&rdev->engine, job, run_turn(rdev, job));
		cond_resched();
	}
}

void rvx_engine_init(struct rvx_engine *engine)
{
	INIT_WORK(&engine->work, rvx_engine_work);
	init_waitqueue_head(&engine->wake);
	init_waitqueue_head(&engine->turn_ended);
	spin_lock_init(&engine->lock);
	INIT_LIST_HEAD(&engine->ready);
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
	if (list_empty(&client->ready_link) && !client->is_closed) {
		/*
		 * An idle client saves up no more than a slice. A new one gets nothing, or opening
		 * files would be a way to jump the queue.
		 */
		advance_clock(engine);
		if (engine->running != client)
			client->virtual_ns =
				max(client->virtual_ns,
				    engine->clock - (client->has_run ? slice_ns() : 0));
		client->has_run = true;
		list_add_tail(&client->ready_link, &engine->ready);
		replan(engine);
		if (!engine->is_removed)
			queue_work(system_unbound_wq, &engine->work);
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
	is_running = engine->running == client;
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
	list_del_init(&client->ready_link);
	spin_unlock(&engine->lock);

	rvx_engine_evict(client);

	spin_lock(&engine->lock);
	client->is_drained = true;
	list_splice_init(&client->jobs, &jobs);
	spin_unlock(&engine->lock);
	cancel_jobs(&jobs, -ECANCELED);
}

/* As rvx_engine_close() for all clients. Afterwards the engine does not touch the card. */
void rvx_engine_remove(struct rvx_engine *engine)
{
	struct rvx_client *client, *next;
	LIST_HEAD(jobs);

	spin_lock(&engine->lock);
	engine->is_removed = true;
	engine->must_yield = true;
	replan(engine);
	spin_unlock(&engine->lock);

	flush_work(&engine->work);

	spin_lock(&engine->lock);
	engine->is_drained = true;
	list_for_each_entry_safe(client, next, &engine->ready, ready_link) {
		list_splice_tail_init(&client->jobs, &jobs);
		list_del_init(&client->ready_link);
	}
	spin_unlock(&engine->lock);
	cancel_jobs(&jobs, -ENODEV);
}
