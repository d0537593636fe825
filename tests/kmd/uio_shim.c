// Preloaded, this makes the file `uio0` in the current folder act as a device of Linux's UIO, for a QEMU with the files
// device.ram and doorbell.sock beside it. It is as strict as UIO:
// - reads and writes are of 32 bits, and an interrupt masks itself until 1 is written, which does not ring;
// - an offset of n pages maps the start of map n. Map 1 is the memory, and map 2 has the doorbell's register.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

enum { PAGE = 4096, MEMORY_MAP = 1, REGISTER_MAP = 2, REGISTER_BYTES = 2 * PAGE, RING_OFFSET = PAGE + 12 };
/// Nothing else has descriptors from here on.
enum { FIRST_DEVICE_FD = 500 };

static int interrupts, memory, registers, doorbell;
static atomic_bool is_masked = 1; // as the last process left it

static void *run_the_wires(void *unused) {
  _Atomic uint32_t *ring =
      (void *)((char *)mmap(NULL, REGISTER_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, registers, 0) + RING_OFFSET);
  for (char bytes[64];; usleep(200)) {
    if (atomic_exchange(ring, 0) == 1)
      send(doorbell, "", 1, MSG_NOSIGNAL);
    if (!is_masked && recv(doorbell, bytes, sizeof bytes, MSG_DONTWAIT) > 0) {
      is_masked = 1;
      eventfd_write(interrupts, 1);
    }
  }
  return unused;
}

static void plug_in(void) {
  const struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "doorbell.sock"};
  interrupts = eventfd(0, EFD_NONBLOCK);
  memory = open("device.ram", O_RDWR);
  registers = memfd_create("registers", 0);
  doorbell = socket(AF_UNIX, SOCK_STREAM, 0);
  pthread_t thread;
  if (ftruncate(registers, REGISTER_BYTES) != 0 || connect(doorbell, (const void *)&address, sizeof address) != 0 ||
      pthread_create(&thread, NULL, run_the_wires, NULL) != 0)
    abort();
}

static int is_the_device(const char *path) { return strcmp(basename(path), "uio0") == 0; }

static int invalid(void) {
  errno = EINVAL;
  return -1;
}

static int describe(struct stat *status) {
  *status = (struct stat){.st_mode = S_IFCHR};
  return 0;
}

// No test that runs with this cares for the mode of a new file.
EXPORTED int open(const char *path, int flags, ...) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (!is_the_device(path))
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags, 0600);
  pthread_once(&once, plug_in);
  return fcntl(interrupts, F_DUPFD, FIRST_DEVICE_FD);
}

EXPORTED int stat(const char *path, struct stat *status) {
  return is_the_device(path) ? describe(status) : fstatat(AT_FDCWD, path, status, 0);
}

EXPORTED int fstat(int fd, struct stat *status) {
  return fd >= FIRST_DEVICE_FD ? describe(status) : fstatat(fd, "", status, AT_EMPTY_PATH);
}

EXPORTED ssize_t read(int fd, void *buffer, size_t bytes) {
  if (fd < FIRST_DEVICE_FD)
    return syscall(SYS_read, fd, buffer, bytes);
  eventfd_t count;
  return bytes != sizeof(uint32_t) ? invalid() : eventfd_read(interrupts, &count) == 0 ? (ssize_t)bytes : -1;
}

EXPORTED ssize_t write(int fd, const void *buffer, size_t bytes) {
  if (fd < FIRST_DEVICE_FD)
    return syscall(SYS_write, fd, buffer, bytes);
  if (bytes != sizeof(uint32_t))
    return invalid();
  is_masked = *(const uint32_t *)buffer == 0;
  return (ssize_t)bytes;
}

EXPORTED void *mmap(void *address, size_t bytes, int protection, int flags, int fd, off_t offset) {
  if (fd < FIRST_DEVICE_FD)
    return (void *)syscall(SYS_mmap, address, bytes, protection, flags, fd, offset);
  if (offset != MEMORY_MAP * PAGE && (offset != REGISTER_MAP * PAGE || bytes > REGISTER_BYTES))
    return (void *)(intptr_t)invalid();
  return mmap(address, bytes, protection, flags, offset == MEMORY_MAP * PAGE ? memory : registers, 0);
}
