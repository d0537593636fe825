#include "rvx/description/description.h"
#include "suite.h"

#include <map>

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
  // Only the QEMU that the KMD starts is sure to have no more than was described.
  for (const char letter : {'c', 'v'})
    if (const bool is_described = expected.isa.has({&letter, 1}); is_described || text(RVX_STRING_BACKEND) == "qemu")
      EXPECT_EQ(attribute(RVX_ATTRIBUTE_ISA) >> (letter - 'a') & 1, is_described) << letter;
  EXPECT_TRUE(expected.clusters == 0 || expected.cores == 0 || harts() == uint64_t{expected.clusters} * expected.cores);
  size_t total = 0;
  check(rvxMemGetInfo(nullptr, &total, device));
  EXPECT_EQ(total, expected.global_memory_bytes / page * page);
}

TEST_F(Devices, RefuseWhatTheyDoNotOffer) {
  const auto expected = [](rvxDeviceAttribute offer) {
    return attribute(offer) ? RVX_SUCCESS : RVX_ERROR_NOT_SUPPORTED;
  };
  const Session other;
  EXPECT_EQ(rvxMemShare(allocate(page, RVX_MEM_SHAREABLE), context, other.context), expected(RVX_ATTRIBUTE_SHARING));
  size_t count = 0;
  EXPECT_EQ(rvxModuleGetCosts(nullptr, 0, &count, module), expected(RVX_ATTRIBUTE_COUNTERS));
  EXPECT_EQ(rvxDeviceInjectFault(RVX_INJECT_DEVICE_DEATH, device), expected(RVX_ATTRIBUTE_FAULT_INJECTION));
  rvxContext mirror = nullptr;
  EXPECT_EQ(rvxContextCreateMirror(&mirror, context), expected(RVX_ATTRIBUTE_MIRRORS));
  if (mirror)
    check(rvxContextDestroy(mirror));
  expect_device_works();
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
  std::map<uint32_t, uint64_t> csrs;
  for (const auto &csr : described().csrs)
    csrs[csr.number] = csr.value;
  // The kernel reads these two, one after the other.
  const bool has_both = csrs.contains(0xcc0) && csrs.contains(0xfc1);
  EXPECT_EQ(attempt({"show_custom_csrs", {out}}).fault.cause,
            has_both ? RVX_FAULT_NONE : RVX_FAULT_ILLEGAL_INSTRUCTION);
  EXPECT_EQ(read(out, 2), (Words{csrs[0xcc0], has_both ? csrs[0xfc1] : 0}));
}

} // namespace
} // namespace harness
