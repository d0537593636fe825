// One kernel through every stage in this process, with no cache and no guard: easy to run under a debugger.
#include "rvx/support/files.h"
#include "worker/execute.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>

namespace rvx::compiler {
namespace {

constexpr const char *usage = R"(usage: rvx-compiler FILE KERNEL FOLDER [OPTION...]
The compiler's own process, for those who work on it. Others use `rvx compile`.
Builds KERNEL of FILE (.cl or .bc), and writes the product of each stage to FOLDER.
  --local X,Y,Z  --options TEXT  --vectorize auto|loop|off  --check  --debug  --isa ISA  --abi ABI  --vlen BITS
)";

struct Settings {
  Target target{.local_memory_bytes = 1 << 20, .stack_bytes = 64 << 20, .max_buffer_bytes = 1 << 30};
  Variant variant;
  std::string options;

  bool set(std::string_view name, const char *value) {
    auto &[x, y, z] = variant.local_size;
    const std::string_view text = value;
    if (name == "--local")
      return std::sscanf(value, "%" SCNu64 ",%" SCNu64 ",%" SCNu64, &x, &y, &z) >= 1;
    if (name == "--vlen")
      return std::sscanf(value, "%u", &target.vlen) == 1;
    if (name == "--vectorize") {
      variant.vectorize = text == "off"    ? VectorizeMode::Off
                          : text == "loop" ? VectorizeMode::Loop
                                           : VectorizeMode::Auto;
      return variant.vectorize != VectorizeMode::Auto || text == "auto";
    }
    std::string *field = name == "--options" ? &options
                         : name == "--isa"   ? &target.isa
                         : name == "--abi"   ? &target.abi
                                             : nullptr;
    if (field)
      *field = text;
    return field != nullptr;
  }

  bool parse(std::span<char *> words) {
    for (size_t at = 0; at < words.size(); ++at) {
      const std::string_view name = words[at];
      if (name == "--check" || name == "--debug")
        (name == "--check" ? variant.check : variant.debug) = true;
      else if (++at == words.size() || !set(name, words[at]))
        return false;
    }
    return true;
  }
};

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
  std::string extracted;
  const Result<KernelArtifacts> built = product_of<KernelArtifacts>(execute({settings.target, {}, job}, &extracted));

  const KernelArtifacts made = built.value_or(KernelArtifacts());
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  for (const auto &[product, bytes] :
       std::initializer_list<std::pair<const char *, std::string_view>>{{"program.bc", program->bitcode},
                                                                        {"extracted.ll", extracted},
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

int run_by_hand(std::span<char *> arguments) {
  Settings settings;
  if (arguments.size() < 3 || !settings.parse(arguments.subspan(3))) {
    std::fputs(usage, stderr);
    return 2;
  }
  const Result<> built = build(arguments[0], arguments[1], arguments[2], settings);
  if (!built)
    std::fprintf(stderr, "%s\n", built.error().c_str());
  return built ? 0 : 1;
}

} // namespace rvx::compiler
