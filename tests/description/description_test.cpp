#include "rvx/description/description.h"
#include "rvx/support/files.h"

#include <gtest/gtest.h>
#include <random>

namespace rvx::description {
namespace {

namespace fs = std::filesystem;
const fs::path sample = fs::path(RVX_TEST_DIR) / "description/version-1/device.toml";
constexpr uint64_t mib = 1 << 20;

Result<Device> parse_after_version(const std::string &lines) { return parse("version = 1\n" + lines, sample); }

TEST(Description, ReadsFormatVersion1) {
  const Device device = load(sample.string()).value();
  const fs::path folder = sample.parent_path();
  EXPECT_EQ(device.name, "Sample 1");
  EXPECT_EQ(device.vendor, "Example Silicon");
  EXPECT_EQ(device.vendor_id, 0x1abcdU);
  EXPECT_EQ(std::tuple(device.clusters, device.cores, device.vlen), std::tuple(4U, 2U, 512U));
  EXPECT_EQ(device.max_work_group_size, 64U);
  EXPECT_EQ(device.isa.text + " " + device.abi, "rv64imafv_zba lp64f");
  EXPECT_EQ(device.global_memory_bytes, 1536 * mib);
  EXPECT_EQ(device.local_memory_bytes, 65536U);
  EXPECT_EQ(device.stack_bytes, 8 * mib);
  EXPECT_FALSE(device.paging || device.host_mapping);
  EXPECT_TRUE(fs::equivalent(device.sysroot, folder) && fs::equivalent(device.toolchain, folder.parent_path()));
  EXPECT_EQ(device.builtin_sources, std::vector{folder / "functions.cl"});
  EXPECT_EQ(device.builtin_kernels.at(0).name, "clear");
  EXPECT_EQ(device.builtin_kernels.at(0).file, folder / "functions.cl");
  EXPECT_EQ(device.csrs.at(0).number, 0xcc0U);
  EXPECT_EQ(device.csrs.at(0).value, 0xffff000000000001);
  const Attachment attach = device.attach.value();
  EXPECT_EQ(attach.memory, "/dev/uio0");
  EXPECT_EQ(attach.doorbell, folder / "doorbell.sock");
  EXPECT_EQ(std::pair(attach.offset, attach.size), std::pair(uint64_t{4096}, 2048 * mib));
}

TEST(Description, HasPresets) {
  EXPECT_EQ(presets(), (std::vector<std::string>{"agent", "rv64gc", "rv64gcv", "rv64imafv", "rva23", "sifive-x280",
                                                 "spacemit-x60"}));
  const auto devices = load_list("RV64GC, rv64imafv,").value();
  ASSERT_EQ(devices.size(), 2U);
  EXPECT_EQ(devices[0].vlen, 0U);
  EXPECT_EQ(devices[1].abi, "lp64f");
  EXPECT_TRUE(devices[1].isa.has_doubles() && !devices[1].isa.has("c"));
  const Device preferred = load_list("").value().at(0);
  EXPECT_EQ(std::tuple(preferred.name, preferred.vlen, preferred.global_memory_bytes),
            std::tuple("rv64gcv", 256U, 4096 * mib));
}

TEST(Description, IsOneFileEvenWithACommaInItsName) {
  const fs::path path = fs::path(testing::TempDir()) / ("rv64gc, " + std::to_string(getpid()) + ".toml");
  ASSERT_TRUE(replace_file(path, "version = 1\nisa = 'rv64ima'"));
  const auto devices = load_list(path.string());
  fs::remove(path);
  ASSERT_EQ(devices.value().size(), 1U);
  EXPECT_EQ(devices->front().abi, "lp64");
  EXPECT_EQ(devices->front().name, path.stem());
}

TEST(Description, TakesWhatEditorsAndPeopleWrite) {
  const auto device = parse("\xef\xbb\xbfversion = 1\r\nisa = ' RV64GCV '\r\nabi = 'LP64D'\rcores = 'Auto'\r\n"
                            "global_memory = 512M # unquoted\r\nstack_memory=1_048_576",
                            "windows.toml");
  ASSERT_TRUE(device) << device.error();
  EXPECT_EQ(device->isa.text + device->abi, "rv64gcvlp64d");
  EXPECT_EQ(device->global_memory_bytes, 512 * mib);
  EXPECT_EQ(device->stack_bytes, mib);
}

TEST(Description, NamesItsBackend) {
  const auto library_of = [](const std::string &lines) {
    return parse_after_version("isa = 'rv64gc'\n" + lines).value().backend_library;
  };
  const std::string attach = "\n[attach]\nmemory = 'm'\ndoorbell = 'd'";
  EXPECT_EQ(library_of(""), "");
  EXPECT_EQ(library_of("backend = ' QEMU '"), "");
  EXPECT_EQ(library_of("backend = 'Attach'" + attach), "");
  EXPECT_EQ(library_of("backend = 'libMine.so.1'"), sample.parent_path() / "libMine.so.1");
  EXPECT_EQ(library_of("backend = ' out/qemu '"), sample.parent_path() / "out/qemu");
  EXPECT_EQ(library_of("backend = '/opt/my card/lib.so'" + attach), "/opt/my card/lib.so");
}

TEST(Size, HasManySpellings) {
  for (const char *text :
       {"512M", "512 MiB", "512MB", " 512 mb ", "512Mi", "0.5G", "524288k", "536870912", "536870912 B"})
    EXPECT_EQ(parse_size(text).value_or(0), 512 * mib) << text;
  for (const char *text : {"", "M", "-1", "1.5", "1,5G", "1.2.3M", "5 Mbit", "1e9", "99999999999T", "12 MiB more"})
    EXPECT_FALSE(parse_size(text)) << text;
}

TEST(Isa, IsNormalized) {
  for (const auto &[written, normal] : {std::pair{"RV64IMAFDC_Zicsr_Zifencei", "rv64imafdc_zicsr_zifencei"},
                                        {"rv64i2p1_m2p0_a2p1_v1p0_zvl512b1p0", "rv64imav_zvl512b"},
                                        {"rv64gvc", "rv64gcv"},
                                        {"rv64gczba_zba_zfhmin", "rv64gc_zba_zfhmin"}})
    EXPECT_EQ(parse_isa(written).value().text, normal);
  const Isa embedded = parse_isa("rv64ima_zve32f").value();
  EXPECT_TRUE(embedded.has_vectors() && embedded.has("f") && !embedded.has_doubles());
  EXPECT_EQ(parse_after_version("isa = 'rv64gcv_zvl512b'").value().vlen, 512U);
}

TEST(Description, NamesTheLineAndTheCure) {
  const std::string isa = "isa = 'rv64gcv'\n";
  const std::vector<std::pair<std::string, const char *>> mistakes{
      {"", "1: 'isa' is missing; add"},
      {isa + "vlne = 256", "3: unknown key 'vlne'; write 'vlen'"},
      {isa + "Global-Memory = 1", "3: .*write 'global_memory'"},
      {isa + "voltage = 1", "3: unknown key 'voltage'; use one of version, name"},
      {isa + "[[csr]]\npaging = true", "4: unknown key 'paging'; move it above"},
      {isa + "vlen = '256'", "3: 'vlen' has the wrong type; write a whole number"},
      {isa + "vlen = 300", "3: 'vlen' cannot be 300; write a power of two from 64 to 16384"},
      {isa + "vlen = 32768", "3: 'vlen' cannot be 32768"},
      {isa + "vlen = 64", "3: 'vlen' cannot be 64, .*zvl128b"},
      {isa + "mmu = 'sv32'", "3: 'mmu' cannot be 'sv32'; write .sv39."},
      {isa + "mmu = 'sv39'\nglobal_memory = '65G'", "4: Sv39 has too few addresses"},
      {"isa = 'rv64gc'\nvlen = 256", "3: .*without a vector unit; remove it"},
      {"isa = 'rv64gcv_zvl512b'\nvlen = 256", "3: .*zvl512b"},
      {isa + "clusters = 0", "3: 'clusters' cannot be 0; write a whole number from 1 to 64"},
      {isa + "cores = 'many'", "3: 'cores' cannot be 'many'; write .auto., or a whole number"},
      {isa + "cores = -2", "3: 'cores' cannot be -2"},
      {isa + "clusters = 16\ncores = 16", "4: .*keep to 64 harts"},
      {isa + "paging = 'no'", "3: .*write true or false"},
      {isa + "name = ''", "3: 'name' cannot be"},
      {isa + "global_memory = 'lots'", "3: .*'lots' is not a size; write"},
      {isa + "global_memory = 512", "3: .*cannot be 512 bytes; write a size from 1 MiB to 1 TiB"},
      {isa + "stack_memory = 1.5", "3: 'stack_memory' has the wrong type"},
      {"isa = 'rv32gc'", "2: .*start it with rv64"},
      {"isa = 'rv64imf'", "2: .*lacks the extension 'a'"},
      {"isa = 'rv64gc_zfinx'", "2: .*'d' and 'zfinx', which exclude each other"},
      {"isa = 'rv64gc_zcmp'", "2: .*'zcd' and 'zcmp', which exclude each other"},
      {"isa = 'rv64gc_z$b'", "2: 'z.b' cannot be the name of an extension"},
      {"isa = 'rv64gc rv64imac'", "2: 'rv64imac' starts a second ISA"},
      {"isa = 64", "2: 'isa' has the wrong type"},
      {"isa = 'rv64gc_zvl256b'", "2: 'zvl256b' needs a vector unit"},
      {"isa = 'rv64imaf'\nabi = 'lp64d'", "3: .*needs the extension 'd'; add it to the ISA, or write \"lp64f\""},
      {isa + "abi = 'ilp32'", "3: unknown ABI"},
      {"isa = rv64gc", "2: this is not TOML .*double quotes"},
      {isa + isa, "3: this is not TOML .*each key once"},
      {isa + "builtins = [\n'functions.cl',\n'absent.c']", "5: there is no file .*absent.c"},
      {isa + "builtins = ['device.toml']", "3: .*list .c and .cl files"},
      {isa + "sysroot = 'absent'", "3: there is no folder"},
      {isa + "[kernel]", "3: .*starts with ..kernel.."},
      {isa + "[[kernel]]\nname = 'a b'\nfile = 'functions.cl'", "4: 'a b' cannot name a kernel"},
      {isa + "[[csr]]\nnumber = 0x300\nvalue = 1", "4: .*not free for vendors; choose"},
      {isa + "[[csr]]\nnumber = 0xcc0", "3: 'value' is missing"},
      {isa + "csr = [{number = 0xcc0, value = 1},\n{number = 0xcc0, value = 2}]", "4: .*listed twice"},
      {isa + "backend = 'qmeu'", "3: unknown backend 'qmeu'; write .qemu., .attach.,.* or the path"},
      {isa + "backend = 1", "3: 'backend' has the wrong type"},
      {isa + "backend = 'attach'", "3: .*needs a section .attach."},
      {isa + "backend = 'qemu'\n[attach]\nmemory = 'm'\ndoorbell = 'd'", "3: .*remove .attach."},
      {isa + "[attach]\nmemory = 'm'\ndoorbell = 'd'\nmap = 5", "6: 'map' cannot be 5"},
      {isa + "[attach]\nmemory = 'm'\ndoorbell = 'd'\ndoorbell_offset = 4", "3: 'doorbell_map' is missing"},
      {isa + "[attach]\nmemory = 'm'\ndoorbell = 'd'\noffset = 5", "6: .*multiple of 4096"}};
  for (const auto &[lines, pattern] : mistakes) {
    const auto device = parse_after_version(lines);
    ASSERT_FALSE(device) << lines;
    EXPECT_TRUE(testing::internal::RE::PartialMatch(device.error(), std::string("device.toml:") + pattern))
        << device.error();
  }
  EXPECT_TRUE(parse(isa, "d.toml").error().starts_with("d.toml:1: 'version' is missing"));
  EXPECT_TRUE(parse("novelty = 1\nversion = 2", "d.toml").error().starts_with("d.toml:2: format version 2 is newer"));
}

TEST(Description, RefusesDeepNesting) {
  std::string dotted;
  for (int i = 0; i < 200000; ++i)
    dotted += "a.";
  for (const std::string &line :
       {dotted + "a = 1", "[" + dotted + "a]", "a = {" + dotted + "a = 1}", "a = " + std::string(100000, '[')})
    EXPECT_FALSE(parse_after_version(line));
}

TEST(Description, AnswersAnyDamageWithOneLine) {
  const std::string original = read_file(sample).value();
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string text = original;
    const size_t at = random() % text.size();
    text.replace(at, random() % 4,
                 round % 2 ? original.substr(random() % original.size(), random() % 9)
                           : std::string(1, static_cast<char>(random())));
    if (const auto device = parse(text, sample); !device) {
      EXPECT_TRUE(device.error().starts_with(sample.string() + ":") && device.error().find('\n') == std::string::npos);
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

} // namespace
} // namespace rvx::description
