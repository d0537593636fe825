// ISA strings as people paste them. LLVM's own parser is the oracle for the tables that were made from it.
#include "rvx/description/description.h"

#include <gtest/gtest.h>
#include <llvm/TargetParser/RISCVISAInfo.h>
#include <random>

namespace rvx::description {
namespace {

using Names = std::vector<std::string>;
const std::string attach = "\n[attach]\nmemory = 'm'\ndoorbell = 'd'";

Device read(const std::string &lines) {
  const Result<Device> device = parse("version = 1\n" + lines, "part.toml");
  if (!device)
    throw std::runtime_error(device.error());
  return *device;
}

std::string refusal(const std::string &lines) {
  const Result<Device> device = parse("version = 1\nisa = 'rv64gcv'\n" + lines, "part.toml");
  return device ? "" : device.error();
}

std::unique_ptr<llvm::RISCVISAInfo> llvm_parse(const std::string &text) {
  return llvm::expectedToOptional(llvm::RISCVISAInfo::parseArchString(text, false)).value_or(nullptr);
}

TEST(PastedIsa, MayComeFromAnywhere) {
  for (const char *value :
       {R"("isa\t\t: rv64imafdch_zicbom_zba_sstc_svpbmt\n")", "'rv64acdfimsu_zicbom_zba'",
        "'-march=rv64imafdc_zicbom1p0_zba1'", "'RV64IMAFDC + Zicbom + Zba'",
        R"('riscv,isa = "rv64imafdc_zicbom_zba";')", "\"\"\"\nrv64imafdc_zicbom_\r\n  zba_zba\"\"\"",
        R"(["i", "m", "a", "f", "d", "c", "zicbom", "zba", "sscofpmf"])"}) {
    const Device device = read(std::string("isa = ") + value);
    EXPECT_EQ(device.isa.text, "rv64imafdc_zicbom_zba") << value;
    EXPECT_TRUE(device.isa.not_in_llvm.empty() && device.warnings.empty()) << value;
  }
}

TEST(PastedIsa, MayHaveAnyLength) {
  std::string text = "rv64gc";
  for (int i = 0; i < 20000; ++i)
    text += "_xacme" + std::to_string(i) + "x";
  const Isa isa = read("isa = '" + text + "_zbb'").isa;
  EXPECT_EQ(isa.text, "rv64gc_zbb");
  EXPECT_EQ(isa.not_in_llvm.size(), 20000U);
}

TEST(PastedIsa, MayBeAProfile) {
  for (const char *name : {"rva23u64", "RVA23", "rva23s64"}) {
    const Device device = read("isa = '" + std::string(name) + "'");
    EXPECT_TRUE(device.isa.has("v") && device.isa.has("zicond") && device.isa.has("zvbb") && !device.isa.has("h"));
    EXPECT_EQ(device.vlen, 128U);
  }
  EXPECT_FALSE(read("isa = 'rva22u64'").isa.has_vectors());
  EXPECT_TRUE(read("isa = 'rva22u64_v_zfh'").isa.has("zfh"));
}

TEST(PastedIsa, SaysWhatIsLeftUnusedAndWhy) {
  const std::string line = "isa = 'rv64gqcbpvh_sstc_zic64b_xsmtvdot_xacme'";
  const Isa emulated = read(line).isa, attached = read(line + attach).isa;
  EXPECT_EQ(emulated.text, "rv64gcbv");
  EXPECT_EQ(emulated.ignored, (Names{"h", "sstc", "zic64b"}));
  EXPECT_EQ(emulated.not_in_llvm, (Names{"p", "xacme"}));
  EXPECT_EQ(emulated.not_in_qemu, (Names{"q", "xsmtvdot"}));
  EXPECT_EQ(attached.text, "rv64gqcbv_xsmtvdot");
  EXPECT_EQ(attached.not_in_qemu, Names{});
  EXPECT_TRUE(read("isa = 'rv64imaq'").isa.has_doubles()) << "which Q implies";
}

TEST(PastedIsa, GetsWarningsForWhatMayNotBeMeant) {
  const auto warning = [](const std::string &lines) { return testing::PrintToString(read(lines).warnings); };
  EXPECT_NE(warning("isa = 'rv64gc_zicnod'").find("write 'zicond'"), std::string::npos);
  EXPECT_NE(warning("isa = 'rv64gcv0p7'").find("draft"), std::string::npos);
  EXPECT_NE(warning("isa = 'rv64imafdcvxthead'").find("draft"), std::string::npos);
  EXPECT_EQ(warning("isa = 'rv64i2p0m2p0a2p0f2p0d2p0c2p0xv5-1p1'"), "{}");
  EXPECT_NE(warning("isa = 'rv64gcv_zvl128b'").find("add vlen = 128"), std::string::npos);
  EXPECT_EQ(read("isa = 'rv64gcv_zvl128b'").vlen, 256U) << "as it was released";
  for (const char *lines : {"isa = 'rv64gcv_zvl128b'\nvlen = 256", "isa = 'rv64gcv_zvl128b_zvl512b'", "isa = 'rv64gcv'",
                            "isa = 'rv64gc_xrocket'", "cpu = 'spacemit-x60'"})
    EXPECT_EQ(warning(lines), "{}") << lines;
}

TEST(PastedIsa, AgreesWithLlvm) {
  Names known;
  for (const std::string &feature : llvm_parse("rv64i")->toFeatures(true))
    if (llvm_parse("rv64im_zve32x_" + feature.substr(1)) && feature.substr(1) != "a")
      known.push_back(feature.substr(1));
  ASSERT_GT(known.size(), 150U);
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 1000; ++round) {
    std::ranges::shuffle(known, random);
    std::string text = "rv64ima";
    for (size_t i = 0, count = random() % 24; i < count; ++i)
      text += "_" + known[i];
    const auto theirs = llvm_parse(text);
    const Result<Isa> ours = parse_isa(text);
    ASSERT_EQ(ours.has_value(), theirs != nullptr) << text << (ours ? "" : ours.error());
    refused += !ours;
    if (!ours)
      continue;
    EXPECT_EQ(ours->least_vlen(), theirs->getMinVLen()) << text;
    for (const std::string &name : ours->extensions)
      EXPECT_TRUE(name == "zicsr" || theirs->hasExtension(name)) << text << ": " << name;
    for (const char *name : {"f", "d", "v", "zve32x", "zve64d", "zfhmin", "zbb", "zca"})
      EXPECT_EQ(ours->has(name), theirs->hasExtension(name)) << text << ": " << name;
    EXPECT_TRUE(llvm_parse(ours->text)) << text;
    EXPECT_TRUE(llvm_parse(parse_isa(text, {.to_qemus_extensions = true}).value().text)) << text;
  }
  EXPECT_GT(refused, 100);
  EXPECT_LT(refused, 700);
}

TEST(Vlen, IsFittedOnlyToQemu) {
  for (const auto &[lines, described, emulated] :
       {std::tuple{"isa = 'rv64gcv_zvl4096b'", 4096U, 1024U}, {"isa = 'rv64imac_zve32x'\nvlen = 64", 64U, 128U}}) {
    Device device = read(lines), attached = read(lines + attach);
    EXPECT_EQ(device.vlen, described);
    fit_to_qemu(device);
    fit_to_qemu(attached);
    EXPECT_EQ(std::pair(device.vlen, attached.vlen), std::pair(emulated, described));
    EXPECT_LE(llvm_parse(device.isa.text)->getMinVLen(), emulated);
    EXPECT_EQ(std::pair(device.warnings.size(), attached.warnings.size()), std::pair(size_t{1}, size_t{0}));
  }
}

TEST(Mmu, IsWrittenAsLinuxShowsIt) {
  EXPECT_EQ(read("isa = 'rv64gc'").mmu, std::nullopt);
  for (const auto &[text, mmu] : {std::pair{"Sv39", Mmu::Sv39}, {"riscv,sv48", Mmu::Sv48}, {"sv57", Mmu::Sv48}})
    EXPECT_EQ(read(std::string("isa = 'rv64gc'\nmmu = '") + text + "'").mmu, mmu);
}

TEST(Hints, NeverNameAKeyOfAnotherMeaning) {
  EXPECT_TRUE(refusal("dlen = 128").ends_with("write 'datapath_width'"));
  EXPECT_TRUE(refusal("vlenb = 32").ends_with("counts bits and not bytes"));
  EXPECT_TRUE(refusal("stack-memroy = 1").ends_with("write 'stack_memory'"));
  for (const char *key : {"elen", "flen", "xlen", "mlen", "slen", "l5", "l1i", "fpu", "dma", "memory", "block", "host",
                          "local_memory_latency", "vendor_extensions", "cache", "isa_version", "icache", "pmu"}) {
    const std::string message = refusal(std::string(key) + " = 1");
    EXPECT_NE(message.find("unknown key"), std::string::npos) << message;
    EXPECT_EQ(message.find("; write '"), std::string::npos) << message;
  }
}

} // namespace
} // namespace rvx::description
