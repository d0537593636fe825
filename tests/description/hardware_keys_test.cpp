// The keys for a vendor's own instructions and memories.
#include "rvx/description/description.h"

#include <gtest/gtest.h>
#include <random>

namespace rvx::description {
namespace {

const std::filesystem::path sample = std::filesystem::path(RVX_TEST_DIR) / "hardware/operands/device.toml";

Result<Device> with(const std::string &lines, const std::string &isa = "rv64gcv") {
  return parse("version = 1\nisa = '" + isa + "'\n" + lines, sample);
}

std::string instruction(const std::string &encoding, const std::string &more = "") {
  return "[[instruction]]\nname = 'op'\nmodel = 'models.c'\nencoding = '" + encoding + "'\n" + more + "\n";
}

void expect_refusal(const Result<Device> &device, const char *words) {
  ASSERT_FALSE(device) << words;
  EXPECT_NE(device.error().find(words), std::string::npos) << device.error();
}

TEST(Instructions, AreReadAsManualsDrawThem) {
  for (const char *encoding : {"0000001 rs2 rs1 ?10 rd 0001011", "| 000_0001 | RS2 | RS1 | ? 10 | RD | 00010,11 |"}) {
    const InstructionForm form = with(instruction(encoding, "latency = '3 cycles'")).value().instructions.at(0).form;
    EXPECT_EQ(std::pair(form.match, form.mask), std::pair(0x0200200bU, 0xfe00307fU));
    EXPECT_EQ(std::tuple(form.low_bit(Operand::Rd), form.low_bit(Operand::Rs1), form.low_bit(Operand::Rs2)),
              std::tuple(7U, 15U, 20U));
    EXPECT_EQ(form.cost.latency, 3U);
    EXPECT_EQ(form.kind, InstructionClass::Integer);
  }
}

TEST(Instructions, MatchJustTheWordsOfTheirPattern) {
  std::mt19937 random(16);
  for (int round = 0; round < 100; ++round) {
    std::string pattern;
    for (int bit = 0; bit < 25; ++bit)
      pattern += "01????"[random() % 6];
    pattern += "0101011";
    const InstructionForm form = with(instruction(pattern)).value().instructions.at(0).form;
    std::string word = pattern;
    for (char &bit : word)
      bit = bit == '?' ? "01"[random() % 2] : bit;
    const size_t flipped = random() % word.size();
    EXPECT_TRUE(form.matches(std::stoul(word, nullptr, 2))) << pattern;
    word[flipped] ^= 1;
    EXPECT_EQ(form.matches(std::stoul(word, nullptr, 2)), pattern[flipped] == '?') << pattern;
  }
}

TEST(Instructions, WithMistakesAreRefused) {
  expect_refusal(with(instruction("000001 rs2 rs1 000 rd 0001011")), "has 31 bits");
  expect_refusal(with(instruction("funct7 rs2 rs1 000 rd 0001011")), "cannot have 'funct7'");
  expect_refusal(with(instruction("imm7 rs1 rs1 000 rd 0001011")), "'rs1' twice");
  expect_refusal(with(instruction("imm25 0001001")), "opcode of a 32-bit instruction");
  expect_refusal(with(instruction("imm27 01011")), "opcode of a 32-bit instruction");
  expect_refusal(with(instruction("imm15 vd rd 0001011")), "several destinations");
  expect_refusal(with(instruction("imm20 vd 0001011"), "rv64gc"), "names a vector register");
  expect_refusal(with(instruction("imm20 fd 0001011"), "rv64imac"), "names a floating-point register");
  expect_refusal(with(instruction("imm20 vd 0001011", "class = 'load'")), "does not suit");
  expect_refusal(with(instruction("imm20 rd 0001011", "class = 'multiply_32'")), "'multiply32'");
  expect_refusal(with(instruction("imm20 rd 0001011") + instruction("1 imm24 0001011")), "would be both");
}

TEST(Memories, AreRead) {
  const Device device = with("local_memory = 64K\ncoherent = false\nhost_mapping = true\n"
                             "[scratchpad]\naddress = 0x7000_0000\nstride = 1M\n"
                             "[[register_window]]\naddress = 0x1000\nread_only = true\n"
                             "[[csr]]\nnumber = 0x800\nvalue = 1\nwritable = 0xf0")
                            .value();
  EXPECT_EQ(std::pair(device.scratchpad->address, device.scratchpad->stride), std::pair(0x7000'0000UL, 1UL << 20));
  EXPECT_TRUE(device.windows.at(0).read_only);
  EXPECT_EQ(device.csrs.at(0).writable, 0xf0U);
  EXPECT_FALSE(device.coherent || device.host_mapping);
}

TEST(Memories, LeaveTheKeyOfTheCoresWindowAlone) { EXPECT_EQ(with("window = 64").value().timing.window, 64U); }

TEST(Memories, WithMistakesAreRefused) {
  expect_refusal(with("[scratchpad]\naddress = 0x1000"), "add that key");
  expect_refusal(with("local_memory = 64K\n[scratchpad]\naddress = 0x1000\nstride = 4K"), "cannot be 4 KiB apart");
  expect_refusal(with("[[register_window]]\naddress = 0x1010"), "multiple of 4096");
  expect_refusal(with("[[register_window]]\naddress = 0"), "'address' cannot be 0");
  expect_refusal(with("[[csr]]\nnumber = 0xcc0\nvalue = 1\nwritable = true"), "read-only");
}

} // namespace
} // namespace rvx::description
