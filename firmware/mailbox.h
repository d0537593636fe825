// Serves a host that is not coherent with the harts. Such a host sees only what has been flushed from their caches, and
// they see its writes only in lines that they have flushed since. So it asks hart 0 to read and write for it.
#ifndef RVX_FIRMWARE_MAILBOX_H
#define RVX_FIRMWARE_MAILBOX_H

#include "state.h"

/// Hart 0 calls this at boot. A request from before then is dropped.
void open_mailbox(const struct rvx_header *header);

/// Whether a request has come since boot. Such a host cannot change a word that hart 0 polls, nor ask for an interrupt.
bool host_uses_mailbox(void);

/// Carries out the host's request, if there is a new one.
void serve_mailbox(void);

/// Lets the host see the words of the control block that the firmware writes, but for `tlb`.
void publish_status(void);
/// The same for a command's completion. It must come before `completed` is raised: a cache may write that back at once.
void publish_completion(uint64_t number);

#endif
