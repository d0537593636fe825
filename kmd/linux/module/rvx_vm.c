// SPDX-License-Identifier: MIT
/*
 * Address spaces, with their Sv48 page tables in the card's memory. The driver finds a table
 * through its own index, so it trusts nothing that it reads from the card. Tables stay until the
 * address space ends.
 */
#include <linux/sizes.h>

#include <drm/drm_drv.h>
#include <drm/drm_file.h>

#include "rvx_drv.h"

#define LEVELS 4
#define TOP_LEVEL (LEVELS - 1)
#define LEAF_TABLE_SPAN SZ_2M

/* A code sync cannot be suspended, so each is kept short. */
#define LARGEST_CODE_SYNC SZ_256K

struct rvx_binding {
	struct drm_mm_node node;
	struct rvx_bo *bo;
	u64 offset;
	struct list_head link; /* in new_code, and on the way out in a list of the caller's */
	u64 synced;
};

static struct rvx_binding *to_rvx_binding(struct drm_mm_node *node)
{
	return container_of(node, struct rvx_binding, node);
}

static unsigned long table_key(u64 address, int level)
{
	int shift = RVX_PAGE_SHIFT + RVX_PTE_INDEX_BITS * (level + 1);

	return (address >> shift) * LEVELS + level;
}

/* The table of this level must be there. */
static u64 __iomem *find_entry(struct rvx_vm *vm, u64 address, int level)
{
	struct drm_mm_node *table = xa_load(&vm->tables, table_key(address, level));
	u64 __iomem *entries = vm->rdev->memory.base + table->start;

	return entries + rvx_pte_index(address, level);
}

static u64 make_entry(struct rvx_vm *vm, u64 offset, u64 bits)
{
	return rvx_physical(vm->rdev, offset) >> RVX_PAGE_SHIFT << RVX_PTE_PAGE_NUMBER_SHIFT | bits;
}

static int add_table(struct rvx_vm *vm, u64 address, int level)
{
	unsigned long key = table_key(address, level);
	struct drm_mm_node *table;
	int ret;

	if (xa_load(&vm->tables, key))
		return 0;
	table = kzalloc(sizeof(*table), GFP_KERNEL_ACCOUNT);
	if (!table)
		return -ENOMEM;
	ret = rvx_memory_alloc(vm->rdev, table, RVX_PAGE_BYTES);
	if (ret)
		goto free_node;
	ret = xa_insert(&vm->tables, key, table, GFP_KERNEL_ACCOUNT);
	if (ret)
		goto free_memory;

	if (level == TOP_LEVEL)
		vm->root = table->start;
	else
		writeq(make_entry(vm, table->start, RVX_PTE_VALID),
		       find_entry(vm, address, level + 1));
	return 0;

free_memory:
	rvx_memory_free(vm->rdev, table);
free_node:
	kfree(table);
	return ret;
}

static int add_tables(struct rvx_vm *vm, u64 address, u64 size)
{
	for (u64 at = ALIGN_DOWN(address, LEAF_TABLE_SPAN); at < address + size;
	     at += LEAF_TABLE_SPAN) {
		for (int level = TOP_LEVEL - 1; level >= 0; level--) {
			int ret = add_table(vm, at, level);

			if (ret)
				return ret;
		}
	}
	return 0;
}

/* Writes @entry and its successors for a range that has its tables. An entry of 0 clears it. */
static void set_entries(struct rvx_vm *vm, u64 address, u64 size, u64 entry)
{
	u64 step = entry ? BIT_ULL(RVX_PTE_PAGE_NUMBER_SHIFT) : 0;
	u64 __iomem *place = NULL;

	for (u64 at = address; at < address + size; at += RVX_PAGE_BYTES, entry += step) {
		if (!place || IS_ALIGNED(at, LEAF_TABLE_SPAN)) {
			place = find_entry(vm, at, 0);
			cond_resched();
		}
		writeq(entry, place++);
	}
	/* The entries must be on their way before the engine, on another CPU, tells the harts. */
	wmb();
	atomic_set(&vm->changed, 1);
}

