/// Read only in sanitized builds. LLVM's library is not instrumented, so memory that its inline allocators mark as
/// unused would be reported once the library uses it. The guard handles crashes.
extern "C" [[gnu::used, gnu::visibility("default")]] const char *__asan_default_options() {
  return "allow_user_poisoning=0:detect_container_overflow=0:detect_leaks=0:handle_segv=0";
}
