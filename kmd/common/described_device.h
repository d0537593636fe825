#pragma once

#include "rvx/description/description.h"
#include "rvx/kmd.h"

#include <array>
#include <span>

namespace rvx::kmd {

/// Global memory is counted in pages of this size, whatever the backend allocates.
inline constexpr uint64_t counted_page_bytes = 4096;

/// One description, and the answers that it gives without a running device. The text that it hands out points into it,
/// so it cannot be copied or moved.
class DescribedDevice {
public:
  explicit DescribedDevice(description::Device description);
  DescribedDevice(const DescribedDevice &) = delete;

  const description::Device &description() const { return description_; }

  /// Fills in the numbers of clusters and cores that the description leaves to the KMD.
  void choose_topology();

  /// These two are empty for what only a running device knows.
  std::optional<uint64_t> attribute(rvxDeviceAttribute attribute) const;
  std::optional<const char *> text(rvxDeviceString which) const;

  std::span<const char *const> list(rvxDescriptionList which) const;

private:
  description::Device description_;
  std::string core_keys_, emulator_;
  std::array<std::vector<const char *>, RVX_LIST_BUILTIN_KERNEL_FILES + 1> lists_;
};

} // namespace rvx::kmd
