#include "rvx/support/files.h"
#include "rvx/support/log.h"
#include "rvx/support/options.h"

#include <gtest/gtest.h>
#include <regex>
#include <thread>

namespace rvx::options {
namespace {
using namespace std::chrono_literals;

/// Each test starts with none of the variables set.
class Options : public testing::Test {
protected:
  Options() {
#define RVX_OPTION(identifier, ...) identifier.unset();
#define RVX_CHOICE RVX_OPTION
#include "rvx/support/options.def"
    logging::read_level();
  }
};

template <typename Action>
std::string stderr_of(Action action) {
  testing::internal::CaptureStderr();
  action();
  return testing::internal::GetCapturedStderr();
}

TEST_F(Options, DefaultsAreValidAndEmptyIsTheDefault) {
  EXPECT_TRUE(validate());
  for (const char *nothing : {"", " \t"}) {
    fusion.set(nothing);
    kernel_cache.set(nothing);
    compile_timeout.set(nothing);
    timeout.set(nothing);
    EXPECT_TRUE(validate());
    EXPECT_EQ(fusion(), Fusion::Auto);
    EXPECT_TRUE(kernel_cache());
    EXPECT_EQ(compile_timeout(), 120U);
    EXPECT_EQ(timeout(), 0ns);
  }
}

TEST_F(Options, CaseAndSpacesDoNotCount) {
  fusion.set(" ALWAYS\r\n");
  vectorize.set("Off");
  check.set(" 1 ");
  compile_memory.set("\t512 ");
  timeout.set(" 0.5\n");
  print_after.set(" ALL ");
  qemu.set(" /No/Such Qemu ");
  EXPECT_TRUE(validate());
  EXPECT_EQ(fusion(), Fusion::Always);
  EXPECT_EQ(vectorize(), Vectorize::Off);
  EXPECT_TRUE(check());
  EXPECT_EQ(compile_memory(), 512U);
  EXPECT_EQ(timeout(), 500ms);
  EXPECT_EQ(print_after(), "all");
  EXPECT_EQ(qemu(), "/No/Such Qemu");
}

TEST_F(Options, NamesThatReallyEndInASpaceKeepIt) {
  const std::string file = testing::TempDir() + "rvx option " + std::to_string(::getpid()) + " ";
  ASSERT_TRUE(replace_file(file, ""));
  device.set(file);
  EXPECT_EQ(device(), file);
  std::filesystem::remove(file);
  export_kernel.set("Scale ");
  EXPECT_EQ(export_kernel(), "Scale ");
}

TEST_F(Options, EdgesOfNumbers) {
  compile_timeout.set("0");
  EXPECT_EQ(compile_timeout(), 120U);
  timeout.set("1e-12");
  EXPECT_EQ(timeout(), 1ns);
  timeout.set("1e9");
  EXPECT_EQ(timeout(), 1'000'000'000s);
}

TEST_F(Options, AWrongValueGivesOneLineWithWhatIsAllowed) {
  const auto refuses = [](const auto &option, std::initializer_list<const char *> values, const std::string &allowed) {
    for (const char *value : values) {
      option.set(value);
      const Result<> outcome = validate();
      ASSERT_FALSE(outcome) << option.name << "=" << value;
      EXPECT_TRUE(std::regex_match(outcome.error(), std::regex(option.name + (" is '.*'; it must be " + allowed))))
          << outcome.error();
    }
    option.unset();
  };
  refuses(compile_timeout, {"banana", "-1", "1.5", "1 2", "1\n2", "99999999999999999999"}, "a whole number");
  refuses(timeout, {"5s", "-1", "nan", "inf", "1e10"}, "a number of seconds.*");
  refuses(verify_ir, {"2", "yes"}, "one of: 0, 1");
  refuses(fusion, {"al", "auto, always"}, "one of: auto, always, off");
  refuses(log_level, {"trace"}, "one of: error, warning, info, debug");
}

TEST_F(Options, AValueThatTurnsWrongLaterGivesAWarningAndTheDefault) {
  compile_memory.set("lots");
  EXPECT_EQ(stderr_of([] { EXPECT_EQ(compile_memory(), 4096U); }),
            "pocl-rvx: RVX_COMPILE_MEMORY is 'lots'; it must be a whole number; using 4096\n");
}

TEST_F(Options, EachLogLevelIncludesThoseAboveItAndEvaluatesNoOthers) {
  const std::string lines[] = {"pocl-rvx: e1\n", "pocl-rvx: w2\n", "pocl-rvx: info: i3\n", "pocl-rvx: debug: d4\n"};
  for (const auto &[level, shown] : {std::pair{"error", 1}, {"", 2}, {"warning", 2}, {"Info", 3}, {"debug", 4}}) {
    log_level.set(level);
    ASSERT_TRUE(validate());
    int evaluated = 0;
    const std::string written = stderr_of([&] {
      RVX_LOG(Error, "e", ++evaluated);
      RVX_LOG(Warning, "w", ++evaluated);
      RVX_LOG(Info, "i", ++evaluated);
      RVX_LOG(Debug, "d", ++evaluated);
    });
    std::string expected;
    for (int i = 0; i < shown; ++i)
      expected += lines[i];
    EXPECT_EQ(written, expected);
    EXPECT_EQ(evaluated, shown);
  }
}

TEST_F(Options, LinesOfSeveralThreadsDoNotMix) {
  constexpr int threads = 4, lines_each = 200;
  std::istringstream written(stderr_of([] {
    std::vector<std::jthread> writers;
    for (int thread = 0; thread < threads; ++thread)
      writers.emplace_back([] {
        for (int line = 0; line < lines_each; ++line)
          RVX_LOG(Error, "one ", 2, " three");
      });
  }));
  int count = 0;
  for (std::string line; std::getline(written, line); ++count)
    ASSERT_EQ(line, "pocl-rvx: one 2 three");
  EXPECT_EQ(count, threads * lines_each);
}

} // namespace
} // namespace rvx::options
