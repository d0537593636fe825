// Loads and stores of N elements that are aligned only as one element is.
#pragma once

#include "types.h"

template <typename V>
struct Unaligned {
  typedef V Type __attribute__((aligned(sizeof(Element<V>))));
};

// Macros, since a template would need the address space as a parameter too. A vector of three takes the room of four,
// so it is moved by element.
#define LOAD_(SPACE, V, address) *(address)
#define LOAD_2(SPACE, V, address) *reinterpret_cast<const SPACE Unaligned<V>::Type *>(address)
#define LOAD_3(SPACE, V, address) (V{(address)[0], (address)[1], (address)[2]})
#define LOAD_4 LOAD_2
#define LOAD_8 LOAD_2
#define LOAD_16 LOAD_2

#define STORE_(SPACE, V, address, value) *(address) = value
#define STORE_2(SPACE, V, address, value) *reinterpret_cast<SPACE Unaligned<V>::Type *>(address) = value
#define STORE_3(SPACE, V, address, value) (address)[0] = value[0], (address)[1] = value[1], (address)[2] = value[2]
#define STORE_4 STORE_2
#define STORE_8 STORE_2
#define STORE_16 STORE_2
