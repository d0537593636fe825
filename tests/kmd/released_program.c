// A program that knows only the released kmd.h, and calls each of its functions in today's library.
// Each struct that it hands over ends at an inaccessible page, so the program crashes if the library takes one for
// larger than it was.
#include <rvx/kmd.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define OK(call) EXPECT((call) == RVX_SUCCESS)

enum { GROUPS = 2 * 3 * 4, PAGE_BYTES = 4096 };

static void expect(int holds, const char *condition, int line) {
  if (holds)
    return;
  fprintf(stderr, "line %d: %s does not hold; the last error is: %s\n", line, condition, rvxGetLastError());
  exit(1);
}

static void *before_guard_page(size_t bytes) {
  const size_t page = sysconf(_SC_PAGESIZE), room = (bytes + page - 1) / page * page;
  char *start = mmap(NULL, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT(start != MAP_FAILED && mprotect(start + room, page, PROT_NONE) == 0);
  return start + room - bytes;
}

static rvxDevice device;
static rvxContext context;
static rvxModule module;

static uint64_t attribute(rvxDeviceAttribute which) {
  uint64_t value = 0;
  OK(rvxDeviceGetAttribute(&value, which, device));
  return value;
}

static rvxLaunchConfig *configure(const char *kernel, const uint64_t *words, size_t count) {
  rvxLaunchConfig *config = before_guard_page(sizeof *config);
  *config =
      (rvxLaunchConfig){.work_dim = 3, .num_groups = {2, 3, 4}, .local_size = {5, 6, 7}, .global_offset = {8, 9, 10}};
  config->arguments = words;
  config->argument_bytes = count * sizeof *words;
  OK(rvxModuleGetSymbol(&config->function, kernel, module));
  return config;
}

static void open_device(void) {
  int number = 0;
  OK(rvxDriverGetVersion(&number));
  OK(rvxGetDeviceCount(&number));
  EXPECT(number == 1);
  EXPECT(rvxGetDevice(&device, 1) == RVX_ERROR_NO_DEVICE);
  OK(rvxGetDevice(&device, 0));
  char name[64];
  OK(rvxDeviceGetName(name, sizeof name, device));
  const char *text = NULL;
  OK(rvxDeviceGetString(&text, RVX_STRING_BACKEND, device));
  EXPECT(strcmp(text, "qemu") == 0);
  OK(rvxDeviceGetString(&text, RVX_STRING_ABI, device));
  EXPECT(strcmp(text, "lp64d") == 0);
  EXPECT(attribute(RVX_ATTRIBUTE_VLEN) == 256 && attribute(RVX_ATTRIBUTE_MAX_ARGUMENT_BYTES) == 8192);
  EXPECT(attribute(RVX_ATTRIBUTE_EQUAL_ADDRESSES) == 1 && attribute(RVX_ATTRIBUTE_SHARE_GROUP) != 0);
  OK(rvxContextCreate(&context, device));
}

static void load_module(const char *path) {
  static char elf[1 << 20];
  FILE *file = fopen(path, "rbe");
  EXPECT(file != NULL);
  const size_t bytes = fread(elf, 1, sizeof elf, file);
  fclose(file);
  OK(rvxModuleLoad(&module, elf, bytes, context));
}

static void use_memory(rvxAddress buffer) {
  uint64_t word = 7;
  OK(rvxMemcpyHtoD(buffer, &word, sizeof word, context));
  OK(rvxMemcpyDtoD(buffer + 8, buffer, sizeof word, context));
  void *host = NULL;
  OK(rvxMemGetHostPointer(&host, buffer + 8, context));
  EXPECT(*(uint64_t *)host == 7);
  size_t free_bytes = 0, total_bytes = 0;
  OK(rvxMemGetInfo(&free_bytes, &total_bytes, device));
  EXPECT(total_bytes - free_bytes == PAGE_BYTES);
  rvxContext other = NULL;
  OK(rvxContextCreate(&other, device));
  OK(rvxMemShare(buffer, context, other));
  OK(rvxContextDestroy(other));
}

static void launch(rvxAddress buffer) {
  const uint64_t harts = attribute(RVX_ATTRIBUTE_CLUSTERS) * attribute(RVX_ATTRIBUTE_CORES_PER_CLUSTER);
  rvxLaunchResult *result = before_guard_page(sizeof *result);
  rvxLaunchConfig *config = configure("show_context", &buffer, 1);
  config->hart_times = before_guard_page(harts * sizeof(rvxHartTime));
  rvxTicket ticket = 0;
  OK(rvxLaunch(&ticket, config, context));
  OK(rvxLaunchAwait(ticket, RVX_WAIT_FOREVER, device));
  OK(rvxLaunchWait(result, ticket, 0, device));
  EXPECT(result->start_ns != 0 && config->hart_times[0].start_ns >= result->start_ns);
  EXPECT(config->hart_times[0].end_ns <= result->end_ns);
  const uint64_t expected[] = {2, 3, 4, 5, 6, 7, 8, 9, 10, 3};
  uint64_t seen[sizeof expected / sizeof *expected];
  OK(rvxMemcpyDtoH(seen, buffer, sizeof seen, context));
  EXPECT(memcmp(seen, expected, sizeof seen) == 0);

  size_t count = 0;
  if (attribute(RVX_ATTRIBUTE_COUNTERS)) {
    EXPECT(result->counters.bytes_stored >= GROUPS * sizeof expected);
    rvxInstructionCost *cost = before_guard_page(sizeof *cost);
    OK(rvxModuleGetCosts(cost, 1, &count, module));
    EXPECT(count > 1 && cost->slots >= GROUPS);
  } else {
    EXPECT(rvxModuleGetCosts(NULL, 0, &count, module) == RVX_ERROR_NOT_SUPPORTED);
  }
}

static void fault(void) {
  const uint64_t group[] = {1, 2, 3};
  rvxLaunchResult *result = before_guard_page(sizeof *result);
  rvxLaunchConfig *config = configure("fault_in_group", group, 3);
  rvxTicket failed = 0, skipped = 0;
  OK(rvxLaunch(&failed, config, context));
  config->after = failed;
  OK(rvxLaunch(&skipped, config, context));
  EXPECT(rvxLaunchWait(NULL, skipped, RVX_WAIT_FOREVER, device) == RVX_ERROR_LAUNCH_SKIPPED);
  EXPECT(rvxLaunchWait(result, failed, RVX_WAIT_FOREVER, device) == RVX_ERROR_LAUNCH_FAULT);
  EXPECT(result->fault.cause == RVX_FAULT_STORE && result->fault.address == 16);
  EXPECT(memcmp(result->fault.group, group, sizeof group) == 0);
  rvxAddress base = 0;
  size_t bytes = 0;
  OK(rvxModuleGetRange(&base, &bytes, module));
  EXPECT(result->fault.pc - base < bytes);
}

int main(int argc, char **argv) {
  EXPECT(argc == 2);
  open_device();
  load_module(argv[1]);
  rvxAddress buffer = 0;
  OK(rvxMemAlloc(&buffer, PAGE_BYTES, RVX_MEM_SHAREABLE, context));
  use_memory(buffer);
  launch(buffer);
  fault();
  OK(rvxMemFree(buffer, context));
  OK(rvxDeviceInjectFault(RVX_INJECT_OUT_OF_MEMORY, device));
  EXPECT(rvxMemAlloc(&buffer, 1, 0, context) == RVX_ERROR_OUT_OF_MEMORY);
  OK(rvxModuleUnload(module));
  OK(rvxContextDestroy(context));
  return 0;
}
