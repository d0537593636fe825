// One kernel through every stage in this process, with no cache and no guard: easy to run under a debugger.
#include "worker/by_hand.h"

#include "pipeline/jobs.h"
#include "rvx/support/files.h"
#include "worker/settings.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cinttypes>
#include <cstdio>

namespace rvx::compiler {
namespace {

template <typename Product>
Result<Product> product_of(Reply reply) {
  if (const auto *error = std::get_if<Error>(&reply.product))
    return failure(error->log);
  return std::get<Product>(std::move(reply.product));
}

Result<> build(const std::filesystem::path &file, const std::string &name, const std::filesystem::path &folder,
               const Settings &settings) {
  const Result<Program> program = read_file(file).and_then([&](const std::string &text) {
    const Job job = file.extension() == ".bc" ? Job(BitcodeJob{text}) : Job(SourceJob{text, settings.options});
    return product_of<Program>(execute({settings.target, {}, job}));
  });
  if (!program)
    return failure(program.error());
  std::fputs(program->log.c_str(), stderr);
  const auto info = std::ranges::find(program->kernels, name, &KernelInfo::name);
  const KernelJob job{program->bitcode, info == program->kernels.end() ? KernelInfo{name} : *info, settings.variant,
                      true};
  const Reply reply = execute({settings.target, {}, job, {.print_after = {"lower"}}});
  const Result<KernelArtifacts> built = product_of<KernelArtifacts>(reply);

  const KernelArtifacts made = built.value_or(KernelArtifacts());
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  for (const auto &[product, bytes] :
       std::initializer_list<std::pair<const char *, std::string_view>>{{"program.bc", program->bitcode},
                                                                        {"extracted.ll", reply.printed},
                                                                        {"parallel.bc", made.parallel_bitcode},
                                                                        {"kernel.s", made.assembly},
                                                                        {"kernel.so.o", made.object},
                                                                        {"kernel.so", made.code.elf}})
    if (Result<> written = replace_file(folder / product, bytes); !written)
      return written;
  if (!built)
    return failure(built.error());
  std::printf("%s: %u lanes, %" PRIu64 " bytes of stack; %s\n", made.code.entry.c_str(), made.code.lanes,
              made.code.stack_bytes, made.code.remark.c_str());
  return {};
}

} // namespace

int run_by_hand(int count, char **arguments) {
  CLI::App app("The compiler's own process, for those who work on it. Others use `rvx compile`.", "rvx-compiler");
  std::string file, kernel, folder;
  app.add_option("FILE", file, "OpenCL C, or bitcode in a .bc file")->required();
  app.add_option("KERNEL", kernel, "The kernel to build")->required();
  app.add_option("FOLDER", folder, "Where the product of each stage is written")->required();
  Settings settings;
  if (const std::optional<int> status = settings.parse(app, count, arguments))
    return *status;
  const Result<> built = build(file, kernel, folder, settings);
  if (!built)
    std::fprintf(stderr, "%s\n", built.error().c_str());
  return built ? 0 : 1;
}

} // namespace rvx::compiler
