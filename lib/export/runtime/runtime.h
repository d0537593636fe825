// What the generated main.c calls.
#ifndef RUNTIME_H
#define RUNTIME_H

#include "rvx_protocol.h"

enum status {
  STATUS_PASS = 0,
  STATUS_WRONG_RESULT = 1,
  STATUS_TRAP = 2,
  STATUS_WRONG_MACHINE = 3,
  STATUS_NO_FAULT = 4
};

/// The description's CSRs, up to one numbered 0. An access to one that the hart lacks comes here.
extern struct csr {
  uint64_t number, value, writable;
} described_csrs[];

/// The kernel's models of the description's instructions, for a hart that lacks those; or null.
extern const void *const emulator;

/// The kernel was compiled for exactly this many bits in a vector register.
void require_vlen(uint64_t bits);

void print(const char *text);

/// What a protected page still allows, as PMP's bits.
enum access { ACCESS_NONE = 0, ACCESS_READ_AND_EXECUTE = 5 };

/// Makes the page that holds `address` trap, if the hart has PMP. It works once.
void protect_page(uint64_t address, enum access access);

/// Returns whether the memory is as expected, and reports the first difference if not. `unchecked` is null, or has a
/// bit for each byte, which is set if that may differ.
int check(const char *name, const uint8_t *actual, const uint8_t *expected, const uint8_t *unchecked, uint64_t size);

#endif
