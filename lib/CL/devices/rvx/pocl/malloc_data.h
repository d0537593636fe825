// Data that is handed to PoCL, which frees it with free().
#pragma once

#include <cstdlib>
#include <new>
#include <string_view>

namespace rvx::umd {

/// Zeroed.
template <typename T>
T *malloc_array(size_t count) {
  void *memory = std::calloc(count ? count : 1, sizeof(T));
  if (!memory)
    throw std::bad_alloc();
  return static_cast<T *>(memory);
}

/// With a terminating zero.
inline char *malloc_copy(std::string_view text) {
  char *copy = malloc_array<char>(text.size() + 1);
  text.copy(copy, text.size());
  return copy;
}

} // namespace rvx::umd
