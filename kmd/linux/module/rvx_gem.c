// SPDX-License-Identifier: MIT
/* The card's memory, and the GEM objects in it. Memory is cleared whenever it is handed out. */
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include <drm/drm_drv.h>
#include <drm/drm_managed.h>

#include "rvx_drv.h"

/* How much one page fault maps. */
#define FAULT_AROUND SZ_256K

/* A buffer is a list of these, so that it can have free memory that is not in one piece. */
struct rvx_extent {
	struct list_head link;
	struct drm_mm_node node;
};

static struct rvx_bo *to_rvx_bo(struct drm_gem_object *obj)
{
	return container_of(obj, struct rvx_bo, base);
}

static void rvx_memory_fini(struct drm_device *drm, void *mm)
{
	drm_mm_takedown(mm);
}

/* Manages the memory from the offset @start on. */
int rvx_memory_init(struct rvx_device *rdev, u64 start)
{
	struct rvx_memory *memory = &rdev->memory;
	int ret;

	ret = drmm_mutex_init(&rdev->drm, &memory->lock);
	if (ret)
		return ret;
	memory->size = rdev->card.size - start;
	memory->free = memory->size;
	drm_mm_init(&memory->mm, start, memory->size);
	return drmm_add_action_or_reset(&rdev->drm, rvx_memory_fini, &memory->mm);
}

void rvx_memory_free(struct rvx_device *rdev, struct drm_mm_node *node)
{
	struct rvx_memory *memory = &rdev->memory;

	mutex_lock(&memory->lock);
	WRITE_ONCE(memory->free, memory->free + node->size);
	drm_mm_remove_node(node);
	mutex_unlock(&memory->lock);
}

static int clear_node(struct rvx_device *rdev, struct drm_mm_node *node)
{
	for (u64 done = 0; done < node->size; done += SZ_1M) {
		if (fatal_signal_pending(current))
			return -EINTR;
		memset_io(rdev->memory.base + node->start + done, 0,
			  min_t(u64, SZ_1M, node->size - done));
		cond_resched();
	}
	/* The zeroes must have left the write-combining buffers before anyone can read them. */
	wmb();
	return 0;
}

/* Takes @size zeroed bytes in one piece, rounded up to the host's pages. */
int rvx_memory_alloc(struct rvx_device *rdev, struct drm_mm_node *node, u64 size)
{
	struct rvx_memory *memory = &rdev->memory;
	int ret;

	if (READ_ONCE(rdev->is_wedged))
		return -EIO;

	mutex_lock(&memory->lock);
	ret = drm_mm_insert_node(&memory->mm, node, PAGE_ALIGN(size));
	if (!ret)
		WRITE_ONCE(memory->free, memory->free - node->size);
	mutex_unlock(&memory->lock);
	if (ret)
		return -ENOMEM;

	ret = clear_node(rdev, node);
	if (ret)
		rvx_memory_free(rdev, node);
	return ret;
}

/* Whenever there is no hole for a piece, it asks for pieces of half that size. */
static int alloc_extents(struct rvx_device *rdev, struct rvx_bo *bo)
{
	u64 left = bo->base.size, piece = left;

	while (left) {
		struct rvx_extent *extent = kzalloc(sizeof(*extent), GFP_KERNEL_ACCOUNT);
		int ret;

		if (!extent)
			return -ENOMEM;
		ret = rvx_memory_alloc(rdev, &extent->node, min(piece, left));
		if (ret) {
			kfree(extent);
			piece = ALIGN_DOWN(piece / 2, PAGE_SIZE);
			if (ret != -ENOMEM || !piece)
				return ret;
			continue;
		}
		list_add_tail(&extent->link, &bo->extents);
		left -= extent->node.size;
	}
	return 0;
}

/**
 * rvx_bo_locate() - find a part of a buffer in the card's memory
 * @bo: the buffer
 * @offset: less than its size
 * @size: how much is wanted; lowered to what lies there in one piece
 *
 * Return: the offset in the card's memory
 */
u64 rvx_bo_locate(struct rvx_bo *bo, u64 offset, u64 *size)
{
	struct rvx_extent *extent;

	list_for_each_entry(extent, &bo->extents, link) {
		if (offset < extent->node.size)
			break;
		offset -= extent->node.size;
	}
	*size = min(*size, extent->node.size - offset);
	return extent->node.start + offset;
}

void rvx_bo_write(struct rvx_bo *bo, u64 offset, const void *data, size_t size)
{
	struct rvx_device *rdev = to_rvx_device(bo->base.dev);

	for (u64 done = 0, piece; done < size; done += piece) {
		u64 start;

		piece = size - done;
		start = rvx_bo_locate(bo, offset + done, &piece);
		memcpy_toio(rdev->memory.base + start, data + done, piece);
	}
	/* Keeps the writes of one call ahead of whatever tells of them. */
	wmb();
}

