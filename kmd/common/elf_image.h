#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace rvx::kmd {

/// A riscv64 shared object, checked so that loading it cannot fail.
class ElfImage {
public:
  static constexpr uint64_t largest_image = uint64_t{1} << 30;

  struct Segment {
    uint64_t offset, bytes; ///< in memory
    bool writable, executable;
    std::span<const std::byte> content;
  };

  /// Throws RVX_ERROR_INVALID_MODULE. `file` must outlive the image.
  explicit ElfImage(std::span<const std::byte> file);

  uint64_t bytes() const { return bytes_; }
  uint64_t alignment() const { return alignment_; }
  const std::vector<Segment> &segments() const { return segments_; }
  const std::map<std::string, uint64_t, std::less<>> &symbols() const { return symbols_; }

  /// Whether kernels may write, and run, the page at `offset`.
  bool is_writable(uint64_t offset) const;
  bool is_executable(uint64_t offset) const;

  /// Writes the image over bytes() zeroes at `memory`, as kernels are to see it at `base`.
  void load(std::byte *memory, uint64_t base) const;

private:
  struct Relocation {
    uint64_t offset, value;
    bool adds_base;
  };

  void read_segments();
  void read_sections();

  std::span<const std::byte> file_;
  uint64_t bytes_ = 0, alignment_ = 1;
  uint64_t constant_start_ = 0, constant_end_ = 0; ///< writable only for relocation
  std::vector<Segment> segments_;
  std::vector<Relocation> relocations_;
  std::map<std::string, uint64_t, std::less<>> symbols_;
};

/// Whether `code` reads the CSR `number`. If it does, and `replacement` differs, it is changed to read that instead.
bool redirect_csr_reads(std::span<std::byte> code, uint32_t number, uint32_t replacement);

/// Both are instructions of 32 bits.
void replace_instruction(std::span<std::byte> code, uint32_t instruction, uint32_t replacement);

} // namespace rvx::kmd
