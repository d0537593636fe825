# shellcheck shell=bash disable=SC2034
# The Debian packages that the project needs, by purpose.

build_packages=(
  ca-certificates ccache clang-22 clinfo cmake curl g++ gcc-riscv64-unknown-elf libclang-22-dev
  libclang-common-22-dev libclang-cpp22-dev libcli11-dev libexpected-dev libgmock-dev libgtest-dev libhwloc-dev
  liblld-22-dev libtomlplusplus-dev libxxhash-dev libzstd-dev lld-22 llvm-22 llvm-22-dev
  ninja-build nlohmann-json3-dev ocl-icd-opencl-dev opencl-clhpp-headers patch picolibc-riscv64-unknown-elf pkg-config
  python3 python3-numpy python3-pyopencl rsync spirv-headers spirv-tools zlib1g-dev
)

# One of each group is enough; the first that the machine's apt offers is installed.
alternative_packages=("llvm-spirv-19 libllvm19")

test_packages=(
  clang-format-22 clang-tidy-22 clblast-tests clpeak dpkg-dev file flake8 gdb-multiarch git libclang-rt-22-dev
  libtrilinos-kokkos-dev llvm-22-tools mypy piglit pocl-opencl-icd python3-mako shellcheck
)

# The Linux driver: its backend includes drm.h, and its test builds the module and boots a virtual machine.
build_packages+=(libdrm-dev)
test_packages+=(kmod make qemu-system-x86 sparse xz-utils)

# Only the tests with the label `full` need these.
full_test_packages=(chromium darktable ffmpeg gegl hashcat python3-opencv x264)

# The C++ library for riscv64 must have the version of the host's. Debian 12's QEMU brings the libraries of the one that
# toolchain/fetch-qemu unpacks. Debian 13 has QEMU 10 itself, and no Oclgrind.
if grep -qsx VERSION_CODENAME=bookworm /etc/os-release; then
  build_packages+=(libstdc++-12-dev-riscv64-cross qemu-system-misc)
  test_packages+=(oclgrind)
else
  build_packages+=(libstdc++-14-dev-riscv64-cross qemu-system-riscv qemu-user)
fi
