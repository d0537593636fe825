// Most of these CSRs are optional, and have no defined value after a reset. An access to one that the hart lacks does
// nothing here.
#include "hart_setup.h"

#include "state.h"
#include "switch.h"

static void open_memory(void) {
  enum { PMP_ALL_ACCESS_NAPOT = 0x1f };
  CSR_WRITE(pmpaddr0, UINT64_MAX);
  CSR_WRITE(pmpcfg0, PMP_ALL_ACCESS_NAPOT);
}

static void open_counters(void) {
  CSR_WRITE(mcountinhibit, 0);
  CSR_WRITE(mcounteren, UINT32_MAX);
  CSR_WRITE(scounteren, UINT32_MAX);
}

static void open_instructions(void) {
  // `cbo.inval` acts as a flush. Otherwise it could undo the wiping of a page, and show what another context left
  // there.
  enum { INVALIDATE_AS_FLUSH = 1 << 4, CLEAN_AND_FLUSH = 1 << 6, ZERO = 1 << 7 };
  CSR_WRITE(CSR_MENVCFG, INVALIDATE_AS_FLUSH | CLEAN_AND_FLUSH | ZERO);
  CSR_WRITE(CSR_SENVCFG, INVALIDATE_AS_FLUSH | CLEAN_AND_FLUSH | ZERO);
  // With Smstateen, U-mode has neither a vendor's own state nor the `fcsr` of Zfinx until it is given them.
  enum { CUSTOM_STATE = 1, FCSR_OF_ZFINX = 2 };
  CSR_WRITE(CSR_MSTATEEN0, CUSTOM_STATE | FCSR_OF_ZFINX);
  CSR_WRITE(CSR_SSTATEEN0, CUSTOM_STATE | FCSR_OF_ZFINX);
  CSR_SET(mstatus, MSTATUS_FS | MSTATUS_VS);
  CSR_WRITE(CSR_FCSR, 0); // for Zfinx; with F, each launch sets it
}

static bool has_paging_mode(uint64_t mode) {
  CSR_WRITE(satp, mode);
  const bool has = CSR_READ(satp) == mode;
  CSR_WRITE(satp, 0);
  return has;
}

static void identify(struct rvx_identity *identity) {
  identity->misa = CSR_READ(misa);
  identity->vlen = 8 * CSR_READ(CSR_VLENB);
  identity->has_sv48 = has_paging_mode(RVX_SATP_SV48);
  identity->has_sv39 = has_paging_mode(RVX_SATP_SV39);
  has_time_csr = CSR_READ(time) != 0;
}

void set_up_hart(unsigned index) {
  CSR_WRITE(mtvec, probe_vector);
  CSR_WRITE(medeleg, 0);
  CSR_WRITE(mideleg, 0);
  open_memory();
  open_counters();
  open_instructions();
  if (index == 0)
    identify(&control.identity);
  CSR_WRITE(mtvec, trap_vector);
}
