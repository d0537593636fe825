// The convert_ built-ins to one element type, RESULT. Compiled once for each type, so that kernels load little.
#include "convert.h"
#include "overloads.h"

// Most of these differ only in name, so they are spelled out here: a template for each is slow to compile.
#define CONVERT(To, From, suffix, value)                                                                               \
  To convert_##To##suffix(From x) { return value; }

#define IN_EACH_MODE(To, From, prefix, VALUE)                                                                          \
  CONVERT(To, From, prefix##_rte, VALUE(To, ToEven))                                                                   \
  CONVERT(To, From, prefix##_rtz, VALUE(To, ToZero))                                                                   \
  CONVERT(To, From, prefix##_rtp, VALUE(To, Up))                                                                       \
  CONVERT(To, From, prefix##_rtn, VALUE(To, Down))

#define WRAPPED(To, mode) cast<To>(x)
#define SATURATED(To, mode) saturate<To>(x)
#define ROUNDED(mode) round_to_integer<Rounding::mode>(cast<Working<decltype(x)>>(x))
#define ROUNDED_WRAPPED(To, mode) cast<To>(ROUNDED(mode))
#define ROUNDED_SATURATED(To, mode) saturate<To>(ROUNDED(mode))
#define TO_REAL(To, mode) (to_real<To, Rounding::mode>(x))

#define FAMILY(To, From, prefix, default_mode, VALUE)                                                                  \
  CONVERT(To, From, prefix, VALUE(To, default_mode)) IN_EACH_MODE(To, From, prefix, VALUE)
#define INTEGER_FROM_INTEGER(From, N, To)                                                                              \
  FAMILY(To##N, From##N, , ToZero, WRAPPED) FAMILY(To##N, From##N, _sat, ToZero, SATURATED)
#define INTEGER_FROM_REAL(From, N, To)                                                                                 \
  FAMILY(To##N, From##N, , ToZero, ROUNDED_WRAPPED) FAMILY(To##N, From##N, _sat, ToZero, ROUNDED_SATURATED)
#define REAL_FROM_ANY(From, N, To) FAMILY(To##N, From##N, , ToEven, TO_REAL)

#ifdef REAL_RESULT
ALL_TYPES(ALL_WIDTHS, REAL_FROM_ANY, RESULT)
#else
INTEGER_TYPES(ALL_WIDTHS, INTEGER_FROM_INTEGER, RESULT)
REAL_TYPES(ALL_WIDTHS, INTEGER_FROM_REAL, RESULT)
#endif