/* Returns a new reference, or NULL. The driver imports no foreign object, so all are its own. */
struct rvx_bo *rvx_bo_lookup(struct drm_file *file, u32 handle)
{
	struct drm_gem_object *obj = drm_gem_object_lookup(file, handle);

	return obj ? to_rvx_bo(obj) : NULL;
}

/* A process that has the buffer mapped when the card goes away gets no signal, only wrong data. */
static vm_fault_t map_dummy_page(struct vm_fault *vmf, struct rvx_bo *bo)
{
	if (!READ_ONCE(bo->dummy_page)) {
		struct page *page = alloc_page(GFP_KERNEL_ACCOUNT | __GFP_ZERO);

		if (!page)
			return VM_FAULT_OOM;
		if (cmpxchg(&bo->dummy_page, NULL, page))
			__free_page(page);
	}
	return vmf_insert_pfn_prot(vmf->vma, vmf->address, page_to_pfn(bo->dummy_page),
				   vm_get_page_prot(vmf->vma->vm_flags));
}

static vm_fault_t rvx_bo_fault(struct vm_fault *vmf)
{
	struct vm_area_struct *vma = vmf->vma;
	struct rvx_bo *bo = to_rvx_bo(vma->vm_private_data);
	struct rvx_device *rdev = to_rvx_device(bo->base.dev);
	u64 offset = (u64)(vmf->pgoff - drm_vma_node_start(&bo->base.vma_node)) << PAGE_SHIFT;
	u64 size = min_t(u64, FAULT_AROUND, vma->vm_end - vmf->address);
	unsigned long pfn;
	vm_fault_t ret;
	int idx;

	if (offset >= bo->base.size)
		return VM_FAULT_SIGBUS;
	if (!drm_dev_enter(&rdev->drm, &idx))
		return map_dummy_page(vmf, bo);

	pfn = PHYS_PFN(rdev->card.aperture + rvx_bo_locate(bo, offset, &size));
	ret = vmf_insert_pfn(vma, vmf->address, pfn);
	for (u64 done = PAGE_SIZE; ret == VM_FAULT_NOPAGE && done < size; done += PAGE_SIZE)
		if (vmf_insert_pfn(vma, vmf->address + done, ++pfn) != VM_FAULT_NOPAGE)
			break;
	drm_dev_exit(idx);
	return ret;
}

static const struct vm_operations_struct rvx_bo_vm_ops = {
	.fault = rvx_bo_fault,
	.open = drm_gem_vm_open,
	.close = drm_gem_vm_close,
};

static int rvx_bo_mmap(struct drm_gem_object *obj, struct vm_area_struct *vma)
{
	/* There is no struct page that could be copied on a write. */
	if (!(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;
	vm_flags_set(vma, VM_IO | VM_PFNMAP | VM_DONTEXPAND | VM_DONTDUMP);
	vma->vm_page_prot = pgprot_decrypted(pgprot_writecombine(vm_get_page_prot(vma->vm_flags)));
	return 0;
}

static void rvx_bo_free(struct drm_gem_object *obj)
{
	struct rvx_bo *bo = to_rvx_bo(obj);
	struct rvx_extent *extent, *next;

	list_for_each_entry_safe(extent, next, &bo->extents, link) {
		rvx_memory_free(to_rvx_device(obj->dev), &extent->node);
		kfree(extent);
	}
	if (bo->dummy_page)
		__free_page(bo->dummy_page);
	drm_gem_object_release(obj);
	kfree(bo);
}

static const struct drm_gem_object_funcs rvx_bo_funcs = {
	.free = rvx_bo_free,
	.mmap = rvx_bo_mmap,
	.vm_ops = &rvx_bo_vm_ops,
};

int rvx_create_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct rvx_device *rdev = to_rvx_device(drm);
	struct drm_rvx_create *args = data;
	struct rvx_bo *bo;
	int idx, ret;

	if (args->flags || !args->size)
		return -EINVAL;
	if (args->size > READ_ONCE(rdev->memory.free))
		return -ENOMEM;

	bo = kzalloc(sizeof(*bo), GFP_KERNEL_ACCOUNT);
	if (!bo)
		return -ENOMEM;
	INIT_LIST_HEAD(&bo->extents);
	bo->base.funcs = &rvx_bo_funcs;
	drm_gem_private_object_init(drm, &bo->base, PAGE_ALIGN(args->size));

	ret = -ENODEV;
	if (drm_dev_enter(drm, &idx)) {
		ret = alloc_extents(rdev, bo);
		drm_dev_exit(idx);
	}
	if (!ret)
		ret = drm_gem_create_mmap_offset(&bo->base);
	if (!ret)
		ret = drm_gem_handle_create(file, &bo->base, &args->handle);
	if (!ret)
		args->mmap_offset = drm_vma_node_offset_addr(&bo->base.vma_node);
	drm_gem_object_put(&bo->base);
	return ret;
}
