#include "fixture.h"

#include <csignal>
#include <random>
#include <set>
#include <sys/resource.h>

namespace rvx::compiler {
namespace {

class Cache : public CompilerTest {
protected:
  std::vector<fs::path> files(const fs::path &root = "cache") const {
    std::vector<fs::path> found;
    std::error_code ignored;
    for (const auto &entry : fs::recursive_directory_iterator(folder / root, ignored))
      if (entry.is_regular_file())
        found.push_back(entry.path());
    return found;
  }

  /// Whether `work` succeeds in a new process without starting another.
  static bool is_hit(const std::function<bool()> &work) {
    return in_child([&] {
      rusage children{};
      return work() && ::getrusage(RUSAGE_CHILDREN, &children) == 0 && children.ru_minflt == 0;
    });
  }

  std::string elf() const { return code_of(simple_kernel).value_or(KernelCode()).elf; }
};

TEST_F(Cache, HoldsEachStageAndServesWithoutAProcess) {
  const std::string expected = elf();
  std::multiset<std::string> names;
  for (const fs::path &file : files("cache/pocl-rvx")) {
    names.insert(file.filename());
    if (file.filename() == "kernel.so")
      EXPECT_EQ(read_file(file).value(), expected);
  }
  // The third manifest holds the source's text.
  EXPECT_EQ(names, (decltype(names){"program.bc", "parallel.bc", "kernel.so.o", "kernel.so", "manifest", "manifest",
                                    "manifest"}));
  EXPECT_TRUE(is_hit([&] { return elf() == expected; }));
}

TEST_F(Cache, KeyCoversOptionsDeviceAndVariant) {
  const Program program = build(simple_kernel).value();
  ASSERT_TRUE(succeeds(build_kernel(target, program, "k", {})));
  EXPECT_FALSE(is_hit([&] { return build(simple_kernel, "-DX").has_value(); }));
  EXPECT_FALSE(is_hit([&] { return build_kernel(target, program, "k", {.local_size = {2, 1, 1}}).has_value(); }));
  target.vlen = 512;
  EXPECT_FALSE(is_hit([&] { return build_kernel(target, program, "k", {}).has_value(); }));
}

TEST_F(Cache, FollowsIncludedFilesByContent) {
  const std::string options = "-I \"" + (folder / "first").string() + "\" -I \"" + (folder / "second").string() + "\"";
  const auto name = [&] {
    return build("#include \"name.h\"\nkernel void NAME() {}", options).value().kernels.at(0).name;
  };
  const std::string header = write("second/name.h", "#define NAME a\n");
  EXPECT_EQ(name(), "a");
  const auto time = fs::last_write_time(header);
  write("second/name.h", "#define NAME a\n");
  EXPECT_TRUE(is_hit([&] { return name() == "a"; }));
  write("second/name.h", "#define NAME b\n");
  fs::last_write_time(header, time);
  EXPECT_EQ(name(), "b");
  write("first/name.h", "#define NAME c\n");
  EXPECT_EQ(name(), "c");
}

TEST_F(Cache, RelativeIncludesFollowTheCurrentFolder) {
  for (const std::string name : {"a", "b"}) {
    write(name + "/name.h", "kernel void " + name + "() {}\n");
    const fs::path before = fs::current_path();
    fs::current_path(folder / name);
    EXPECT_EQ(build("#include \"name.h\"\n").value().kernels.at(0).name, name);
    fs::current_path(before);
  }
}

TEST_F(Cache, SurvivesDamageToAnyFile) {
  const std::string expected = elf();
  std::mt19937 random(1);
  for (const fs::path &file : files()) {
    std::string bytes = read_file(file).value();
    bytes[random() % bytes.size()] ^= 0x10;
    for (const std::string &damaged : {bytes, bytes.substr(0, random() % bytes.size()), std::string()}) {
      ASSERT_TRUE(replace_file(file, damaged));
      EXPECT_EQ(elf(), expected) << file;
    }
    fs::remove(file);
    EXPECT_EQ(elf(), expected) << file;
  }
  EXPECT_TRUE(is_hit([&] { return elf() == expected; }));
}

TEST_F(Cache, ServesEightProcessesWhileOthersAreKilled) {
  set("POCL_KERNEL_CACHE", "0");
  const std::string expected = elf();
  EXPECT_TRUE(files().empty());
  set("POCL_KERNEL_CACHE", "1");
  const pid_t victim = start_child([&] {
    for (std::error_code ignored; !elf().empty();)
      fs::remove_all(folder / "cache", ignored);
    return false;
  });
  std::vector<pid_t> builders(8);
  for (pid_t &builder : builders)
    builder = start_child([&] { return elf() == expected && elf() == expected; });
  for (const pid_t builder : builders)
    EXPECT_TRUE(ended_well(builder));
  ::kill(victim, SIGKILL);
  ::waitpid(victim, nullptr, 0);
  EXPECT_EQ(elf(), expected);
}

TEST_F(Cache, IsNotNeededWhenItCannotBeWritten) {
  const std::string expected = elf();
  // Permissions do not stop root, but a file in the folder's place does.
  set("POCL_CACHE_DIR", write("file", ""));
  EXPECT_EQ(elf(), expected);

  set("POCL_CACHE_DIR", folder / "full");
  EXPECT_TRUE(in_child([&] {
    const rlimit no_room{0, RLIM_INFINITY};
    return ::setrlimit(RLIMIT_FSIZE, &no_room) == 0 && elf() == expected;
  }));
  EXPECT_TRUE(files("full").empty());
}

TEST_F(Cache, KeepsWithinItsSizeAndKeepsWhatIsInUse) {
  set("RVX_CACHE_SIZE", "1");
  const fs::path foreign = write("cache/pocl-rvx/notes/mine.txt", "text");
  // Each of these takes about 100 KiB.
  const auto large = [&](int number) {
    return build("constant char text[] = \"" + std::string(50'000, 'x') + std::to_string(number) + "\";").has_value();
  };
  for (int number = 0; number < 30; ++number) {
    ASSERT_TRUE(large(number));
    ASSERT_TRUE(is_hit([&] { return large(0); })) << number;
    uintmax_t bytes = 0;
    for (const fs::path &file : files())
      bytes += fs::file_size(file);
    EXPECT_LE(bytes, 1U << 20);
  }
  EXPECT_TRUE(is_hit([&] { return large(29); }));
  EXPECT_FALSE(is_hit([&] { return large(1); }));
  EXPECT_TRUE(fs::exists(foreign));
}

TEST_F(Cache, AHitTakesNoCompileTime) {
  EXPECT_GT(code_of(simple_kernel).value().compile_seconds, 0);
  EXPECT_EQ(code_of(simple_kernel).value().compile_seconds, 0);
}

TEST_F(Cache, LivesWhereTheEnvironmentSays) {
  set("POCL_CACHE_DIR", "");
  set("XDG_CACHE_HOME", folder / "xdg");
  ASSERT_TRUE(succeeds(build(simple_kernel)));
  EXPECT_FALSE(files("xdg/pocl-rvx").empty());
  EXPECT_TRUE(in_child([&] {
    set("XDG_CACHE_HOME", "");
    set("HOME", folder);
    return build(simple_kernel) && !files(".cache/pocl-rvx").empty();
  }));
}

} // namespace
} // namespace rvx::compiler
