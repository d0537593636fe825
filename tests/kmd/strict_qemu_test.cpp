// What RVX_QEMU_STRICT does. It fails unless that is set, as it must be for every test.
#include "suite.h"

namespace harness {
namespace {

using StrictQemu = Suite;

TEST_F(StrictQemu, FillsTailsAndMaskedElementsWithOnes) {
  const rvxAddress out = allocate();
  run({"show_agnostic_elements", {out}});
  EXPECT_EQ(read(out + 8, 2), (Words{0xffffffff'00000005, 0xffffffff'ffffffff}));
}

// QEMU 7.2 has no such setting, so this does not run on the system's QEMU.
TEST_F(StrictQemu, HalvesTheVectorLength) {
  const rvxAddress out = allocate();
  run({"show_agnostic_elements", {out}});
  const uint64_t asked = attribute(RVX_ATTRIBUTE_VLEN) / 32 + 1;
  EXPECT_EQ(read(out), (asked + 1) / 2);
}

} // namespace
} // namespace harness
