// Preloaded, this imposes an Arm host's rules on mmap: pages of SHIM_PAGE_BYTES, and bit 47 set in addresses that the
// kernel chooses. No other host can back such an address, so only small reservations get one, and mapping there fails.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

static const uintptr_t high_address = 0xffff00000000;
/// The device's whole memory is reserved in one larger piece, and no kernel sees that.
static const size_t largest_high_reservation = 300 << 20;

static size_t page_bytes(void) { return strtoul(getenv("SHIM_PAGE_BYTES"), NULL, 0); }
static size_t in_pages(size_t bytes) { return (bytes + page_bytes() - 1) / page_bytes() * page_bytes(); }

static int refuses(uintptr_t address_or_offset) {
  if (address_or_offset % page_bytes() != 0)
    errno = EINVAL;
  return address_or_offset % page_bytes() != 0;
}

EXPORTED long sysconf(int name) {
  return name == _SC_PAGESIZE ? (long)page_bytes() : ((long (*)(int))dlsym(RTLD_NEXT, "sysconf"))(name);
}

static uintptr_t find_room(uintptr_t hint, size_t bytes) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  if (hint != 0 && syscall(SYS_mmap, hint, bytes, PROT_NONE, flags | MAP_FIXED_NOREPLACE, -1, 0) != -1)
    return hint;
  const uintptr_t start = syscall(SYS_mmap, 0, bytes + page_bytes(), PROT_NONE, flags, -1, 0),
                  aligned = in_pages(start);
  syscall(SYS_munmap, start, aligned - start);
  syscall(SYS_munmap, aligned + bytes, start + page_bytes() - aligned);
  return aligned;
}

EXPORTED void *mmap(void *address, size_t bytes, int protection, int flags, int fd, off_t offset) {
  if (refuses(offset) || ((flags & MAP_FIXED) && refuses((uintptr_t)address)))
    return MAP_FAILED;
  if (!address && protection == PROT_NONE && bytes <= largest_high_reservation)
    return (void *)high_address;
  if (!(flags & MAP_FIXED))
    address = (void *)find_room(in_pages((uintptr_t)address), in_pages(bytes));
  return (void *)syscall(SYS_mmap, address, in_pages(bytes), protection, flags | MAP_FIXED, fd, offset);
}

EXPORTED int munmap(void *address, size_t bytes) {
  if ((uintptr_t)address == high_address)
    return 0;
  return refuses((uintptr_t)address) ? -1 : (int)syscall(SYS_munmap, address, in_pages(bytes));
}