static u64 leaf_bits(u32 flags)
{
	u64 bits = RVX_PTE_VALID | RVX_PTE_READ | RVX_PTE_USER | RVX_PTE_ACCESSED;

	if (flags & DRM_RVX_BIND_WRITE)
		bits |= RVX_PTE_WRITE | RVX_PTE_DIRTY;
	if (flags & DRM_RVX_BIND_EXECUTE)
		bits |= RVX_PTE_EXECUTE;
	return bits;
}

/* Maps memory of the driver's own for good, before any client exists. */
int rvx_vm_map(struct rvx_vm *vm, u64 address, u64 offset, u64 size, u32 flags)
{
	int ret = add_tables(vm, address, size);

	if (!ret)
		set_entries(vm, address, size, make_entry(vm, offset, leaf_bits(flags)));
	return ret;
}

int rvx_vm_init(struct rvx_vm *vm, struct rvx_device *rdev)
{
	struct rvx_vm *shared = &rdev->fw.vm;
	struct drm_mm_node *table;
	int ret;

	vm->rdev = rdev;
	mutex_init(&vm->lock);
	spin_lock_init(&vm->code_lock);
	INIT_LIST_HEAD(&vm->new_code);
	xa_init_flags(&vm->tables, XA_FLAGS_ACCOUNT);
	drm_mm_init(&vm->bindings, 0, DRM_RVX_ADDRESS_END);

	ret = add_table(vm, 0, TOP_LEVEL);
	if (ret || vm == shared)
		return ret;

	table = xa_load(&shared->tables, table_key(DRM_RVX_DRIVER_ADDRESS, TOP_LEVEL - 1));
	writeq(make_entry(vm, table->start, RVX_PTE_VALID),
	       find_entry(vm, DRM_RVX_DRIVER_ADDRESS, TOP_LEVEL));
	/* As in set_entries(). */
	wmb();
	return 0;
}

static void free_binding(struct rvx_binding *binding)
{
	drm_gem_object_put(&binding->bo->base);
	kfree(binding);
}

/* No launch may run in it any more. This does not touch the card, which may be gone. */
void rvx_vm_fini(struct rvx_vm *vm)
{
	struct drm_mm_node *node, *next;
	unsigned long key;

	drm_mm_for_each_node_safe(node, next, &vm->bindings) {
		drm_mm_remove_node(node);
		free_binding(to_rvx_binding(node));
		cond_resched();
	}
	drm_mm_takedown(&vm->bindings);

	xa_for_each(&vm->tables, key, node) {
		rvx_memory_free(vm->rdev, node);
		kfree(node);
	}
	xa_destroy(&vm->tables);
	mutex_destroy(&vm->lock);
}

/* Gives the next piece of the card's memory that holds new code, if there is any. */
bool rvx_vm_take_new_code(struct rvx_vm *vm, u64 *offset, u64 *size)
{
	struct rvx_binding *binding;

	spin_lock(&vm->code_lock);
	binding = list_first_entry_or_null(&vm->new_code, struct rvx_binding, link);
	if (binding) {
		*size = min_t(u64, LARGEST_CODE_SYNC, binding->node.size - binding->synced);
		*offset = rvx_bo_locate(binding->bo, binding->offset + binding->synced, size);
		binding->synced += *size;
		if (binding->synced == binding->node.size)
			list_del_init(&binding->link);
	}
	spin_unlock(&vm->code_lock);
	return binding;
}

static bool is_valid_range(u64 address, u64 size)
{
	bool is_above_driver = address >= DRM_RVX_DRIVER_ADDRESS + DRM_RVX_DRIVER_SIZE;
	u64 end = is_above_driver ? DRM_RVX_ADDRESS_END : DRM_RVX_DRIVER_ADDRESS;

	return address && size && IS_ALIGNED(address | size, RVX_PAGE_BYTES) && address < end &&
	       size <= end - address;
}

