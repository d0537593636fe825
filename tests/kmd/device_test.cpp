#include "rvx/description/description.h"
#include "suite.h"

namespace harness {
namespace {

using Devices = Suite;

rvx::description::Device described() { return rvx::description::load(text(RVX_STRING_DESCRIPTION)).value(); }

TEST_F(Devices, AreAsDescribed) {
  const auto expected = described();
  char name[256];
  check(rvxDeviceGetName(name, sizeof name, device));
  EXPECT_EQ(name, expected.name);
  EXPECT_EQ(rvxDeviceGetName(name, expected.name.size(), device), RVX_ERROR_INVALID_VALUE);
  EXPECT_EQ(text(RVX_STRING_VENDOR), expected.vendor);
  EXPECT_EQ(text(RVX_STRING_ABI), expected.abi);
  EXPECT_EQ(attribute(RVX_ATTRIBUTE_VENDOR_ID), expected.vendor_id);
  EXPECT_EQ(attribute(RVX_ATTRIBUTE_MAX_THREADS_PER_BLOCK), expected.max_work_group_size);
  EXPECT_EQ(attribute(RVX_ATTRIBUTE_VLEN), expected.vlen);
  EXPECT_EQ(attribute(RVX_ATTRIBUTE_PAGING), expected.paging);
  EXPECT_EQ(attribute(RVX_ATTRIBUTE_ISA) >> ('c' - 'a') & 1, expected.isa.has("c"));
  EXPECT_EQ(attribute(RVX_ATTRIBUTE_ISA) >> ('v' - 'a') & 1, expected.isa.has("v"));
  EXPECT_TRUE(expected.cores == 0 || harts() == uint64_t{expected.clusters} * expected.cores);
  size_t total = 0;
  check(rvxMemGetInfo(nullptr, &total, device));
  EXPECT_EQ(total, expected.global_memory_bytes);
}

TEST_F(Devices, EndWithTheList) {
  int count = 0;
  check(rvxGetDeviceCount(&count));
  rvxDevice beyond = nullptr;
  EXPECT_EQ(rvxGetDevice(&beyond, count), RVX_ERROR_NO_DEVICE);
  EXPECT_EQ(rvxGetDevice(&beyond, -1), RVX_ERROR_NO_DEVICE);
}

TEST_F(Devices, AnswerForTheirOwnCsrsOnly) {
  const rvxAddress out = allocate();
  const bool has_csrs = !described().csrs.empty();
  EXPECT_EQ(attempt({"show_custom_csrs", {out}}).fault.cause,
            has_csrs ? RVX_FAULT_NONE : RVX_FAULT_ILLEGAL_INSTRUCTION);
  EXPECT_EQ(read(out, 2), has_csrs ? (Words{42, 0xfedcba9876543210}) : (Words{0, 0}));
}

} // namespace
} // namespace harness
