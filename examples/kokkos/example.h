#pragma once

#include <Kokkos_Core.hpp>

#include <cstdio>

/// Runs `example`, which returns whether its result is right, and makes sure that its loops ran on the device.
template <typename Example>
int run_example(int argc, char **argv, const Example &example) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  bool passed = example();
  Kokkos::fence();
  const unsigned long long launches = rvx::offload::completed_launches();
  std::printf("%llu launches ran on %s\n", launches, rvx::offload::device_info().name.c_str());
  passed = passed && launches > 0;
  std::puts(passed ? "passed" : "FAILED");
  return passed ? 0 : 1;
}
