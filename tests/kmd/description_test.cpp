// The queries that answer from a description. No device can start here, since RVX_QEMU names no program.
#include "harness.h"

#include <algorithm>
#include <gtest/gtest.h>

namespace harness {
namespace {

using Texts = std::vector<std::string>;

Texts list(rvxDescriptionList which, int ordinal) {
  const char *const *items = nullptr;
  size_t count = 0;
  check(rvxDescriptionGetList(&items, &count, which, ordinal));
  return {items, items + count};
}

const char *described(rvxDeviceString which, int ordinal) {
  const char *value = nullptr;
  check(rvxDescriptionGetString(&value, which, ordinal));
  return value;
}

uint64_t described(rvxDeviceAttribute which, int ordinal) {
  uint64_t value = 0;
  check(rvxDescriptionGetAttribute(&value, which, ordinal));
  return value;
}

// One test, because the list of devices is fixed for the whole process once a device has been asked for.
TEST(Descriptions, AnswerWithoutADevice) {
  const std::string folder = RVX_EXAMPLE_DIR "/custom-device/";
  setenv("RVX_QEMU", "/dev/null", 1);
  setenv("RVX_DEVICE", "rv64imafv", 1);
  const char *const earlier_abi = described(RVX_STRING_ABI, 0);
  setenv("RVX_DEVICE", ("rv64gc," + folder + "device.toml").c_str(), 1);

  EXPECT_STREQ(described(RVX_STRING_ABI, 0), "lp64d");
  EXPECT_STREQ(earlier_abi, "lp64f");
  EXPECT_STREQ(described(RVX_STRING_ISA, 1), "rv64gcv_zbb");
  EXPECT_STREQ(described(RVX_STRING_SYSROOT, 1), "");
  EXPECT_EQ(described(RVX_ATTRIBUTE_VLEN, 0), 0U);
  EXPECT_EQ(described(RVX_ATTRIBUTE_VLEN, 1), 128U);
  EXPECT_EQ(described(RVX_ATTRIBUTE_STACK_BYTES, 1), mib);
  EXPECT_EQ(described(RVX_ATTRIBUTE_GLOBAL_MEMORY_BYTES, 1), 512 * mib);
  EXPECT_EQ(std::ranges::count(list(RVX_LIST_ISA_EXTENSIONS, 0), "zve32f"), 0);
  EXPECT_EQ(std::ranges::count(list(RVX_LIST_ISA_EXTENSIONS, 1), "zve32f"), 1);
  EXPECT_EQ(list(RVX_LIST_BUILTIN_SOURCES, 0), Texts());
  EXPECT_EQ(list(RVX_LIST_BUILTIN_SOURCES, 1), (Texts{folder + "builtins.c", folder + "builtins.cl"}));
  EXPECT_EQ(list(RVX_LIST_BUILTIN_KERNEL_NAMES, 1), Texts{"acme_swap_bytes"});
  EXPECT_EQ(list(RVX_LIST_BUILTIN_KERNEL_FILES, 1), Texts{folder + "swap_bytes.cl"});

  EXPECT_EQ(described(RVX_ATTRIBUTE_STATED_CACHE_BYTES, 0), 0U);
  setenv("RVX_SET", "clock=2GHz\nl2.size=3M\nl2.line=128", 1);
  EXPECT_EQ(described(RVX_ATTRIBUTE_CLOCK_HZ, 0), 2000000000U);
  EXPECT_EQ(described(RVX_ATTRIBUTE_STATED_CACHE_BYTES, 1), 3 * mib);
  EXPECT_EQ(described(RVX_ATTRIBUTE_STATED_CACHE_LINE_BYTES, 1), 128U);

  uint64_t value = 0;
  EXPECT_EQ(rvxDescriptionGetAttribute(&value, RVX_ATTRIBUTE_TIMER_HZ, 0), RVX_ERROR_NOT_SUPPORTED);
  EXPECT_EQ(rvxDescriptionGetAttribute(&value, RVX_ATTRIBUTE_VLEN, 2), RVX_ERROR_NO_DEVICE);
  EXPECT_EQ(rvxDescriptionGetAttribute(nullptr, RVX_ATTRIBUTE_VLEN, 0), RVX_ERROR_INVALID_VALUE);

  rvxDevice refused = nullptr;
  EXPECT_EQ(rvxGetDevice(&refused, 0), RVX_ERROR_NO_DEVICE);
  setenv("RVX_DEVICE", "rv64gcv", 1);
  EXPECT_STREQ(described(RVX_STRING_ISA, 0), "rv64gc");
}

} // namespace
} // namespace harness
