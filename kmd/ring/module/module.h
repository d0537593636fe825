#pragma once

#include "buffer.h"
#include "elf_image.h"

namespace rvx::kmd::ring {

/// A shared object in a context's memory. Its address() is the ELF file's address 0.
class Module final : public Buffer {
public:
  Module(Context &context, const ElfImage &image);
  ~Module() override;

  uint64_t bytes() const { return bytes_; }
  uint64_t symbol(std::string_view name) const;

  /// Only on a device that counts costs.
  std::vector<rvxInstructionCost> costs() const;
  std::vector<rvxInstructionCycles> cycles() const;

  void share(Context &other) const override;
  void unshare(Context &other) override;

private:
  /// Returns whether the code reads the hart's id.
  bool install(const ElfImage &image);
  void sync_code();
  /// Where the models of the device's instructions start, or 0.
  uint64_t emulator() const;
  void fetch_profile() const;
  uint64_t counted(size_t array, uint64_t offset) const;

  const uint64_t bytes_;
  const std::map<std::string, uint64_t, std::less<>> symbols_;
  Extent code_;                  ///< all that is executable, from address()
  std::optional<Pages> profile_; ///< the cost counter's arrays
};

} // namespace rvx::kmd::ring
