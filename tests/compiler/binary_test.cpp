// Program binaries, bitcode and SPIR-V.
#include "fixture.h"

#include <cstring>
#include <random>

namespace rvx::compiler {
namespace {

using Binary = CompilerTest;
using Spirv = CompilerTest;

TEST_F(Binary, KeepsTheProgramAndItsKind) {
  for (const ProgramKind kind : {ProgramKind::Object, ProgramKind::Executable}) {
    const Program saved = compile_source(target, simple_kernel, "", {}, kind).value();
    const std::string binary = save_binary(saved);
    EXPECT_EQ(inspect_binary(binary).value(), kind);
    const Program loaded = load_binary(target, binary).value();
    EXPECT_EQ(loaded.key, saved.key);
    EXPECT_EQ(loaded.kernels.size(), saved.kernels.size());
    EXPECT_EQ(save_binary(loaded), binary);
  }
}

TEST_F(Binary, OfVersionOneBuildsForAnyDevice) {
  for (const Target &other : {target, Target{.isa = "rv64gc", .vlen = 0, .stack_bytes = 1 << 20}}) {
    const Program program = load_binary(other, sample("version1.bin")).value();
    EXPECT_EQ(program.kernels.at(0).arguments.at(0).name, "out");
    EXPECT_EQ(program.global_bytes, 4U);
    EXPECT_TRUE(succeeds(build_kernel(other, program, "count", {})));
  }
}

// LLVM 19 wrote the call with the kernel's calling convention, which later versions take for a broken module.
TEST_F(Binary, FromLlvm19MayHaveAKernelThatCallsAKernel) {
  const Program program = load_binary(target, sample("llvm19_kernel_calls_kernel.bin")).value();
  EXPECT_EQ(program.kernels.size(), 2U);
  EXPECT_TRUE(succeeds(build_kernel(target, program, "outer", {})));
}

TEST_F(Binary, IsRefusedAfterAnyDamage) {
  const std::string binary = sample("version1.bin");
  for (size_t at = 0; at < binary.size(); ++at) {
    std::string changed = binary;
    changed[at] ^= 1 << at % 8;
    ASSERT_TRUE(fails(inspect_binary(changed), Kind::InvalidBinary, "binary")) << at;
    ASSERT_TRUE(fails(inspect_binary(binary.substr(0, at)), Kind::InvalidBinary, "binary")) << at;
  }
  EXPECT_TRUE(fails(inspect_binary(binary + " "), Kind::InvalidBinary, "corrupt"));
  std::string later = binary;
  later[8] = 9;
  EXPECT_TRUE(fails(load_binary(target, later), Kind::InvalidBinary, "version 9"));
}

TEST_F(Binary, MayBePlainBitcode) {
  const std::string bitcode = build(simple_kernel).value().bitcode;
  EXPECT_EQ(load_binary(target, bitcode).value().kernels.at(0).name, "k");
  EXPECT_TRUE(fails(load_binary(target, bitcode.substr(0, 400)), Kind::InvalidBinary, "bitcode"));

  set("RVX_COMPILE_MEMORY", "512");
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 20; ++round) {
    std::string damaged = bitcode;
    for (int i = 0; i < 4; ++i)
      damaged[4 + random() % (damaged.size() - 4)] = static_cast<char>(random());
    const Outcome<Program> loaded = load_binary(target, damaged);
    refused += !loaded;
    EXPECT_TRUE(loaded || !loaded.error().log.empty());
  }
  EXPECT_GT(refused, 10);
}

TEST_F(Spirv, ListsSpecializationConstants) {
  const std::vector<SpecConstant> constants = inspect_spirv(sample("constants.spv")).value();
  std::vector<std::tuple<uint32_t, uint32_t, uint64_t>> found;
  for (const SpecConstant &constant : constants)
    found.emplace_back(constant.id, constant.size, constant.value);
  EXPECT_EQ(found, (decltype(found){{1, 1, 0}, {2, 4, 20}, {3, 8, 0x300000003}}));
}

TEST_F(Spirv, MalformedModulesGiveALog) {
  const std::string module = sample("constants.spv");
  for (const std::string &bad : {std::string(), std::string(64, 'x'), module.substr(0, 20), module + "x",
                                 module.substr(0, module.size() - 4), module + std::string(4, '\0')})
    EXPECT_TRUE(fails(compile_spirv(target, bad, "", {}, ProgramKind::Executable), Kind::InvalidBinary, "SPIR-V"));

  // Whole in its outline, but with an id bound that its ids exceed.
  std::string invalid = module;
  std::memcpy(invalid.data() + 12, "\2\0\0", 4);
  ASSERT_TRUE(succeeds(inspect_spirv(invalid)));
  EXPECT_TRUE(fails(compile_spirv(target, invalid, "", {}, ProgramKind::Executable), Kind::InvalidBinary, "SPIR-V"));
}

TEST_F(Spirv, NeedsATranslatorThatWorks) {
  EXPECT_NE(spirv_versions(), "");
  set("RVX_LLVM_SPIRV", folder / "absent");
  EXPECT_EQ(spirv_versions(), "");
  const auto compile = [&] { return compile_spirv(target, sample("constants.spv"), "", {}, ProgramKind::Executable); };
  EXPECT_TRUE(fails(compile(), Kind::Failed, "llvm-spirv"));
  set("RVX_LLVM_SPIRV", write("crashing", "#!/bin/sh\necho unsupported >&2\nkill -ABRT $$\n"));
  fs::permissions(folder / "crashing", fs::perms::owner_all);
  EXPECT_TRUE(fails(compile(), Kind::InvalidBinary, "unsupported"));
}

} // namespace
} // namespace rvx::compiler
