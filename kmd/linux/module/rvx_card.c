// SPDX-License-Identifier: MIT
/*
 * The reference card: QEMU's ivshmem-doorbell, whose shared memory is the RAM of a second QEMU
 * with RISC-V harts. The peer that stands for the board has one doorbell each for ringing, halting
 * and starting the harts. It interrupts us for the firmware, and when the harts have halted.
 *
 * Any other ivshmem device has the same PCI id. It does not confirm a halt, and the driver writes
 * to no card's memory before that.
 */
#include <linux/completion.h>
#include <linux/interrupt.h>
#include <linux/module.h>
#include <linux/sizes.h>

#include "rvx_card.h"

#define REGISTER_BAR 0
#define MEMORY_BAR 2
#define DOORBELL 12
#define DOORBELL_PEER_SHIFT 16
#define BOARD_PEER 0x5256

/* The RISC-V QEMU writes a device tree to the end of its RAM, or of the first GiB. */
#define LARGEST_MEMORY SZ_1G
#define DEVICE_TREE_SIZE SZ_4M

#define HALT_TIMEOUT (30 * HZ)

#define FIRMWARE "rvx/rvx-firmware.bin"
MODULE_FIRMWARE(FIRMWARE);

enum {
	BOARD_RING,
	BOARD_HALT,
	BOARD_START
};

enum {
	VECTOR_FIRMWARE,
	VECTOR_HALTED,
	VECTORS
};

/* ivshmem has no register that could tell these. */
static uint clusters = 1;
module_param(clusters, uint, 0444);
MODULE_PARM_DESC(clusters, "The emulated card's clusters (default: 1)");

static uint cores;
module_param(cores, uint, 0444);
MODULE_PARM_DESC(cores, "The cores in each (default: 0, which leaves ivshmem devices alone)");

const struct pci_device_id rvx_card_ids[] = {
	{ PCI_DEVICE(PCI_VENDOR_ID_REDHAT_QUMRANET, 0x1110) },
	{},
};
MODULE_DEVICE_TABLE(pci, rvx_card_ids);

struct ivshmem {
	void __iomem *registers;
	struct completion halted;
};

static void tell_board(struct rvx_card *card, u32 vector)
{
	struct ivshmem *ivshmem = card->priv;

	writel(BOARD_PEER << DOORBELL_PEER_SHIFT | vector, ivshmem->registers + DOORBELL);
}

static irqreturn_t firmware_interrupt(int irq, void *interrupt)
{
	wake_up(interrupt);
	return IRQ_HANDLED;
}

static irqreturn_t halted_interrupt(int irq, void *halted)
{
	complete(halted);
	return IRQ_HANDLED;
}

int rvx_card_init(struct rvx_card *card)
{
	struct pci_dev *pdev = card->pdev;
	struct device *dev = &pdev->dev;
	struct ivshmem *ivshmem;
	int ret;

	if (!cores) {
		dev_info(dev, "not taken for a card, because the parameter 'cores' is not set\n");
		return -ENODEV;
	}
	if (pci_resource_len(pdev, MEMORY_BAR) <= DEVICE_TREE_SIZE)
		return dev_err_probe(dev, -EINVAL, "the shared memory is too small\n");

	ivshmem = devm_kzalloc(dev, sizeof(*ivshmem), GFP_KERNEL);
	if (!ivshmem)
		return -ENOMEM;
	init_completion(&ivshmem->halted);

	ivshmem->registers = pcim_iomap_region(pdev, REGISTER_BAR, KBUILD_MODNAME);
	if (IS_ERR(ivshmem->registers))
		return PTR_ERR(ivshmem->registers);
	ret = pcim_request_region(pdev, MEMORY_BAR, KBUILD_MODNAME);
	if (ret)
		return ret;

	card->priv = ivshmem;
	card->aperture = pci_resource_start(pdev, MEMORY_BAR);
	card->size = min_t(u64, pci_resource_len(pdev, MEMORY_BAR), LARGEST_MEMORY);
	card->size -= DEVICE_TREE_SIZE;
	card->clusters = clusters;
	card->cores_per_cluster = cores;
	card->tlb_tick_hz = 4000;
	card->firmware = FIRMWARE;

	pci_set_master(pdev);
	ret = pci_alloc_irq_vectors(pdev, VECTORS, VECTORS, PCI_IRQ_MSIX);
	if (ret < 0)
		return dev_err_probe(dev, ret, "cannot get %d MSI-X vectors\n", VECTORS);
	ret = devm_request_irq(dev, pci_irq_vector(pdev, VECTOR_FIRMWARE), firmware_interrupt, 0,
			       KBUILD_MODNAME, card->interrupt);
	if (ret)
		return ret;
	return devm_request_irq(dev, pci_irq_vector(pdev, VECTOR_HALTED), halted_interrupt, 0,
				KBUILD_MODNAME "-halted", &ivshmem->halted);
}

int rvx_card_halt(struct rvx_card *card)
{
	struct ivshmem *ivshmem = card->priv;

	reinit_completion(&ivshmem->halted);
	tell_board(card, BOARD_HALT);
	return wait_for_completion_timeout(&ivshmem->halted, HALT_TIMEOUT) ? 0 : -ETIMEDOUT;
}

void rvx_card_start(struct rvx_card *card)
{
	tell_board(card, BOARD_START);
}

void rvx_card_ring(struct rvx_card *card)
{
	tell_board(card, BOARD_RING);
}
