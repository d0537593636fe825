// SPDX-License-Identifier: MIT
/*
 * Starting the firmware, and its command ring. The engine may want to switch clients at any
 * moment, so the ring never holds more than one command.
 */
#include <linux/firmware.h>
#include <linux/sizes.h>

#include <drm/drm_managed.h>
#include <drm/drm_print.h>

#include "rvx_drv.h"

#define BOOT_TIMEOUT_MS 30000

/* Where kernels see the driver's part of their address space. The gaps are not mapped. */
#define DISPATCHER_ADDRESS (DRM_RVX_DRIVER_ADDRESS + SZ_1M + 17 * RVX_PAGE_BYTES)
#define ARGUMENTS_ADDRESS (DISPATCHER_ADDRESS + SZ_128K)
#define DISPATCH_ADDRESS (ARGUMENTS_ADDRESS + SZ_128K)
#define DISPATCH_SIZE ALIGN(sizeof(struct rvx_dispatch_area), RVX_PAGE_BYTES)

static_assert(DRM_RVX_MAX_ARGUMENT_SIZE == RVX_MAX_ARGUMENT_BYTES);
static_assert(DRM_RVX_PAGE_SIZE == RVX_PAGE_BYTES);

static unsigned int slot(struct rvx_fw *fw)
{
	return fw->submitted % RVX_RING_SLOTS;
}

void rvx_fw_send(struct rvx_device *rdev, const struct rvx_command *command)
{
	struct rvx_fw *fw = &rdev->fw;

	fw->submitted++;
	memcpy_toio(&fw->rings->commands[slot(fw)], command, sizeof(*command));
	writeq(fw->submitted, &fw->control->interrupt_at);
	/* The firmware reads the command as soon as it sees the counter. */
	wmb();
	writeq(fw->submitted, &fw->control->submitted);
	/* It has the same barrier between setting 'asleep' and its last look at the counter. */
	mb();
	if (readq(&fw->control->asleep))
		rvx_card_ring(&rdev->card);
}

void rvx_fw_launch(struct rvx_device *rdev, struct rvx_job *job)
{
	struct rvx_fw *fw = &rdev->fw;

	if (atomic_xchg(&job->client->vm.changed, 0))
		writeq(++fw->mapping_epoch, &fw->control->mapping_epoch);
	memcpy_toio(fw->rings->arguments, job->arguments, job->command.launch.argument_bytes);
	if (job->command.flags & RVX_LAUNCH_TIME_HARTS)
		memset_io(fw->rings->hart_times[(fw->submitted + 1) % RVX_RING_SLOTS], 0,
			  rdev->harts * sizeof(struct rvx_time_span));
	rvx_fw_send(rdev, &job->command);
}

/* Asks the firmware to suspend the running launch. */
void rvx_fw_stop(struct rvx_device *rdev)
{
	writeq(rdev->fw.submitted, &rdev->fw.control->stop_through);
	/* The doorbell must not overtake the request. */
	wmb();
	rvx_card_ring(&rdev->card);
}

bool rvx_fw_has_answered(struct rvx_device *rdev)
{
	struct rvx_fw *fw = &rdev->fw;

	return readq(&fw->control->completed) == fw->submitted || readq(&fw->control->panic.pc);
}

/* Waits until the last command is complete. After an error the card needs a restart. */
int rvx_fw_wait(struct rvx_device *rdev, unsigned int timeout_ms)
{
	struct rvx_control __iomem *control = rdev->fw.control;

	if (!wait_event_timeout(rdev->engine.wake, rvx_fw_has_answered(rdev),
				msecs_to_jiffies(timeout_ms))) {
		drm_notice(&rdev->drm, "the card has not answered for %u ms\n", timeout_ms);
		return -ETIMEDOUT;
	}
	/* What the firmware wrote before it answered is read only now. */
	rmb();
	if (readq(&control->panic.pc)) {
		drm_err(&rdev->drm, "the firmware trapped with mcause %#llx at %#llx\n",
			(u64)readq(&control->panic.mcause), readq(&control->panic.pc) & ~1ULL);
		return -EIO;
	}
	return 0;
}

static u64 to_ns(struct rvx_fw *fw, u64 ticks)
{
	/* No turn is that long, and whatever the card wrote must not overflow. */
	return min_t(u64, ticks, U32_MAX) * NSEC_PER_SEC / fw->identity.timer_hz;
}

/* Widens @span to the end of @ticks. The harts' time @origin is taken to be the turn's start. */
static void add_span(struct rvx_fw *fw, struct drm_rvx_span *span, struct rvx_time_span ticks,
		     u64 origin, struct drm_rvx_span turn)
{
	u64 start = to_ns(fw, ticks.start - origin), end = to_ns(fw, ticks.end - origin);
	u64 length = turn.end_ns - turn.start_ns;

	if (!span->start_ns)
		span->start_ns = turn.start_ns + min(start, length);
	span->end_ns = turn.start_ns + min(end, length);
}

