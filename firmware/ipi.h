// Interrupts from one hart to another.
#ifndef RVX_FIRMWARE_IPI_H
#define RVX_FIRMWARE_IPI_H

/// Interrupts the hart if it sleeps.
void wake(unsigned index);

/// Interrupts each other hart that runs a kernel.
void interrupt_busy_harts(void);

#endif
