// SPDX-License-Identifier: MIT
/* The module, the PCI driver and the DRM device. rvx_drv.h has an overview. */
#include <linux/module.h>

#include <drm/drm_accel.h>
#include <drm/drm_drv.h>
#include <drm/drm_file.h>
#include <drm/drm_ioctl.h>

#include "rvx_drv.h"

static int rvx_info_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct rvx_device *rdev = to_rvx_device(drm);
	struct drm_rvx_info *info = data;

	*info = (struct drm_rvx_info){
		.misa = rdev->fw.identity.misa,
		.timer_hz = rdev->fw.identity.timer_hz,
		.memory_size = rdev->memory.size,
		.memory_free = READ_ONCE(rdev->memory.free),
		.stack_top = RVX_STACK_TOP,
		.local_memory = RVX_LOCAL_MEMORY,
		.hart_stride = RVX_HART_STRIDE,
		.vlen = rdev->fw.identity.vlen,
		.clusters = rdev->card.clusters,
		.cores_per_cluster = rdev->card.cores_per_cluster,
		.resets = atomic_read(&rdev->resets),
	};
	return 0;
}

static const struct drm_ioctl_desc rvx_ioctls[] = {
	DRM_IOCTL_DEF_DRV(RVX_INFO, rvx_info_ioctl, 0),
	DRM_IOCTL_DEF_DRV(RVX_CREATE, rvx_create_ioctl, 0),
	DRM_IOCTL_DEF_DRV(RVX_BIND, rvx_bind_ioctl, 0),
	DRM_IOCTL_DEF_DRV(RVX_UNBIND, rvx_unbind_ioctl, 0),
	DRM_IOCTL_DEF_DRV(RVX_SUBMIT, rvx_submit_ioctl, 0),
};

DEFINE_DRM_ACCEL_FOPS(rvx_fops);

static const struct drm_driver rvx_drm_driver = {
	.driver_features = DRIVER_COMPUTE_ACCEL | DRIVER_GEM | DRIVER_SYNCOBJ,
	.open = rvx_client_open,
	.postclose = rvx_client_close,
	.ioctls = rvx_ioctls,
	.num_ioctls = ARRAY_SIZE(rvx_ioctls),
	.fops = &rvx_fops,
	.name = DRM_RVX_DRIVER_NAME,
	.desc = "RISC-V accelerator cards",
	.major = DRM_RVX_VERSION_MAJOR,
	.minor = DRM_RVX_VERSION_MINOR,
};

static int rvx_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct device *dev = &pdev->dev;
	struct rvx_device *rdev;
	struct rvx_card *card;
	u64 harts;
	int ret;

	rdev = devm_drm_dev_alloc(dev, &rvx_drm_driver, struct rvx_device, drm);
	if (IS_ERR(rdev))
		return PTR_ERR(rdev);
	pci_set_drvdata(pdev, rdev);
	ret = rvx_engine_init(rdev);
	if (ret)
		return ret;

	ret = pcim_enable_device(pdev);
	if (ret)
		return ret;
	card = &rdev->card;
	card->pdev = pdev;
	card->interrupt = &rdev->engine.wake;
	ret = rvx_card_init(card);
	if (ret)
		return ret;

	harts = mul_u32_u32(card->clusters, card->cores_per_cluster);
	if (!harts || harts > RVX_MAX_HARTS)
		return dev_err_probe(dev, -EINVAL, "a card has 1 to %d harts, not %llu\n",
				     RVX_MAX_HARTS, harts);
	rdev->harts = harts;

	rdev->memory.base = devm_ioremap_wc(dev, card->aperture, card->size);
	if (!rdev->memory.base)
		return -ENOMEM;

	ret = rvx_fw_init(rdev);
	if (ret)
		return ret;
	return drm_dev_register(&rdev->drm, 0);
}

/* Open files keep the device's structures, but from here on nothing touches the card for them. */
static void rvx_remove(struct pci_dev *pdev)
{
	struct rvx_device *rdev = pci_get_drvdata(pdev);

	drm_dev_unplug(&rdev->drm);
	rvx_engine_remove(&rdev->engine);
}

static struct pci_driver rvx_pci_driver = {
	.name = KBUILD_MODNAME,
	.id_table = rvx_card_ids,
	.probe = rvx_probe,
	.remove = rvx_remove,
};

static int __init rvx_init(void)
{
	int ret;

	/* The protocol's structures are copied as they are. */
	BUILD_BUG_ON(IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) || !IS_ENABLED(CONFIG_64BIT));

	ret = rvx_jobs_init();
	if (ret)
		return ret;
	ret = pci_register_driver(&rvx_pci_driver);
	if (ret)
		rvx_jobs_exit();
	return ret;
}
module_init(rvx_init);

static void __exit rvx_exit(void)
{
	pci_unregister_driver(&rvx_pci_driver);
	rvx_jobs_exit();
}
module_exit(rvx_exit);

MODULE_AUTHOR("The pocl-rvx authors");
MODULE_DESCRIPTION("RISC-V accelerator cards that run the pocl-rvx firmware");
MODULE_LICENSE("Dual MIT/GPL");
