// What the generated main.c calls.
#ifndef RUNTIME_H
#define RUNTIME_H

#include "rvx_protocol.h"

enum status { STATUS_PASS = 0, STATUS_WRONG_RESULT = 1, STATUS_TRAP = 2, STATUS_WRONG_MACHINE = 3 };

/// The description's CSRs, up to one numbered 0. A read of one that the hart lacks gets the value from here.
extern const struct csr {
  uint64_t number, value;
} described_csrs[];

/// The kernel was compiled for exactly this many bits in a vector register.
void require_vlen(uint64_t bits);

/// Returns whether the memory is as expected, and reports the first difference if not.
int check(const char *name, const uint8_t *actual, const uint8_t *expected, uint64_t size);

#endif