/* Adds the turn that has just ended to the job's result, and returns its enum rvx_outcome. */
u64 rvx_fw_read_result(struct rvx_device *rdev, struct rvx_job *job, u64 sent_ns, u64 seen_ns)
{
	struct drm_rvx_span turn = { sent_ns, seen_ns };
	struct drm_rvx_result *result = &job->result;
	struct rvx_completion completion;
	struct rvx_trap *trap = &completion.trap;
	struct rvx_fw *fw = &rdev->fw;

	memcpy_fromio(&completion, &fw->rings->completions[slot(fw)], sizeof(completion));
	add_span(fw, &result->time, completion.time, completion.time.start, turn);

	for (u32 hart = 0; job->command.flags & RVX_LAUNCH_TIME_HARTS && hart < rdev->harts;
	     hart++) {
		struct rvx_time_span ticks;

		memcpy_fromio(&ticks, &fw->rings->hart_times[slot(fw)][hart], sizeof(ticks));
		if (ticks.end)
			add_span(fw, &job->hart_times[hart], ticks, completion.time.start, turn);
	}

	/* The slot's trap record is otherwise that of an older launch, perhaps another client's. */
	if (completion.outcome != RVX_OUTCOME_TRAP && completion.outcome != RVX_OUTCOME_STOPPED)
		memset(trap, 0, sizeof(*trap));
	result->is_bound = trap->pte & RVX_PTE_VALID;
	result->hart = trap->hart;
	result->mcause = trap->mcause;
	result->mtval = trap->mtval;
	result->pc = trap->pc;
	result->ra = trap->ra;
	memcpy(result->group, trap->group, sizeof(result->group));
	memcpy(result->a, trap->a, sizeof(result->a));
	return completion.outcome;
}

static bool header_holds(const struct rvx_header *header, u64 offset, u64 size, u64 alignment)
{
	return IS_ALIGNED(offset, alignment) && offset <= header->reserved_bytes &&
	       size <= header->reserved_bytes - offset;
}

static int check_image(struct rvx_device *rdev)
{
	const struct firmware *image = rdev->fw.image;
	struct rvx_header *header = &rdev->fw.header;
	struct device *dev = rdev->drm.dev;
	const char *name = rdev->card.firmware;

	memcpy(header, image->data, min(sizeof(*header), image->size));
	if (header->magic != RVX_PROTOCOL_MAGIC)
		return dev_err_probe(dev, -EINVAL, "%s is not the firmware's flat image\n", name);
	if (header->version != RVX_PROTOCOL_VERSION)
		return dev_err_probe(dev, -EINVAL, "%s speaks protocol %llu, and the driver %d\n",
				     name, header->version, RVX_PROTOCOL_VERSION);
	if (!header_holds(header, 0, image->size, 1) ||
	    !header_holds(header, header->control_offset, sizeof(struct rvx_control), 64) ||
	    !header_holds(header, header->rings_offset, sizeof(struct rvx_rings), 64) ||
	    !header_holds(header, header->dispatcher_offset, RVX_PAGE_BYTES, RVX_PAGE_BYTES) ||
	    header->control_offset + sizeof(struct rvx_control) > image->size)
		return dev_err_probe(dev, -EINVAL, "%s is corrupt\n", name);
	if (header->reserved_bytes >= rdev->card.size - PAGE_SIZE)
		return dev_err_probe(dev, -ENOMEM, "%s does not fit the card's memory\n", name);
	return 0;
}

static int halt_card(struct rvx_device *rdev)
{
	int ret = rvx_card_halt(&rdev->card);

	rdev->fw.is_up = false;
	WRITE_ONCE(rdev->is_wedged, ret != 0);
	if (ret)
		drm_err(&rdev->drm, "the card cannot be halted (%pe)\n", ERR_PTR(ret));
	return ret;
}

/* Loads the firmware into a halted card, and waits for its harts. */
static int boot(struct rvx_device *rdev)
{
	struct rvx_fw *fw = &rdev->fw;
	struct rvx_identity identity;

	memcpy_toio(rdev->memory.base, fw->image->data, fw->image->size);
	fw->submitted = 0;
	fw->mapping_epoch = 0;
	/* All of the image must be there when the harts start. */
	wmb();
	rvx_card_start(&rdev->card);

	if (!wait_event_timeout(rdev->engine.wake, readq(&fw->control->harts_online) >= rdev->harts,
				msecs_to_jiffies(BOOT_TIMEOUT_MS))) {
		drm_err(&rdev->drm, "%llu of %u harts came online\n",
			(u64)readq(&fw->control->harts_online), rdev->harts);
		return -ETIMEDOUT;
	}
	/* The identity is valid once a hart is online. */
	rmb();
	memcpy_fromio(&identity, &fw->control->identity, sizeof(identity));
	if (!identity.timer_hz || !identity.has_sv48) {
		drm_err(&rdev->drm, "the harts need a timer and Sv48\n");
		return -ENODEV;
	}
	if (!fw->identity.timer_hz)
		fw->identity = identity;
	if (memcmp(&fw->identity, &identity, sizeof(identity))) {
		drm_err(&rdev->drm, "the harts are not the same after the reset\n");
		return -ENODEV;
	}
	return 0;
}