static int add_binding(struct rvx_vm *vm, struct rvx_binding *binding, u32 flags)
{
	struct drm_mm_node *node = &binding->node;
	int ret;

	if (drm_mm_reserve_node(&vm->bindings, node))
		return -EEXIST;
	/* Once the tables are there nothing can fail, so no launch sees half of a binding go. */
	ret = add_tables(vm, node->start, node->size);
	if (ret) {
		drm_mm_remove_node(node);
		return ret;
	}
	for (u64 done = 0, piece; done < node->size; done += piece) {
		u64 start;

		piece = node->size - done;
		start = rvx_bo_locate(binding->bo, binding->offset + done, &piece);
		set_entries(vm, node->start + done, piece, make_entry(vm, start, leaf_bits(flags)));
	}
	if (flags & DRM_RVX_BIND_EXECUTE) {
		spin_lock(&vm->code_lock);
		list_add_tail(&binding->link, &vm->new_code);
		spin_unlock(&vm->code_lock);
	}
	return 0;
}

int rvx_bind_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct rvx_client *client = file->driver_priv;
	struct drm_rvx_bind *args = data;
	struct rvx_binding *binding;
	struct rvx_bo *bo;
	int idx, ret;

	if (args->flags & ~(DRM_RVX_BIND_WRITE | DRM_RVX_BIND_EXECUTE) ||
	    !IS_ALIGNED(args->offset, RVX_PAGE_BYTES) || !is_valid_range(args->address, args->size))
		return -EINVAL;
	bo = rvx_bo_lookup(file, args->handle);
	if (!bo)
		return -ENOENT;
	binding = kzalloc(sizeof(*binding), GFP_KERNEL_ACCOUNT);
	if (!binding) {
		drm_gem_object_put(&bo->base);
		return -ENOMEM;
	}
	binding->bo = bo;
	binding->offset = args->offset;
	binding->node.start = args->address;
	binding->node.size = args->size;
	INIT_LIST_HEAD(&binding->link);

	if (args->offset > bo->base.size || args->size > bo->base.size - args->offset) {
		ret = -EINVAL;
	} else if (!drm_dev_enter(drm, &idx)) {
		ret = -ENODEV;
	} else {
		mutex_lock(&client->vm.lock);
		ret = add_binding(&client->vm, binding, args->flags);
		mutex_unlock(&client->vm.lock);
		drm_dev_exit(idx);
	}
	if (ret)
		free_binding(binding);
	return ret;
}

/* Moves the bindings within a range to @removed. */
static int remove_bindings(struct rvx_vm *vm, u64 start, u64 end, struct list_head *removed)
{
	struct rvx_binding *binding;
	struct drm_mm_node *node;

	drm_mm_for_each_node_in_range(node, &vm->bindings, start, end)
		if (node->start < start || node->start + node->size > end)
			return -EINVAL;

	drm_mm_for_each_node_in_range(node, &vm->bindings, start, end) {
		spin_lock(&vm->code_lock);
		list_move(&to_rvx_binding(node)->link, removed);
		spin_unlock(&vm->code_lock);
	}
	list_for_each_entry(binding, removed, link) {
		set_entries(vm, binding->node.start, binding->node.size, 0);
		drm_mm_remove_node(&binding->node);
	}
	return list_empty(removed) ? -ENOENT : 0;
}

int rvx_unbind_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct rvx_client *client = file->driver_priv;
	struct drm_rvx_unbind *args = data;
	struct rvx_binding *binding, *next;
	LIST_HEAD(removed);
	int idx, ret;

	if (!is_valid_range(args->address, args->size))
		return -EINVAL;
	if (!drm_dev_enter(drm, &idx))
		return -ENODEV;
	mutex_lock(&client->vm.lock);
	ret = remove_bindings(&client->vm, args->address, args->address + args->size, &removed);
	mutex_unlock(&client->vm.lock);
	drm_dev_exit(idx);
	if (ret)
		return ret;

	/* A running launch has the old entries in its TLBs. They are flushed when it is resumed. */
	rvx_engine_evict(client);
	list_for_each_entry_safe(binding, next, &removed, link)
		free_binding(binding);
	return 0;
}
