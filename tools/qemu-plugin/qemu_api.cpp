// What differs between the versions of QEMU's plugin interface:
//
//   4, 5  QEMU 9.2 to 10.2
//   6     QEMU 11.0: reading a register returns a bool and not a size, and a register's descriptor has another member
//   7     QEMU 11.1: callbacks get a pointer of the plugin's in place of its id
#include "qemu_api.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

extern "C" {

/// GLib's GArray and GByteArray both start like this. QEMU has GLib loaded.
struct GlibArray {
  void *data;
  unsigned length;
};
GlibArray *g_byte_array_new();
GlibArray *g_byte_array_set_size(GlibArray *array, unsigned length);
unsigned g_array_get_element_size(GlibArray *array);
char *g_array_free(GlibArray *array, int free_data);

// Before version 7 these two have no last parameter, and do not see the argument that is passed for it.
using AnyCallback = void (*)();
void qemu_plugin_register_vcpu_init_cb(PluginId, AnyCallback, void *data);
void qemu_plugin_register_vcpu_tb_trans_cb(PluginId, AnyCallback, void *data);

GlibArray *qemu_plugin_get_registers();
/// Appends to `bytes`. Its result differs by version, and is not needed.
void qemu_plugin_read_register(QemuRegister *, GlibArray *bytes);
}

namespace rvx::counter::qemu {
namespace {

constexpr int newest_known_version = 7, first_version_with_data = 7;

/// What a register's descriptor starts with in every version.
struct RegisterDescriptor {
  QemuRegister *handle;
  const char *name;
};

void (*new_hart_callback)(unsigned);
void (*translation_callback)(QemuBlock *);

template <typename... Parameters>
AnyCallback untyped(void (*callback)(Parameters...)) {
  return reinterpret_cast<AnyCallback>(callback);
}

} // namespace

bool connect(PluginId id, const QemuInfo *info, void (*on_new_hart)(unsigned), void (*on_translation)(QemuBlock *)) {
  // That QEMU has loaded the plugin proves little: version 6 changed two functions, and still loaded older plugins.
  if (info->version > newest_known_version) {
    std::fprintf(stderr, "unknown plugin interface %d\n", info->version);
    return false;
  }
  new_hart_callback = on_new_hart;
  translation_callback = on_translation;
  const bool passes_data = info->version >= first_version_with_data;
  qemu_plugin_register_vcpu_init_cb(id,
                                    passes_data ? untyped(+[](unsigned hart, void *) { new_hart_callback(hart); })
                                                : untyped(+[](PluginId, unsigned hart) { new_hart_callback(hart); }),
                                    nullptr);
  qemu_plugin_register_vcpu_tb_trans_cb(id,
                                        passes_data
                                            ? untyped(+[](QemuBlock *block, void *) { translation_callback(block); })
                                            : untyped(+[](PluginId, QemuBlock *block) { translation_callback(block); }),
                                        nullptr);
  return true;
}

QemuRegister *find_register(std::string_view name) {
  GlibArray *list = qemu_plugin_get_registers();
  const size_t descriptor_bytes = g_array_get_element_size(list);
  QemuRegister *found = nullptr;
  for (size_t i = 0; i < list->length && !found; ++i) {
    RegisterDescriptor descriptor{};
    std::memcpy(&descriptor, static_cast<const char *>(list->data) + i * descriptor_bytes, sizeof descriptor);
    if (name == descriptor.name)
      found = descriptor.handle;
  }
  g_array_free(list, 1);
  return found;
}

size_t read_register(QemuRegister *handle, std::span<std::byte> bytes) {
  if (!handle)
    return 0;
  // Never freed: a hart's thread lasts as long as QEMU.
  thread_local GlibArray *const buffer = g_byte_array_new();
  qemu_plugin_read_register(handle, g_byte_array_set_size(buffer, 0));
  const size_t count = std::min<size_t>(buffer->length, bytes.size());
  std::copy_n(static_cast<const std::byte *>(buffer->data), count, bytes.begin());
  return count;
}

uint64_t read_register(QemuRegister *handle) {
  uint64_t value = 0;
  read_register(handle, std::as_writable_bytes(std::span(&value, 1)));
  return value;
}

} // namespace rvx::counter::qemu
