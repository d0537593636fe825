#include "fixture.h"

namespace rvx::compiler {
namespace {

class Link : public CompilerTest {
protected:
  Program object(std::string_view source, std::string_view options = "") const {
    return compile_source(target, source, options, {}, ProgramKind::Object).value();
  }

  Outcome<Program> linked(const std::vector<Program> &programs, std::string_view options = "") const {
    std::vector<const Program *> inputs;
    for (const Program &program : programs)
      inputs.push_back(&program);
    return link(target, inputs, options);
  }
};

constexpr const char *caller = "int twice(int);\nkernel void k(global int *x) {\n  *x = twice(*x);\n}";
constexpr const char *callee = "int twice(int x) { return 2 * x; }";

TEST_F(Link, JoinsObjectsAndLibraries) {
  const Program library = linked({object(callee, "-cl-std=CL3.0 -g")}, "-create-library -enable-link-options").value();
  EXPECT_EQ(library.kind, ProgramKind::Library);
  const Program program = linked({object(caller), library}, "-cl-fast-relaxed-math -cl-no-signed-zeroes").value();
  EXPECT_EQ(program.kind, ProgramKind::Executable);
  EXPECT_TRUE(succeeds(build_kernel(target, program, "k", {})));
  EXPECT_TRUE(fails(build_kernel(target, program, "twice", {}), Kind::Failed, "no kernel named 'twice'"));
}

TEST_F(Link, NamesWhatIsWrong) {
  EXPECT_TRUE(fails(build(caller), Kind::Failed, "program.cl:3: undefined function 'twice'"));
  EXPECT_TRUE(fails(linked({object(caller)}), Kind::Failed, "'twice'"));
  EXPECT_TRUE(fails(build("extern constant int n; kernel void k(global int *x) { *x = n; }"), Kind::Failed,
                    "undefined variable 'n'"));
  EXPECT_TRUE(fails(linked({object(callee), object(callee)}), Kind::Failed, "twice"));
  EXPECT_TRUE(fails(linked({object(caller), object("float twice(float x, int y) { return x; }")}), Kind::Failed,
                    "'twice' does not match"));
  EXPECT_TRUE(fails(linked({object(callee)}, "-enable-link-options"), Kind::InvalidOptions, "-create-library"));
  EXPECT_TRUE(fails(linked({object(callee)}, "-nonsense"), Kind::InvalidOptions, "-nonsense"));
}

TEST_F(Link, InlineFunctionsNeedNoOtherDefinition) {
  const std::string header = "inline int a(int x) { return x + 1; }\n"
                             "inline __attribute__((noinline)) int b(int x) { return a(x); }\n"
                             "int missing(void); inline int unused(void) { return missing(); }\n";
  const std::string kernel = "inline kernel void k(global int *x) { *x = b(*x); }";
  EXPECT_TRUE(succeeds(code_of(header + kernel, "-cl-opt-disable")));
  const Outcome<Program> both = linked({object(header + kernel), object(header + "int c(int x) { return b(x); }")});
  ASSERT_TRUE(succeeds(both));
  EXPECT_TRUE(succeeds(build_kernel(target, *both, "k", {})));
}

TEST_F(Link, RefusesTwoDifferentKernelsOfOneName) {
  const char *kernel = "inline kernel void k(global int *x) { *x = VALUE; }";
  EXPECT_TRUE(succeeds(linked({object(kernel, "-DVALUE=1"), object(kernel, "-DVALUE=1")})));
  EXPECT_TRUE(fails(linked({object(kernel, "-DVALUE=1"), object(kernel, "-DVALUE=2")}), Kind::Failed,
                    "the kernel 'k' differently"));
}

TEST_F(Link, WhatCannotRunFailsTheBuild) {
  const auto kernel = [](const std::string &statement) {
    return "void f(global float *x, int n) { " + statement +
           " }\nkernel void k(global float *x, int n) { if (get_local_id(0) == 5) f(x, n); }";
  };
  for (const auto &[statement, words] :
       {std::pair{"*x *= 0.1L;", "long double"},
        {"__asm__ volatile(\"no_such_instruction\");", "no_such_instruction"},
        {"*x = __rvx_read_csr(n);", "must be a constant"},
        {"*(volatile char *)(size_t)__builtin_alloca(n) = 1;", "must be a constant"}}) {
    EXPECT_TRUE(fails(build(kernel(statement)), Kind::Failed, words)) << statement;
    EXPECT_TRUE(fails(linked({object(kernel(statement))}), Kind::Failed, "'k' cannot be compiled")) << statement;
  }
  EXPECT_TRUE(succeeds(code_of(kernel("*x = 0.1L; x[1] = __rvx_read_csr(0xC00) % (n + 1ULL);"))));
}

TEST_F(Link, OptDisableReachesTheKernelThroughUnitsAndBinaries) {
  const auto code = [&](const Program &program) {
    return build_kernel(target, load_binary(target, save_binary(program)).value(), "k", {.local_size = {64, 1, 1}})
        .value();
  };
  const char *kernel = "int twice(int); kernel void k(global int *x) { x[get_global_id(0)] = twice(*x); }";
  EXPECT_GT(code(linked({object(kernel), object(callee)}).value()).lanes, 1U);
  const KernelCode plain = code(linked({object(kernel), object(callee, "-cl-opt-disable")}).value());
  EXPECT_EQ(plain.lanes, 1U);
  EXPECT_NE(plain.remark.find("-cl-opt-disable"), std::string::npos);
}

TEST_F(Link, RefusesOnlyTheRecursionThatCannotRun) {
  const char *kernel = "kernel void k(global int *x) { *x = down(*x); }";
  EXPECT_TRUE(
      succeeds(code_of("int down(int n) { return n < 2 ? n : down(n - 1) + down(n - 2); }" + std::string(kernel))));
  EXPECT_TRUE(fails(build("void wait(void) { barrier(CLK_LOCAL_MEM_FENCE); }"
                          "int down(int n) { wait(); return n ? down(n - 1) : 0; }" +
                          std::string(kernel)),
                    Kind::Failed, "'down' is recursive"));
}

TEST_F(Link, HandlesDeepCallGraphsQuickly) {
  std::string source = "__attribute__((noinline)) int f0(int x) { return x + 1; }\n";
  for (int i = 1; i <= 60; ++i) {
    const std::string below = "f" + std::to_string(i - 1);
    source += "__attribute__((noinline)) int f" + std::to_string(i) + "(int x) { return " + below + "(x) ^ " + below +
              "(x + 1); }\n";
  }
  set("RVX_COMPILE_TIMEOUT", "20");
  EXPECT_TRUE(succeeds(code_of(source + "kernel void other(global int *x) { *x = f60(*x); }"
                                        "kernel void k(global int *x) { other(x); }")));
}

TEST_F(Link, LaysOutProgramScopeVariables) {
  const Program program = build("global char c; global long l[2] = {1, 2}; constant int unshared[100] = {1};"
                                "kernel void k(global long *x) { static global int n; *x = c + l[1] + unshared[n++]; }",
                                "-cl-std=CL3.0")
                              .value();
  EXPECT_GE(program.global_bytes, 21U);
  EXPECT_LE(program.global_bytes, 32U);
  EXPECT_TRUE(succeeds(build_kernel(target, program, globals_initializer, {})));
  EXPECT_EQ(build(simple_kernel).value().global_bytes, 0U);
}

} // namespace
} // namespace rvx::compiler
