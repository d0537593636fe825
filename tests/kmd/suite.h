// The suite that every backend and every kind of device has to pass. RVX_DEVICE says which one it runs on.
// It is installed as rvx-kmd-suite. A test skips if the device does not offer what it needs.
#pragma once

#include "harness.h"

#include <gtest/gtest.h>

namespace harness {

class Suite : public testing::Test, public Session {
protected:
  bool last_error_has(const char *words) const {
    return std::string(rvxGetLastError()).find(words) != std::string::npos;
  }

  void expect_device_works() const {
    const rvxAddress counter = allocate();
    run({"increment", {counter}, {100, 1, 1}});
    EXPECT_EQ(read(counter), 100U);
    check(rvxMemFree(counter, context));
  }
};

#define NEEDS(which)                                                                                                   \
  if (attribute(RVX_ATTRIBUTE_##which) == 0)                                                                           \
  GTEST_SKIP() << "the device has no " #which

#define NEEDS_EXTENSION(letter)                                                                                        \
  if ((attribute(RVX_ATTRIBUTE_ISA) >> ((letter) - 'a') & 1) == 0)                                                     \
  GTEST_SKIP() << "the device lacks the extension " #letter

} // namespace harness
