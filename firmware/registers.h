// What registers.S offers to C. Each function runs only on a hart that has those registers.
#ifndef RVX_FIRMWARE_REGISTERS_H
#define RVX_FIRMWARE_REGISTERS_H

#include <stdint.h>

void save_floats(uint64_t f[32]);
void restore_floats(const uint64_t f[32]);
void save_doubles(uint64_t f[32]);
void restore_doubles(const uint64_t f[32]);
void save_vectors(uint8_t *v, uint64_t csrs[4]);
void restore_vectors(const uint8_t *v, const uint64_t csrs[4]);

#endif
