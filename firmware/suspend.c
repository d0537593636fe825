#include "suspend.h"

#include "registers.h"

enum { MISA_D = 1 << ('d' - 'a') };

static struct rvx_save_area *area_of(const struct rvx_launch *launch) {
  return (struct rvx_save_area *)launch->save_area;
}

static uint8_t *vectors_of(struct rvx_save_area *area, unsigned index) {
  return area->vectors + index * RVX_SAVED_VECTOR_BYTES(control.identity.vlen);
}

static void copy_words(volatile uint64_t *to, const uint64_t *from, unsigned count) {
  for (unsigned i = 0; i < count; ++i)
    to[i] = from[i];
}

void open_save_area(const struct rvx_command *command) {
  struct rvx_save_area *area = area_of(&command->launch);
  if (!area)
    return;
  if (command->flags & RVX_LAUNCH_RESUME)
    dispatch_area()->next_group = area->next_group;
  else
    for (unsigned index = 0; index < control.configuration.harts; ++index)
      area->harts[index].is_saved = 0;
}

void close_save_area(const struct rvx_launch *launch) {
  if (area_of(launch))
    area_of(launch)->next_group = dispatch_area()->next_group;
}

void save_hart(unsigned index, const uint64_t *registers) {
  struct rvx_save_area *area = area_of(&rings.commands[running.number % RVX_RING_SLOTS].launch);
  if (!area)
    return;
  struct rvx_saved_hart *saved = &area->harts[index];
  saved->is_saved = 1;
  saved->pc = CSR_READ(mepc);
  copy_words(saved->group, dispatch_area()->harts[index].group, 3);
  copy_words(saved->x, registers, 32);
  if (control.identity.misa & MISA_F) {
    saved->fcsr = CSR_READ(CSR_FCSR);
    (control.identity.misa & MISA_D ? save_doubles : save_floats)(saved->f);
  }
  if (control.identity.vlen != 0)
    save_vectors(vectors_of(area, index), saved->vector_csrs);
}

const uint64_t *restore_hart(unsigned index, const struct rvx_launch *launch) {
  struct rvx_save_area *area = area_of(launch);
  if (!area || !area->harts[index].is_saved)
    return 0;
  struct rvx_saved_hart *saved = &area->harts[index];
  saved->is_saved = 0;
  CSR_WRITE(mepc, saved->pc);
  copy_words(dispatch_area()->harts[index].group, saved->group, 3);
  if (control.identity.misa & MISA_F) {
    (control.identity.misa & MISA_D ? restore_doubles : restore_floats)(saved->f);
    CSR_WRITE(CSR_FCSR, saved->fcsr);
  }
  if (control.identity.vlen != 0)
    restore_vectors(vectors_of(area, index), saved->vector_csrs);
  // The kernel may be between an `lr` and its `sc`, which must not find a reservation that another kernel made.
  __asm__ volatile("sc.d zero, zero, %0" : "+A"(saved->is_saved));
  return saved->x;
}
