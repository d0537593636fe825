// The names by which LLVM calls soft_float.h on a part without F. It is a part of runtime.cpp.
#pragma once

#include "soft_float.h"
#include "types.h"

namespace soft_float {
extern "C" {

// These are called only where floats are passed in integer registers. LLVM expects an int result with its sign extended
// to the whole register, which only a long promises in a module that is compiled for spir64.

Bits __addsf3(Bits x, Bits y) { return add(x, y); }
Bits __subsf3(Bits x, Bits y) { return add(x, y ^ sign_bit); }
Bits __mulsf3(Bits x, Bits y) { return multiply(x, y); }
Bits __divsf3(Bits x, Bits y) { return divide(x, y); }

long __eqsf2(Bits x, Bits y) { return compare(x, y, 1); }
long __nesf2(Bits x, Bits y) { return compare(x, y, 1); }
long __ltsf2(Bits x, Bits y) { return compare(x, y, 1); }
long __lesf2(Bits x, Bits y) { return compare(x, y, 1); }
long __gtsf2(Bits x, Bits y) { return compare(x, y, -1); }
long __gesf2(Bits x, Bits y) { return compare(x, y, -1); }
long __unordsf2(Bits x, Bits y) { return is_nan(x) || is_nan(y); }

long __fixsfsi(Bits x) { return static_cast<int>(to_integer(x, __INT_MAX__, true)); }
long __fixunssfsi(Bits x) { return static_cast<int>(to_integer(x, ~0U, false)); }
long __fixsfdi(Bits x) { return to_integer(x, __LONG_MAX__, true); }
long __fixunssfdi(Bits x) { return to_integer(x, ~0UL, false); }
Bits __floatsisf(int x) { return from_signed(x); }
Bits __floatunsisf(unsigned x) { return from_unsigned(x); }
Bits __floatdisf(long x) { return from_signed(x); }
Bits __floatundisf(Wide x) { return from_unsigned(x); }

// LLVM may call C's functions on a part with F too, so these have their true types.

float fmaf(float x, float y, float z) { return as<float>(multiply_add(as<Bits>(x), as<Bits>(y), as<Bits>(z))); }
float sqrtf(float x) { return as<float>(square_root(as<Bits>(x))); }
float fminf(float x, float y) { return as<float>(extreme(as<Bits>(x), as<Bits>(y), false)); }
float fmaxf(float x, float y) { return as<float>(extreme(as<Bits>(x), as<Bits>(y), true)); }
float fminimum_numf(float x, float y) { return fminf(x, y); }
float fmaximum_numf(float x, float y) { return fmaxf(x, y); }
float truncf(float x) { return as<float>(round_to_whole(as<Bits>(x), Direction::ToZero)); }
float floorf(float x) { return as<float>(round_to_whole(as<Bits>(x), Direction::Down)); }
float ceilf(float x) { return as<float>(round_to_whole(as<Bits>(x), Direction::Up)); }
float roundf(float x) { return as<float>(round_to_whole(as<Bits>(x), Direction::TiesAway)); }
float rintf(float x) { return as<float>(round_to_whole(as<Bits>(x), Direction::TiesToEven)); }
float roundevenf(float x) { return rintf(x); }
long lroundf(float x) { return __fixsfdi(as<Bits>(roundf(x))); }
long llroundf(float x) { return lroundf(x); }
long lrintf(float x) { return __fixsfdi(as<Bits>(rintf(x))); }
long llrintf(float x) { return lrintf(x); }

} // extern "C"
} // namespace soft_float
