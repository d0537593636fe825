// Options, the preprocessor, and what is reported about kernels.
#include "fixture.h"

namespace rvx::compiler {
namespace {

using Language = CompilerTest;

std::string holds(const std::string &condition) { return "#if !(" + condition + ")\n#error no\n#endif\n"; }

TEST_F(Language, AcceptsEveryOptionOfTheSpecification) {
  EXPECT_TRUE(succeeds(code_of(holds("__FAST_RELAXED_MATH__") + simple_kernel,
                               "-cl-single-precision-constant -cl-denorms-are-zero -cl-opt-disable -cl-strict-aliasing "
                               "-cl-fp32-correctly-rounded-divide-sqrt -cl-uniform-work-group-size -cl-mad-enable "
                               "-cl-no-subgroup-ifp -cl-no-signed-zeros -cl-unsafe-math-optimizations -w -Werror -g "
                               "-cl-finite-math-only -cl-fast-relaxed-math -cl-kernel-arg-info")));
}

TEST_F(Language, RefusesBadOptionsByName) {
  for (const auto &[options, words] :
       std::initializer_list<std::pair<const char *, const char *>>{{"-cl-nonsense", "-cl-nonsense"},
                                                                    {"-cl-std=CL4.0", "CL4.0"},
                                                                    {"-D", "-D"},
                                                                    {"-I", "-I"},
                                                                    {"-D 1=2", "1=2"},
                                                                    {"stray", "stray"},
                                                                    {"-I \"open", "quotes"},
                                                                    {"-create-library", "linking"},
                                                                    {"-load x.so", "-load"}})
    EXPECT_TRUE(fails(build(simple_kernel, options), Kind::InvalidOptions, words)) << options;
}

TEST_F(Language, SplitsOptionsAsApplicationsWriteThem) {
  write("a b/one.h", "#define ONE 1\n");
  write("c d/two.h", "#define TWO 2\n");
  const std::string options = "\t-I \"" + (folder / "a b").string() + "\"\r\n-I'" + (folder / "c d").string() +
                              "' -D A=3 -DB -D\"C=4 + 1\" -D D=\"2 * 3\" -DE='x' -DF=\\\"text\\\" -DG -UG -DH(x)=x+1 ";
  EXPECT_TRUE(succeeds(build("#include <one.h>\n#include \"two.h\"\nconstant char f[sizeof F == 5 ? 5 : -1] = F;\n" +
                                 holds("ONE + TWO == A && B == 1 && C == 5 && D == 6 && E == 120 && !defined G") +
                                 holds("H(1) == 2"),
                             options)));
}

TEST_F(Language, StillWarnsOfAnExtensionThatTheDeviceLacks) {
  const std::string pragmas = "#pragma OPENCL EXTENSION cl_khr_subgroup_ballot : enable\n"
                              "#pragma OPENCL EXTENSION cl_khr_mipmap_image : enable\n";
  EXPECT_TRUE(fails(build(pragmas, "-Werror"), Kind::Failed, "cl_khr_mipmap_image"));
}

TEST_F(Language, TakesWhatClang19Took) {
  EXPECT_TRUE(succeeds(build("kernel void k(global int *x) { global float *y = x; *y = 0 < *x < 3; }")));
  EXPECT_TRUE(succeeds(
      build("struct S { const int a; int b; }; kernel void k(global int *x) { struct S s; s.b = *x; }", "-Werror")));
  const Program labelled = build("kernel void a(global int *x) __asm__(\"b\"); kernel void a(global int *x) { *x = 4; }"
                                 "kernel void c(global int *x) { a(x); }")
                               .value();
  EXPECT_EQ(labelled.kernels.at(0).name, "b");
  EXPECT_TRUE(succeeds(build_kernel(target, labelled, "b", {})));
  EXPECT_TRUE(succeeds(build_kernel(target, labelled, "c", {})));
}

TEST_F(Language, DefinesTheMacrosOfEachVersion) {
  const std::string always = holds("__OPENCL_VERSION__ == 300 && __IMAGE_SUPPORT__ && __ENDIAN_LITTLE__") +
                             holds("!defined __SPIR__ && !defined __opencl_c_pipes && !defined __FAST_RELAXED_MATH__") +
                             holds("!defined cl_khr_mipmap_image && !defined cl_khr_gl_msaa_sharing");
  std::string extensions, features;
  for (const std::string &name : language_extensions(target)) {
    extensions += holds(name);
    extensions += "#pragma OPENCL EXTENSION " + name + " : enable\n";
  }
  for (const std::string &name : language_features(target))
    features += holds(name);
  ASSERT_FALSE(extensions.empty() || features.empty());
  EXPECT_TRUE(succeeds(build(always + extensions + holds("__OPENCL_C_VERSION__ == 120"), "-Werror")));
  EXPECT_TRUE(succeeds(build(always + holds("__OPENCL_C_VERSION__ == 110"), "-cl-std=CL1.1 -Werror")));
  EXPECT_TRUE(succeeds(build(always + holds("__OPENCL_C_VERSION__ == 200"), "-cl-std=CL2.0 -Werror")));
  EXPECT_TRUE(
      succeeds(build(always + extensions + features + holds("__OPENCL_C_VERSION__ == 300"), "-cl-std=CL3.0 -Werror")));
}

TEST_F(Language, HasNoDoublesWithoutD) {
  const char *source = "kernel void k(global double *x) { *x += 1; }";
  const Program with_doubles = build(source).value();
  target = {.isa = "rv64imaf_zicsr_zve32f", .abi = "lp64f"};
  EXPECT_TRUE(fails(build(source), Kind::Failed, "double"));
  EXPECT_TRUE(fails(load_binary(target, save_binary(with_doubles)), Kind::Failed, "uses double"));
}

TEST_F(Language, LogsNameTheLine) {
  EXPECT_TRUE(fails(build("\n\nkernel void k() { int x = ; }"), Kind::Failed, "program.cl:3:27: error"));
  const char *warns = "#warning careful\n";
  EXPECT_NE(build(warns).value().log.find("program.cl:1:2: warning: careful"), std::string::npos);
  EXPECT_EQ(build(warns, "-w").value().log, "");
  EXPECT_TRUE(fails(build(warns, "-Werror"), Kind::Failed, "careful"));
  const std::string implicit_int = "kernel void k(int j, n) {}";
  EXPECT_TRUE(succeeds(build(implicit_int, "")));
  EXPECT_TRUE(fails(build(implicit_int, "-Werror"), Kind::Failed, "type specifier missing"));
}

TEST_F(Language, ReadsSourcesAsEditorsSaveThem) {
  const std::string expected = code_of("#define V \\\n 7\n// ok\nkernel void k(global int *o) { *o = V; }").value().elf;
  const std::string kernel = "kernel void k(global int *o) { *o = V; }";
  for (const std::string &source :
       {"\xef\xbb\xbf#define V \\\r\n 7\r\n// \xc3\xa9\xe6\x97\xa5\r\n" + kernel + "\r\n",
        "#define V \\\r 7\r// \xe9 in Latin-1\r" + kernel, "#define V \\\n 7\n\n" + kernel + std::string(1, '\0')})
    EXPECT_EQ(code_of(source, "-Werror").value().elf, expected);
}

TEST_F(Language, FindsEmbeddedHeadersBeforeFolders) {
  write("inc/program.cl", "#error from the folder\n");
  const std::vector<Header> headers{{"program.cl", "#include \"sub/a.h\"\n"},
                                    {"sub/a.h", "#include \"b.h\"\n"},
                                    {"sub/b.h", "#define B 1\n"},
                                    {"sub/b.h", "#error the second of its name\n"}};
  const std::string options = "-I \"" + (folder / "inc").string() + "\"";
  EXPECT_TRUE(succeeds(build("#include \"program.cl\"\n" + holds("B"), options, headers)));
  const Outcome<Program> broken = build("#include <x/y.h>\n", "", {{"x/y.h", "\n#error here\n"}});
  EXPECT_TRUE(fails(broken, Kind::Failed, "\nx/y.h:2:2: error: here"));
}

TEST_F(Language, DescribesArguments) {
  const KernelInfo info = build(R"(
    typedef struct { char c; long l; } Pair;
    typedef image2d_t Picture;
    kernel void k(global const volatile unsigned int *restrict in, constant float4 *table, local short *scratch, char c,
                  float3 v, Pair pair, write_only image3d_t out, Picture picture, sampler_t sampler) {})")
                              .value()
                              .kernels.at(0);
  using enum ArgumentKind;
  const std::vector<std::tuple<std::string, std::string, ArgumentKind, uint32_t, uint32_t>> expected{
      {"in", "uint*", GlobalPointer, 8, 24},
      {"table", "float4*", ConstantPointer, 8, 32},
      {"scratch", "short*", LocalPointer, 8, 40},
      {"c", "char", Value, 1, 48},
      {"v", "float3", Value, 16, 64},
      {"pair", "Pair", Value, 16, 80},
      {"out", "image3d_t", Image, 8, 96},
      {"picture", "Picture", Image, 8, 104},
      {"sampler", "sampler_t", Sampler, 8, 112}};
  ASSERT_EQ(info.arguments.size(), expected.size());
  for (size_t i = 0; i < expected.size(); ++i) {
    const ArgumentInfo &argument = info.arguments[i];
    EXPECT_EQ(std::tie(argument.name, argument.type_name, argument.kind, argument.size, argument.offset), expected[i]);
    EXPECT_EQ(argument.is_const, i < 2);
    EXPECT_EQ(argument.is_volatile, i == 0);
    EXPECT_EQ(argument.is_restrict, i == 0);
    EXPECT_EQ(argument.access, i == 6 ? ImageAccess::WriteOnly : i == 7 ? ImageAccess::ReadOnly : ImageAccess::None);
  }
  EXPECT_EQ(info.argument_bytes, 120U);
}

TEST_F(Language, DescribesKernels) {
  const Program program = build(R"(
    void say(void) { printf("hello"); }
    kernel __attribute__((vec_type_hint(uchar4), reqd_work_group_size(4, 2, 1))) void plain(global int *x) {
      int table[100] = {1};
      x[get_global_id(0)] = table[*x];
    }
    kernel void inner(global long *x) { local char c; local long l[3]; *x = c + l[1]; }
    kernel void outer(global long *x) { local int i; inner(x + i); say(); }
    kernel void asks(global int *x) { *x = get_local_id(0); })")
                              .value();
  const KernelInfo &plain = program.kernels.at(0), &outer = program.kernels.at(2);
  EXPECT_EQ(plain.attributes, "vec_type_hint(uchar4) reqd_work_group_size(4,2,1)");
  EXPECT_EQ(plain.required_local_size, (Size3{4, 2, 1}));
  EXPECT_GE(plain.private_bytes, 400U);
  EXPECT_FALSE(plain.uses_work_group || plain.uses_printf || plain.static_local_bytes != 0);
  EXPECT_EQ(program.kernels.at(1).static_local_bytes, 32U);
  EXPECT_EQ(outer.static_local_bytes, 36U);
  EXPECT_TRUE(outer.uses_printf && outer.uses_work_group);
  EXPECT_TRUE(program.kernels.at(3).uses_work_group);
  EXPECT_TRUE(succeeds(build_kernel(target, program, "outer", {})));
}

TEST_F(Language, ContractsOnlyWhereTheSourceAllows) {
  const auto is_fused = [&](const std::string &pragma) {
    const Program program = build(pragma + "kernel void k(global float *x) { x[0] = x[1] * x[2] + x[3]; }").value();
    const Variant scalar{.vectorize = VectorizeMode::Off};
    return build_kernel_artifacts(target, program, "k", scalar).value().assembly.find("fmadd") != std::string::npos;
  };
  EXPECT_TRUE(is_fused(""));
  EXPECT_FALSE(is_fused("#pragma OPENCL FP_CONTRACT OFF\n"));
}

TEST_F(Language, CallsTheDevicesOwnBuiltins) {
  write("sysroot/include/vendor.h", "#define FACTOR 3\n");
  target.sysroot = folder / "sysroot";
  target.builtin_files = {
      write("own.c",
            "#include <vendor.h>\n#include <float.h>\n#include <limits.h>\n#include <stddef.h>\n#include <stdint.h>\n"
            "void scale(int *to, const int *by) { *to *= *by * FACTOR; }")};
  const char *source =
      "kernel void k(global int *g, constant int *c) { int p = 2; scale(g, c); scale(&p, g); *g = p; }";
  const std::string first = code_of(source).value().elf;
  EXPECT_TRUE(
      succeeds(code_of("void f(int *x) { scale(x, x); } kernel void k(global int *g) { f(g); }", "-cl-std=CL3.0")));

  write("sysroot/include/vendor.h", "#define FACTOR 77\n");
  EXPECT_NE(code_of(source).value().elf, first);
  write("own.c", "struct S { int a; };\nint by_value(struct S s) { return s.a; }");
  EXPECT_TRUE(fails(build(source), Kind::Failed, "'by_value'"));
  write("own.c", "\nint broken(void) { return }");
  EXPECT_TRUE(fails(build(source), Kind::Failed, "own.c:2"));
}

} // namespace
} // namespace rvx::compiler
