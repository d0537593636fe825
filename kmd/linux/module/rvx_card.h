/* SPDX-License-Identifier: MIT */
/*
 * All that the driver needs to know of a particular card. A port rewrites rvx_card.c, and no
 * other file.
 */
#ifndef RVX_CARD_H
#define RVX_CARD_H

#include <linux/pci.h>
#include <linux/wait.h>

/**
 * struct rvx_card - a card
 * @pdev: set by the caller of rvx_card_init(), and enabled
 * @interrupt: likewise; to be woken whenever the firmware interrupts the host
 * @aperture: the host's physical address of the card's memory, where the firmware goes
 * @size: how much of that memory the driver may use; a multiple of PAGE_SIZE
 * @clusters: how many there are
 * @cores_per_cluster: all harts are equal, and all must come online
 * @tlb_tick_hz: for an emulator that sizes its TLBs when they are flushed; otherwise 0
 * @firmware: the name of the flat image, for request_firmware()
 * @priv: the port's own
 */
struct rvx_card {
	struct pci_dev *pdev;
	wait_queue_head_t *interrupt;
	phys_addr_t aperture;
	u64 size;
	u32 clusters;
	u32 cores_per_cluster;
	u32 tlb_tick_hz;
	const char *firmware;
	void *priv;
};

extern const struct pci_device_id rvx_card_ids[];

/* Fills in @card and sets up its interrupt. What it takes must be managed by devres. */
int rvx_card_init(struct rvx_card *card);

/* Holds all harts in reset, whatever they are doing. Memory keeps its contents. May sleep. */
int rvx_card_halt(struct rvx_card *card);

/* Lets all harts start at the first byte of memory. */
void rvx_card_start(struct rvx_card *card);

/* Raises hart 0's machine external interrupt. */
void rvx_card_ring(struct rvx_card *card);

#endif
