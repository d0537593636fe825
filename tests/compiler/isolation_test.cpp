// Nothing that is compiled can harm the application, and the compiler's processes leave it alone.
#include "fixture.h"
#include "rvx/compiler/limits.h"

#include <csignal>
#include <fcntl.h>
#include <future>
#include <sys/prctl.h>
#include <sys/stat.h>

namespace rvx::compiler {
namespace {

class Isolation : public CompilerTest {
protected:
  Isolation() { set("POCL_KERNEL_CACHE", "0"); }
  void TearDown() override { EXPECT_TRUE(succeeds(build(simple_kernel))); }

  /// `use` with X expanding to 2^40 copies of `text`.
  static std::string macro_bomb(const std::string &text, const std::string &use) {
    std::string source = "#define X0 " + text + "\n";
    for (int i = 1; i <= 40; ++i)
      source += "#define X" + std::to_string(i) + " X" + std::to_string(i - 1) + " X" + std::to_string(i - 1) + "\n";
    return source + "#define X X40\n" + use;
  }

  static std::vector<int> descriptors() {
    std::vector<int> open;
    for (int fd = 0; fd < 256; ++fd)
      if (::fcntl(fd, F_GETFD) >= 0)
        open.push_back(fd);
    return open;
  }
};

TEST_F(Isolation, ACrashIsAnError) {
  EXPECT_TRUE(fails(build("#pragma clang __debug crash\n"), Kind::Failed, "ended unexpectedly"));
  EXPECT_TRUE(fails(build("#pragma clang __debug llvm_fatal_error\n"), Kind::Failed, "llvm_fatal_error"));
  EXPECT_TRUE(
      fails(code_of("kernel void k() { __asm__ volatile(\"no_such_instruction\"); }"), Kind::Failed, "instruction"));
}

TEST_F(Isolation, DeepNestingIsAnError) {
  EXPECT_TRUE(fails(build("int f(int x) { return " + std::string(1 << 20, '!') + "x; }"), Kind::OverLimit, "nested"));
  EXPECT_TRUE(fails(build("int f(int x) { return " + std::string(1 << 12, '(')), Kind::Failed, "nesting"));
}

TEST_F(Isolation, TimeIsLimitedAndALongBuildSaysThatItIsWorking) {
  set("RVX_COMPILE_TIMEOUT", "6");
  testing::internal::CaptureStderr();
  EXPECT_TRUE(fails(build(macro_bomb("", "X")), Kind::OverLimit, "RVX_COMPILE_TIMEOUT"));
  EXPECT_NE(testing::internal::GetCapturedStderr().find("still compiling a program, after 5 s"), std::string::npos);
  set("RVX_COMPILE_TIMEOUT", "");
}

TEST_F(Isolation, InliningIsRefusedBeforeItIsDone) {
  std::string source = "int f0(int x) { return x + get_local_id(0); }\n";
  for (int level = 1; level <= 30; ++level) {
    const std::string inner = "f" + std::to_string(level - 1);
    source += "int f" + std::to_string(level) + "(int x) { return " + inner + "(x) * " + inner + "(x + 1); }\n";
  }
  EXPECT_TRUE(
      fails(code_of(source + "kernel void k(global int *x) { *x = f30(1); }"), Kind::OverLimit, "instructions"));
}

TEST_F(Isolation, PrimitivesKeepTheirTypes) {
  for (const std::string name : {"__rvx_barrier", "__rvx_abort", "__rvx_printf_buffer", "__rvx_local_id"}) {
    const std::string kernel =
        "kernel void k(global float *x) { *x = " + name + "(*x); barrier(CLK_LOCAL_MEM_FENCE); }";
    EXPECT_TRUE(fails(build("float " + name + "(float);" + kernel), Kind::Failed, name));
    const Program own = build("float " + name + "(float x) { return x + get_local_id(0); }" + kernel).value();
    const Outcome<KernelCode> code = build_kernel(target, own, "k", {.local_size = {8, 1, 1}, .check = true});
    EXPECT_TRUE(succeeds(code)) << name;
  }
}

TEST_F(Isolation, MemoryIsLimited) {
  set("RVX_COMPILE_MEMORY", "200");
  EXPECT_TRUE(fails(build(macro_bomb("1,", "constant int x[] = {X};")), Kind::OverLimit, "RVX_COMPILE_MEMORY"));
}

TEST_F(Isolation, EndlessFilesAreNotRead) {
  ASSERT_EQ(::mkfifo((folder / "pipe").c_str(), 0600), 0);
  EXPECT_TRUE(fails(build("#include \"" + (folder / "pipe").string() + "\"\n"), Kind::Failed, "cannot open"));
}

TEST_F(Isolation, LimitsAreStated) {
  EXPECT_TRUE(fails(build(std::string(limits::source_bytes + 1, ' ')), Kind::OverLimit, "the source"));
  EXPECT_TRUE(fails(build("", std::string(limits::option_bytes + 1, ' ')), Kind::InvalidOptions, "the options"));
  EXPECT_TRUE(fails(build("kernel void k() { local char x[65537]; x[0] = 1; }"), Kind::OverLimit, "local memory"));
  EXPECT_TRUE(succeeds(build("kernel void k() { local char x[65536]; x[0] = 1; }")));
  EXPECT_TRUE(
      fails(build("void f() { char x[1L << 40]; } kernel void k() { f(); }"), Kind::OverLimit, "private memory"));
  EXPECT_TRUE(fails(build("global char x[1L << 40];", "-cl-std=CL3.0"), Kind::OverLimit, "variables"));
  EXPECT_TRUE(
      fails(build("struct S { char x[1 << 20]; }; kernel void k(struct S s) {}"), Kind::OverLimit, "arguments"));
  std::string arguments = "char a";
  for (uint64_t i = 0; i < limits::argument_count; ++i)
    arguments += ", char a" + std::to_string(i);
  EXPECT_TRUE(fails(build("kernel void k(" + arguments + ") {}"), Kind::OverLimit, "1025 arguments"));
}

TEST_F(Isolation, ThreadsGetTheirOwnAnswers) {
  std::vector<std::future<std::string>> names;
  for (int i = 0; i < 6; ++i)
    names.push_back(std::async(std::launch::async, [this, i] {
      return build("kernel void k" + std::to_string(i) + "() {}").value().kernels.at(0).name;
    }));
  for (int i = 0; i < 6; ++i)
    EXPECT_EQ(names[i].get(), "k" + std::to_string(i));
}

TEST_F(Isolation, TheApplicationGetsNoChildHandlerOrInheritableDescriptor) {
  EXPECT_TRUE(in_child([&] {
    ::closefrom(0);
    bool clean = build(simple_kernel) && ::wait(nullptr) < 0 && errno == ECHILD && descriptors().size() == 1;
    for (const int fd : descriptors())
      clean = clean && fd > STDERR_FILENO && (::fcntl(fd, F_GETFD) & FD_CLOEXEC);
    for (const int signal : {SIGPIPE, SIGCHLD, SIGALRM, SIGINT}) {
      struct sigaction action{};
      ::sigaction(signal, nullptr, &action);
      clean = clean && (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
    }
    return clean;
  }));
}

TEST_F(Isolation, TheApplicationMayIgnoreChildrenAndCloseOurDescriptors) {
  EXPECT_TRUE(in_child([&] {
    std::signal(SIGCHLD, SIG_IGN);
    const bool first = build(simple_kernel).has_value();
    ::closefrom(STDERR_FILENO + 1);
    for (int i = 0; i < 16; ++i)
      ::open(write("own", "").c_str(), O_WRONLY);
    return first && build(simple_kernel) && fs::is_empty(folder / "own") && descriptors().size() == 3 + 16 + 1;
  }));
}

TEST_F(Isolation, ACompilerThatWasKilledWhileIdleIsReplaced) {
  EXPECT_TRUE(in_child([&] {
    std::signal(SIGPIPE, SIG_DFL);
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    const bool first = build(simple_kernel).has_value();
    const pid_t worker = std::stoi(read_file("/proc/thread-self/children").value());
    return first && ::kill(worker, SIGKILL) == 0 && ::wait(nullptr) == worker && build(simple_kernel);
  }));
}

TEST_F(Isolation, TheCompilerEndsWithTheApplicationEvenWhileBusy) {
  EXPECT_TRUE(in_child([&] {
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    const pid_t application = start_child([&] {
      const bool started = build(simple_kernel).has_value();
      ::alarm(1);
      return started && build(macro_bomb("", "X"));
    });
    ::waitpid(application, nullptr, 0);
    ::alarm(20);
    return ::wait(nullptr) > 0;
  }));
}

} // namespace
} // namespace rvx::compiler
