#pragma once

#include <Kokkos_Core.hpp>
#include <gtest/gtest.h>

#include <vector>

class KokkosEnvironment : public testing::Environment {
  void SetUp() override {
    if (!Kokkos::is_initialized())
      Kokkos::initialize();
  }
  void TearDown() override {
    if (Kokkos::is_initialized())
      Kokkos::finalize();
  }
};

static const auto *const kokkos_environment = testing::AddGlobalTestEnvironment(new KokkosEnvironment);

/// The elements of a contiguous View, without the kernels that deep_copy of its type would bring.
template <typename View>
auto values_of(const View &view) {
  std::vector<typename View::non_const_value_type> values(view.span());
  rvx::offload::copy(values.data(), view.data(), values.size() * sizeof values[0]);
  return values;
}

using Ints = std::vector<int>;
