// The CSRs that each hart sets once, and what hart 0 finds out about them all.
#ifndef RVX_FIRMWARE_HART_SETUP_H
#define RVX_FIRMWARE_HART_SETUP_H

/// Hart 0 also fills in what CSRs tell of `control.identity`.
void set_up_hart(unsigned index);

#endif
