#pragma once

#include "rvx/compiler/compiler.h"
#include "rvx/support/files.h"

#include <functional>
#include <gtest/gtest.h>
#include <sys/wait.h>

namespace rvx::compiler {
namespace fs = std::filesystem;
using Kind = Error::Kind;

inline constexpr const char *simple_kernel = "kernel void k(global int *out) { out[get_global_id(0)] = 7; }";

template <typename T>
testing::AssertionResult succeeds(const Outcome<T> &outcome) {
  return outcome ? testing::AssertionSuccess() : testing::AssertionFailure() << outcome.error().log;
}

template <typename T>
testing::AssertionResult fails(const Outcome<T> &outcome, Kind kind, std::string_view words) {
  if (outcome)
    return testing::AssertionFailure() << "it succeeded";
  if (outcome.error().kind != kind || outcome.error().log.find(words) == std::string::npos)
    return testing::AssertionFailure() << "kind " << static_cast<int>(outcome.error().kind) << ": "
                                       << outcome.error().log.substr(0, 2000);
  return testing::AssertionSuccess();
}

/// Each test has a folder of its own, with a space in its name, and an empty cache in it.
class CompilerTest : public testing::Test {
protected:
  CompilerTest() {
    std::string pattern = fs::temp_directory_path() / "rvx compiler XXXXXX";
    folder = ::mkdtemp(pattern.data());
    set("POCL_CACHE_DIR", folder / "cache");
    set("POCL_KERNEL_CACHE", "1");
  }
  ~CompilerTest() override {
    for (const std::string &name : variables_)
      ::unsetenv(name.c_str());
    fs::remove_all(folder);
  }

  void set(const std::string &name, const std::string &value) {
    ::setenv(name.c_str(), value.c_str(), 1);
    variables_.push_back(name);
  }

  std::string write(const fs::path &name, std::string_view text) const {
    fs::create_directories((folder / name).parent_path());
    EXPECT_TRUE(replace_file(folder / name, text));
    return folder / name;
  }

  Outcome<Program> build(std::string_view source, std::string_view options = "",
                         const std::vector<Header> &headers = {}) const {
    return compile_source(target, source, options, headers, ProgramKind::Executable);
  }

  /// The code of the kernel `k`.
  Outcome<KernelCode> code_of(std::string_view source, std::string_view options = "") const {
    return build(source, options).and_then([&](const Program &program) {
      return build_kernel(target, program, "k", {});
    });
  }

  static pid_t start_child(const std::function<bool()> &work) {
    const pid_t child = ::fork();
    if (child == 0)
      ::_exit(work() ? 0 : 1);
    return child;
  }

  static bool ended_well(pid_t child) {
    int status = -1;
    return ::waitpid(child, &status, 0) == child && status == 0;
  }

  static bool in_child(const std::function<bool()> &work) { return ended_well(start_child(work)); }

  static std::string sample(const char *name) {
    return read_file(fs::path(RVX_TEST_DIR) / "compiler/data" / name).value();
  }

  fs::path folder;
  Target target{.local_memory_bytes = 64 << 10, .stack_bytes = 1 << 20};

private:
  std::vector<std::string> variables_;
};

} // namespace rvx::compiler
