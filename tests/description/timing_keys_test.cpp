// The key `cpu`, the keys that override its timing, and `--set`.
#include "rvx/description/description.h"

#include <gtest/gtest.h>

namespace rvx::description {
namespace {

constexpr uint64_t kib = 1024, mib = 1024 * kib;
const std::string x60 = "cpu = 'spacemit-x60'\n", plain = "isa = 'rv64gcv'\n";

Result<Device> attempt(const std::string &lines, const std::vector<std::string_view> &settings = {}) {
  return parse("version = 1\n" + lines, "/parts/d.toml", settings);
}

Device read(const std::string &lines, const std::vector<std::string_view> &settings = {}) {
  const auto device = attempt(lines, settings);
  EXPECT_TRUE(device) << device.error();
  return device.value();
}

void expect_refusal(const Result<Device> &device, const std::string &pattern) {
  ASSERT_FALSE(device) << pattern;
  EXPECT_TRUE(testing::internal::RE::PartialMatch(device.error(), pattern)) << device.error();
}

TEST(CpuKey, GivesTheIsaAndVlenUnlessTheyAreStated) {
  const Device device = read("cpu = ' SiFive_X280 '");
  EXPECT_EQ(std::tuple(device.cpu, device.timing.cpu, device.vlen), std::tuple("sifive-x280", "sifive-x280", 512U));
  EXPECT_TRUE(device.isa.has("zvfh") && device.isa.has("zbb") && !device.isa.has("zbs"));
  EXPECT_EQ(read("cpu = 'sifive-x280'\nvlen = 128").vlen, 128U);
  EXPECT_EQ(read("cpu = 'sifive-x280'\n" + plain).isa.text, "rv64gcv");
  EXPECT_EQ(read("cpu = 'sifive-x280'\n" + plain).vlen, 512U);
  EXPECT_EQ(read("cpu = 'sifive-x280'\nisa = 'rv64gc'").vlen, 0U);
  EXPECT_EQ(read("cpu = 'sifive-u74'\n" + plain).vlen, 256U);
}

TEST(CpuKey, LeavesOutWhatCannotRun) {
  const Isa isa = read(x60).isa;
  EXPECT_TRUE(isa.has("zicond") && isa.has("zbs") && isa.has("v"));
  EXPECT_FALSE(isa.has("xsmtvdot") || isa.has("svpbmt") || isa.has("zic64b"));
  for (const Cpu &cpu : cpus()) {
    const std::string line = "cpu = '" + std::string(cpu.name) + "'\n";
    EXPECT_EQ(read(line + plain).timing.cpu, cpu.name);
    if (cpu.isa.starts_with("rv64ima"))
      EXPECT_EQ(read(line).isa.has_vectors(), cpu.vlen != 0) << cpu.name;
    else
      expect_refusal(attempt(line), "add a .* such as isa = ");
  }
}

TEST(CpuKey, IsAbsentFromReleasedDescriptions) {
  const Device device = read(plain);
  EXPECT_EQ(std::pair(device.cpu, device.timing.cpu), std::pair(std::string(), std::string("generic")));
  EXPECT_FALSE(device.states_caches);
  EXPECT_TRUE(read(x60).states_caches);
  EXPECT_FALSE(read(plain + "clock = 2GHz").states_caches);
}

TEST(TimingKeys, OverrideEveryFigure) {
  const Timing timing = read(x60 + R"(clock = 2 GHz
datapath_width = "256 bits"
issue_width = 3
window = 96
mispredict_penalty = 0
misses_in_flight = 5
prefetch_lines = 0
memory_latency = 300 cycles # at the new clock
memory_bandwidth = "8 B/cycle"
[l1]
size = 48K
ways = 12
line = 128
latency = 2
[l3]
size = "6 MiB"
latency = "20 ns"
bandwidth = 128 GB/s
[cost.vector_gather]
occupancy = 3
[cost.load]
latency = 7
)")
                            .timing;
  EXPECT_EQ(timing.clock_hz, 2000000000U);
  EXPECT_EQ(std::tuple(timing.datapath_bits, timing.issue_width, timing.window, timing.mispredict_penalty),
            std::tuple(256U, 3U, 96U, 0U));
  EXPECT_EQ(std::pair(timing.misses_in_flight, timing.prefetch_lines), std::pair(5U, 0U));
  EXPECT_DOUBLE_EQ(timing.memory_latency_ns, 150);
  EXPECT_EQ(timing.memory_bytes_per_second, 16000000000U);
  ASSERT_EQ(timing.caches.size(), 3U);
  const Cache &l1 = timing.caches[0], &l2 = timing.caches[1], &l3 = timing.caches[2];
  EXPECT_EQ(std::tuple(l1.bytes, l1.ways, l1.line_bytes, l1.latency), std::tuple(48 * kib, 12U, 128U, 2U));
  EXPECT_EQ(std::tuple(l2.bytes, l2.line_bytes, l2.sharing), std::tuple(512 * kib, 128U, Sharing::Cluster));
  EXPECT_EQ(std::tuple(l3.bytes, l3.latency, l3.bytes_per_cycle, l3.sharing),
            std::tuple(6 * mib, 40U, 64U, Sharing::Device));
  EXPECT_EQ(timing.costs.size(), 2U);
  EXPECT_EQ(timing.costs.at(InstructionClass::VectorGather).occupancy, 3U);
  EXPECT_FALSE(timing.costs.at(InstructionClass::VectorGather).latency);
  EXPECT_EQ(timing.costs.at(InstructionClass::Load).latency, 7U);
}

TEST(TimingKeys, RemoveAndShareCaches) {
  EXPECT_EQ(read(x60 + "l2.size = 0").timing.caches.size(), 1U);
  EXPECT_EQ(read(x60 + "l1.size = 0").timing.caches.size(), 0U);
  EXPECT_EQ(read(x60 + "l2.shared = false").timing.caches[1].sharing, Sharing::Private);
  EXPECT_EQ(read(x60 + "l1.shared = 'Cluster'").timing.caches[0].sharing, Sharing::Cluster);
  EXPECT_EQ(read(x60 + "l1.shared = true").timing.caches[1].sharing, Sharing::Device);
}

TEST(TimingKeys, TakeUnitsAsTheyAreTyped) {
  for (const std::string clock :
       {"'1.8 GHz'", "1.8GHz", "1800 mhz", "'1.8G'", "1_800_000_000", "1.8e9", "'1.8\u00a0GHz'"})
    EXPECT_EQ(read(plain + "clock = " + clock).timing.clock_hz, 1800000000U) << clock;
  for (const std::string latency : {"80ns", "'0.08 µs'", "'0.08 US'", "128 Cycles"})
    EXPECT_DOUBLE_EQ(read(x60 + "memory_latency = " + latency).timing.memory_latency_ns, 80) << latency;
  for (const std::string rate : {"12.8 GB/s", "'12800MB/s'", "'12.8 gb / sec'", "8 bytes/cycle"})
    EXPECT_EQ(read(x60 + "memory_bandwidth = " + rate).timing.memory_bytes_per_second, 12800000000U) << rate;
  EXPECT_EQ(read(x60 + "memory_bandwidth = 2 GiB/s").timing.memory_bytes_per_second, 2048 * mib);
}

TEST(TimingKeys, NameTheLineAndTheCure) {
  const std::vector<std::pair<std::string, const char *>> mistakes{
      {"cpu = 'spacemit-x6'", "2: unknown cpu 'spacemit-x6'; write 'spacemit-x60' if"},
      {"cpu = 'X280'", "2: .*write 'sifive-x280' if"},
      {"cpu = 'pentium'", "2: unknown cpu 'pentium'; write one of .*sifive-p670"},
      {"cpu = 'rocket-rv64'", "2: .*too few extensions"},
      {x60 + "clock = 1600", "3: 'clock' cannot be '1600'; write a frequency .* with its unit"},
      {x60 + "clock = '1,6 GHz'", "3: 'clock' cannot be"},
      {x60 + "clock = nan", "3: 'clock' cannot be"},
      {x60 + "clock = true", "3: 'clock' has the wrong type"},
      {x60 + "datapath_width = 96", "3: .*power of two"},
      {x60 + "issue_width = 0", "3: .*from 1 to 16"},
      {x60 + "memory_latency = 100", "3: .*with its unit"},
      {x60 + "memory_bandwidth = '10 Gbit/s'", "3: .*such as .10.6 GB/s"},
      {x60 + "[l1]\nways = 4\nsize = 1000",
       "5: l1 cannot hold 1000 bytes in 4 ways .* multiple of 256 bytes, such as 1 KiB"},
      {x60 + "[l2]\nways = 7", "4: l2 cannot hold 512 KiB in 7 ways"},
      {x60 + "[l1]\nline = 48", "4: .*power of two, such as 32"},
      {x60 + "[l2]\nline = 32", "4: .*shorter lines .* at least 64"},
      {x60 + "[l1]\nshared = true\n[l2]\nshared = false", "6: l2 cannot be less shared"},
      {x60 + "[l1]\nshared = 'yes'", "4: .*write .private., .cluster. or .device."},
      {x60 + "[l1]\nlatency = 0", "4: .*from 1 to 10000 cycles"},
      {x60 + "[l1]\nbandwidth = 16", "4: .*remove it"},
      {x60 + "[l3]\nsize = 4M", "3: 'latency' is missing"},
      {x60 + "[l4]\nsize = 4M", "3: there is no l3 before l4"},
      {x60 + "[cost.vector_gahter]", "3: unknown key .*write 'vector_gather'"},
      {x60 + "[cost]\nload = 3", "4: .*starts with .cost.load."}};
  for (const auto &[lines, pattern] : mistakes)
    expect_refusal(attempt(lines), std::string("^/parts/d.toml:") + pattern);
}

TEST(Settings, OverrideKeysOfAnyType) {
  const Device device = read(x60 + "vlen = 128\n[l1]\nsize = 8K\nways = 2",
                             {"vlen=256", " VLEN = 512 ", "cores=16", "L1.Size=16 KiB", "paging=False", "name=2 # b",
                              "vendor=123", "global-memory=1G", "isa=rv64gcv", "abi='lp64f'", "clock=2.5GHz",
                              "cost.load.latency=9", "csr=[{number = 0xcc0, value = 1}]"});
  EXPECT_EQ(std::tuple(device.vlen, device.cores, device.paging), std::tuple(512U, 16U, false));
  EXPECT_EQ(std::pair(device.timing.caches[0].bytes, device.timing.caches[0].ways), std::pair(16 * kib, 2U));
  EXPECT_EQ(device.name + device.vendor + device.isa.text + device.abi, "2 # b123rv64gcvlp64f");
  EXPECT_EQ(device.global_memory_bytes, 1024 * mib);
  EXPECT_EQ(device.timing.clock_hz, 2500000000U);
  EXPECT_EQ(device.timing.costs.at(InstructionClass::Load).latency, 9U);
  EXPECT_EQ(device.csrs.size(), 1U);
  EXPECT_EQ(read(plain + "vlen = 300", {"vlen=256"}).vlen, 256U);
}

TEST(Settings, HavePathsFromTheCurrentFolder) {
  EXPECT_EQ(read(plain, {"sysroot=."}).sysroot, std::filesystem::current_path() / ".");
  EXPECT_EQ(read(plain + "backend = 'a.so'", {"cores=1"}).backend_library, "/parts/a.so");
}

TEST(Settings, AreNamedInTheMistakesThatTheyCause) {
  const std::vector<std::pair<std::string_view, const char *>> mistakes{
      {"vlen=300", "'vlen' cannot be 300; write a power"},
      {"vlne=512", "unknown key 'vlne'; write 'vlen'"},
      {"vlen", "there is no value; write KEY=VALUE"},
      {"=1", "unknown key ''"},
      {"vlen=wide", "'vlen' has the wrong type"},
      {"vlen.bits=1", "'vlen' is not a section"},
      {"a.b.c.d=1", "no key has so many dots"},
      {"l1=16K", "write one of its keys, such as l1.size"},
      {"l3.size=4M", "add a setting such as l3.latency=40"},
      {"l1.ways=7", "l1 cannot hold 8 KiB in 7 ways"},
      {"isa=rv64gc", "'vlen' cannot be 256 without a vector unit"}};
  for (const auto &[setting, pattern] : mistakes)
    expect_refusal(attempt(x60 + "vlen = 256\nl1.size = 8K", {"cores=2", setting, "clusters=1"}),
                   "^--set '" + std::string(setting) + "' on d.toml: .*" + pattern);
  expect_refusal(attempt(plain + "vlen = 300", {"cores=2"}), "^/parts/d.toml:3: 'vlen' cannot be 300");
}

} // namespace
} // namespace rvx::description
