// The few parts of QEMU's plugin interface, version 4, that the counter uses. Distributions do not package its header.
#pragma once

#include <cstddef>
#include <cstdint>

extern "C" {

/// GLib's GArray and GByteArray both start like this. QEMU has GLib loaded.
struct GlibArray {
  void *data;
  unsigned length;
};
GlibArray *g_byte_array_new();
GlibArray *g_byte_array_set_size(GlibArray *array, unsigned length);
char *g_array_free(GlibArray *array, int free_data);

using PluginId = uint64_t;
struct QemuBlock;
struct QemuInstruction;
struct QemuRegister;

struct QemuRegisterDescriptor {
  QemuRegister *handle;
  const char *name, *feature;
};

enum QemuRegisterUse { QemuReadsNoRegisters = 0, QemuReadsRegisters = 1 };
enum QemuAccess { QemuLoadsAndStores = 3 };

void qemu_plugin_register_vcpu_init_cb(PluginId, void (*)(PluginId, unsigned hart));
void qemu_plugin_register_vcpu_tb_trans_cb(PluginId, void (*)(PluginId, QemuBlock *));
void qemu_plugin_register_vcpu_tb_exec_cb(QemuBlock *, void (*)(unsigned hart, void *data), QemuRegisterUse,
                                          void *data);
void qemu_plugin_register_vcpu_mem_cb(QemuInstruction *, void (*)(unsigned hart, uint32_t access, uint64_t, void *data),
                                      QemuRegisterUse, QemuAccess, void *data);

size_t qemu_plugin_tb_n_insns(const QemuBlock *);
QemuInstruction *qemu_plugin_tb_get_insn(const QemuBlock *, size_t index);
size_t qemu_plugin_insn_data(const QemuInstruction *, void *bytes, size_t size);
uint64_t qemu_plugin_insn_vaddr(const QemuInstruction *);
unsigned qemu_plugin_mem_size_shift(uint32_t access);
bool qemu_plugin_mem_is_store(uint32_t access);
GlibArray *qemu_plugin_get_registers();
int qemu_plugin_read_register(QemuRegister *, GlibArray *bytes);
}
