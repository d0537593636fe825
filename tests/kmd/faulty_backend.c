// The built-in backend with one mistake, which the variable TEST_MISTAKE names. backend_test.py makes each of them.
#include <rvx/backend.h>

#include <stdlib.h>
#include <string.h>

static const rvxBackend *ring;
static rvxBackend table;

static int makes(const char *mistake) {
  const char *chosen = getenv("TEST_MISTAKE");
  return chosen && strcmp(chosen, mistake) == 0;
}

static rvxStatus open_device(rvxBackendDevice *device, rvxBackendInfo *info, const rvxBackendSettings *settings) {
  if (makes("fails"))
    return rvxBackendFail(RVX_ERROR_NO_DEVICE, "the card\nis unplugged");
  if (makes("fails-silently"))
    return RVX_ERROR_NO_DEVICE;
  const rvxStatus status = ring->open(device, info, settings);
  if (makes("no-name"))
    info->name = NULL;
  if (makes("no-paging"))
    info->capabilities &= ~RVX_BACKEND_PAGING;
  if (makes("no-mapping"))
    info->capabilities &= ~RVX_BACKEND_HOST_MAPPING;
  if (makes("no-floats"))
    info->misa &= ~(1U << ('f' - 'a'));
  return status;
}

static rvxStatus allocate_nowhere(rvxBackendBuffer *buffer, rvxAddress *address, size_t size, unsigned flags,
                                  rvxBackendContext context) {
  const rvxStatus status = ring->allocate(buffer, address, size, flags, context);
  *address = 0;
  return status;
}

const rvxBackend *rvxGetBackend(uint32_t version) {
  ring = rvxGetRingBackend(makes("no-table") ? version + 1 : version);
  if (!ring)
    return NULL;
  table = *ring;
  table.open = open_device;
  if (makes("version"))
    table.version = 99;
  if (makes("null-submit"))
    table.submit = NULL;
  if (makes("null-map"))
    table.map = NULL;
  if (makes("null-optional")) {
    table.at_exit = NULL;
    table.get_process_id = NULL;
  }
  if (makes("no-address"))
    table.allocate = allocate_nowhere;
  return &table;
}
