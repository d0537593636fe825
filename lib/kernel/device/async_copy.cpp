// Copies between global and local memory. The group's work-items share each copy and do it at once, so waiting for it
// is a barrier.
#include "overloads.h"

__attribute__((const)) ulong get_local_linear_id(), get_local_size(uint);
extern "C" __attribute__((convergent)) void __rvx_barrier();

template <typename To, typename From>
static void copy(To *to, ulong to_stride, From *from, ulong from_stride, ulong count) {
  const ulong group_size = get_local_size(0) * get_local_size(1) * get_local_size(2);
  for (ulong i = get_local_linear_id(); i < count; i += group_size)
    to[i * to_stride] = from[i * from_stride];
}

// C++ has no event_t, so these symbols are spelled out.
using Event = void *;

#define CODE_char "c"
#define CODE_uchar "h"
#define CODE_short "s"
#define CODE_ushort "t"
#define CODE_int "i"
#define CODE_uint "j"
#define CODE_long "l"
#define CODE_ulong "m"
#define CODE_half "Dh"
#define CODE_float "f"
#define CODE_double "d"

#define COPIES(V, TO, FROM, pointers, to_stride, from_stride)                                                          \
  Event async_copy(TO V *, const FROM V *, ulong, Event) asm("_Z21async_work_group_copy" pointers "m9ocl_event");      \
  Event async_copy(TO V *to, const FROM V *from, ulong count, Event event) {                                           \
    copy(to, 1, from, 1, count);                                                                                       \
    return event;                                                                                                      \
  }                                                                                                                    \
  Event async_copy(TO V *, const FROM V *, ulong, ulong,                                                               \
                   Event) asm("_Z29async_work_group_strided_copy" pointers "mm9ocl_event");                            \
  Event async_copy(TO V *to, const FROM V *from, ulong count, ulong stride, Event event) {                             \
    copy(to, to_stride, from, from_stride, count);                                                                     \
    return event;                                                                                                      \
  }

#define TRANSFERS(V, first, second)                                                                                    \
  COPIES(V, LOCAL, GLOBAL, "PU3AS3" first "PU3AS1K" second, 1, stride)                                                 \
  COPIES(V, GLOBAL, LOCAL, "PU3AS1" first "PU3AS3K" second, stride, 1)                                                 \
  void prefetch(const GLOBAL V *, ulong) {}
#define SCALAR_TRANSFERS(T, N) TRANSFERS(T, CODE_##T, CODE_##T)
#define VECTOR_TRANSFERS(T, N) TRANSFERS(T##N, "Dv" #N "_" CODE_##T, "S_")
ALL_TYPES(SCALAR, SCALAR_TRANSFERS)
ALL_TYPES(VECTORS, VECTOR_TRANSFERS)

struct ocl_event;
__attribute__((convergent)) void wait_group_events(int, ocl_event *) { __rvx_barrier(); }
__attribute__((convergent)) void wait_group_events(int, GENERIC ocl_event *) { __rvx_barrier(); }
