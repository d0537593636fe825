// Kokkos 3 declares what a space registers with only after its backends.
#pragma once

namespace Kokkos {
inline size_t rvx_device_index(const InitArguments &settings) {
  return settings.device_id > 0 ? settings.device_id : 0;
}
} // namespace Kokkos

namespace rvx::kokkos {

struct Initializer final : Kokkos::Impl::ExecSpaceInitializerBase {
  void initialize(const Kokkos::InitArguments &settings) override { Rvx::impl_initialize(settings); }
  void finalize(bool) override { Rvx::impl_finalize(); }
  void fence() override { Rvx::impl_static_fence(); }
  void print_configuration(std::ostream &out, bool verbose) override { Rvx::print_configuration(out, verbose); }
};

// Kokkos initialises spaces in the order of these keys. The host's start with 100, and must come first.
inline const int registration = Kokkos::Impl::initialize_space_factory<Initializer>("150_Rvx");

} // namespace rvx::kokkos