static int configure(struct rvx_device *rdev)
{
	static const struct rvx_command command = { .kind = RVX_COMMAND_CONFIGURE };
	struct rvx_configuration *configuration;
	struct rvx_fw *fw = &rdev->fw;
	int ret;

	/* A restart holds up fences, so it must not wait for memory to be reclaimed. */
	configuration = kzalloc(sizeof(*configuration), GFP_ATOMIC);
	if (!configuration)
		return -ENOMEM;
	configuration->harts = rdev->harts;
	configuration->cores_per_cluster = rdev->card.cores_per_cluster;
	configuration->paging = 1;
	if (rdev->card.tlb_tick_hz)
		configuration->tlb_tick = fw->identity.timer_hz / rdev->card.tlb_tick_hz;
	configuration->dispatcher = DISPATCHER_ADDRESS;
	configuration->arguments.address = ARGUMENTS_ADDRESS;
	configuration->arguments.physical = rvx_physical(rdev, fw->workspace.start);
	configuration->dispatch.address = DISPATCH_ADDRESS;
	configuration->dispatch.physical =
		configuration->arguments.physical + RVX_MAX_ARGUMENT_BYTES;
	for (u32 hart = 0; hart < rdev->harts; hart++) {
		configuration->hart[hart].stack_top = RVX_STACK_TOP + hart * RVX_HART_STRIDE;
		configuration->hart[hart].local_memory = RVX_LOCAL_MEMORY + hart * RVX_HART_STRIDE;
	}
	memcpy_toio(&fw->control->configuration, configuration, sizeof(*configuration));
	kfree(configuration);

	rvx_fw_send(rdev, &command);
	ret = rvx_fw_wait(rdev, BOOT_TIMEOUT_MS);
	fw->is_up = !ret;
	return ret;
}

/* Resets the card. Buffers, page tables and suspended launches stay as they are. */
int rvx_fw_restart(struct rvx_device *rdev)
{
	return halt_card(rdev) ?: boot(rdev) ?: configure(rdev);
}

static void free_workspace(struct drm_device *drm, void *unused)
{
	struct rvx_device *rdev = to_rvx_device(drm);

	rvx_vm_fini(&rdev->fw.vm);
	if (drm_mm_node_allocated(&rdev->fw.workspace))
		rvx_memory_free(rdev, &rdev->fw.workspace);
}

static int make_workspace(struct rvx_device *rdev)
{
	struct rvx_fw *fw = &rdev->fw;
	int ret;

	ret = rvx_vm_init(&fw->vm, rdev);
	if (ret)
		return ret;
	ret = drmm_add_action_or_reset(&rdev->drm, free_workspace, NULL);
	if (ret)
		return ret;
	ret = rvx_memory_alloc(rdev, &fw->workspace, RVX_MAX_ARGUMENT_BYTES + DISPATCH_SIZE);
	if (ret)
		return ret;
	ret = rvx_vm_map(&fw->vm, DISPATCHER_ADDRESS, fw->header.dispatcher_offset, RVX_PAGE_BYTES,
			 DRM_RVX_BIND_EXECUTE);
	if (ret)
		return ret;
	ret = rvx_vm_map(&fw->vm, ARGUMENTS_ADDRESS, fw->workspace.start, RVX_MAX_ARGUMENT_BYTES,
			 0);
	if (ret)
		return ret;
	return rvx_vm_map(&fw->vm, DISPATCH_ADDRESS, fw->workspace.start + RVX_MAX_ARGUMENT_BYTES,
			  DISPATCH_SIZE, DRM_RVX_BIND_WRITE);
}

static void release_image(void *image)
{
	release_firmware(image);
}

static void halt_for_good(void *rdev)
{
	halt_card(rdev);
}

int rvx_fw_init(struct rvx_device *rdev)
{
	struct device *dev = rdev->drm.dev;
	struct rvx_fw *fw = &rdev->fw;
	int ret;

	ret = request_firmware(&fw->image, rdev->card.firmware, dev);
	if (ret)
		return dev_err_probe(dev, ret, "cannot load %s\n", rdev->card.firmware);
	ret = devm_add_action_or_reset(dev, release_image, (void *)fw->image);
	if (ret)
		return ret;
	ret = check_image(rdev);
	if (ret)
		return ret;
	fw->control = rdev->memory.base + fw->header.control_offset;
	fw->rings = rdev->memory.base + fw->header.rings_offset;

	ret = rvx_memory_init(rdev, PAGE_ALIGN(fw->header.reserved_bytes));
	if (ret)
		return ret;
	ret = halt_card(rdev);
	if (ret)
		return ret;
	ret = devm_add_action_or_reset(dev, halt_for_good, rdev);
	if (ret)
		return ret;
	return boot(rdev) ?: make_workspace(rdev) ?: configure(rdev);
}
