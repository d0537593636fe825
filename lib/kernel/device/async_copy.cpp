// Copies between global and local memory. The group's work-items share each copy and do it at once, so waiting for it
// is a barrier. With WITH_DMA, one work-item hands each copy to the device's engine, and waits for it before that
// barrier.
#include "overloads.h"

__attribute__((const)) ulong get_local_linear_id(), get_local_size(uint);
extern "C" __attribute__((convergent)) void __rvx_barrier();

// C++ has no event_t, so the copies' symbols are spelled out.
using Event = void *;

static ulong group_size() { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

#ifdef WITH_DMA
extern "C" ulong rvx_dma_start(void *to, ulong to_stride, const void *from, ulong from_stride, ulong element_bytes,
                               ulong count, bool to_local, ulong event);
extern "C" void rvx_dma_wait(ulong event);

/// Work-items run in order between barriers. So with the last, a copy follows what all of them did before it, even in a
/// kernel that lacks the barrier which OpenCL asks for.
static bool drives_the_engine() { return get_local_linear_id() == group_size() - 1; }

static bool is_local(const LOCAL void *) { return true; }
static bool is_local(const GLOBAL void *) { return false; }

template <typename To, typename From>
static Event copy(To *to, ulong to_stride, From *from, ulong from_stride, ulong count, Event event) {
  if (!drives_the_engine())
    return event;
  return (Event)rvx_dma_start((void *)(ulong)to, to_stride * sizeof *to, (const void *)(ulong)from,
                              from_stride * sizeof *to, sizeof *to, count, is_local(to), (ulong)event);
}

template <typename Word>
static void wait(int count, Word *events) {
  for (int i = 0; i < count && drives_the_engine(); ++i)
    if (events[i] != 0)
      rvx_dma_wait(events[i]);
}
#else
template <typename To, typename From>
static Event copy(To *to, ulong to_stride, From *from, ulong from_stride, ulong count, Event event) {
  const ulong step = group_size();
  for (ulong i = get_local_linear_id(); i < count; i += step)
    to[i * to_stride] = from[i * from_stride];
  return event;
}

template <typename Word>
static void wait(int, Word *) {}
#endif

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
    return copy(to, 1, from, 1, count, event);                                                                         \
  }                                                                                                                    \
  Event async_copy(TO V *, const FROM V *, ulong, ulong,                                                               \
                   Event) asm("_Z29async_work_group_strided_copy" pointers "mm9ocl_event");                            \
  Event async_copy(TO V *to, const FROM V *from, ulong count, ulong stride, Event event) {                             \
    return copy(to, to_stride, from, from_stride, count, event);                                                       \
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
__attribute__((convergent)) void wait_group_events(int count, ocl_event *events) {
  wait(count, (ulong *)events);
  __rvx_barrier();
}
__attribute__((convergent)) void wait_group_events(int count, GENERIC ocl_event *events) {
  wait(count, (GENERIC ulong *)events);
  __rvx_barrier();
}
