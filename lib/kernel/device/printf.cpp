// What the compiler's lowering of printf calls.
#include "rvx/kernel/printf_record.h"
#include "types.h"

using namespace rvx::kernel;

static const CONSTANT char *printable(const CONSTANT char *text) {
  static const CONSTANT char null[] = "(null)";
  return text ? text : null;
}

extern "C" {

/// The room for a record, or null if the buffer is full.
__attribute__((noinline)) GLOBAL PrintfRecord *__rvx_printf_reserve(GLOBAL PrintfBuffer *buffer, ulong bytes) {
  uint64_t start = __atomic_load_n(&buffer->used, __ATOMIC_RELAXED);
  do {
    if (start + bytes > buffer->capacity || bytes > highest<uint>) {
      __atomic_store_n(&buffer->dropped, 1, __ATOMIC_RELAXED);
      return nullptr;
    }
  } while (
      !__atomic_compare_exchange_n(&buffer->used, &start, start + bytes, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
  auto *record = reinterpret_cast<GLOBAL PrintfRecord *>(reinterpret_cast<GLOBAL char *>(buffer + 1) + start);
  record->bytes = bytes;
  record->items = 0;
  return record;
}

/// Constant memory does not change, so this is const. The optimiser spends long on calls that only read.
__attribute__((noinline, const)) ulong __rvx_printf_length(const CONSTANT char *text) {
  ulong length = 0;
  while (printable(text)[length])
    ++length;
  return length;
}

__attribute__((noinline)) void __rvx_printf_string(GLOBAL PrintfItem *item, const CONSTANT char *text, ulong length) {
  item->kind = PrintfKind::String;
  item->element_bytes = 1;
  item->elements = length;
  __builtin_memcpy(item + 1, printable(text), length);
}

} // extern "C"
