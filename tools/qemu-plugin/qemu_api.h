// The few parts of QEMU's plugin interface that the counter uses. Distributions do not package its header.
// What is declared for C here is the same in versions 4 to 7. qemu_api.cpp hides what differs between them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

extern "C" {

using PluginId = uint64_t;
struct QemuBlock;
struct QemuInstruction;
struct QemuRegister;

/// The start of what QEMU tells a plugin about itself.
struct QemuInfo {
  const char *target;
  int oldest_version, version; ///< of the plugin interface
};

enum QemuRegisterUse { QemuReadsNoRegisters = 0, QemuReadsRegisters = 1 };
enum QemuAccess { QemuLoadsAndStores = 3 };

void qemu_plugin_register_vcpu_tb_exec_cb(QemuBlock *, void (*)(unsigned hart, void *data), QemuRegisterUse,
                                          void *data);
void qemu_plugin_register_vcpu_insn_exec_cb(QemuInstruction *, void (*)(unsigned hart, void *data), QemuRegisterUse,
                                            void *data);
void qemu_plugin_register_vcpu_mem_cb(QemuInstruction *, void (*)(unsigned hart, uint32_t access, uint64_t, void *data),
                                      QemuRegisterUse, QemuAccess, void *data);

size_t qemu_plugin_tb_n_insns(const QemuBlock *);
QemuInstruction *qemu_plugin_tb_get_insn(const QemuBlock *, size_t index);
size_t qemu_plugin_insn_data(const QemuInstruction *, void *bytes, size_t size);
uint64_t qemu_plugin_insn_vaddr(const QemuInstruction *);
unsigned qemu_plugin_mem_size_shift(uint32_t access);
bool qemu_plugin_mem_is_store(uint32_t access);
}

namespace rvx::counter::qemu {

/// Has QEMU call the two functions. Returns false, and says why on stderr, if we do not know its plugin interface.
bool connect(PluginId id, const QemuInfo *info, void (*on_new_hart)(unsigned), void (*on_translation)(QemuBlock *));

/// A register of the calling thread's hart, or null if it has none of that name.
QemuRegister *find_register(std::string_view name);

/// Copies as much of a register as fits, and returns how many bytes that was. Only callbacks that were registered with
/// QemuReadsRegisters may call it.
size_t read_register(QemuRegister *handle, std::span<std::byte> bytes);

/// 0 for a null handle.
uint64_t read_register(QemuRegister *handle);

} // namespace rvx::counter::qemu
