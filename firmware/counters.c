#include "counters.h"

#include "state.h"

/// For a port that has none. If its harts lack the CSR, this panics, and so names itself as the cause.
__attribute__((weak)) uint64_t platform_time(void) { return CSR_READ(time); }

bool read_counter(uint64_t number, uint64_t *value) {
  enum { CYCLE = 0xc00, TIME = 0xc01, INSTRET = 0xc02 };
  if (number < CYCLE || number > INSTRET)
    return false;
  *value = number == TIME ? now() : number == CYCLE ? CSR_READ(mcycle) : CSR_READ(minstret);
  return true;
}
