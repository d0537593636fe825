#include "rvx/compiler/compiler.h"

#include "client/binary.h"
#include "client/cache.h"
#include "client/spirv.h"
#include "client/workers.h"
#include "rvx/compiler/limits.h"
#include "rvx/support/options.h"
#include "wire/archive.h"
#include "wire/channel.h"

#include <algorithm>
#include <utility>

namespace rvx::compiler {
namespace {

CacheEntry entry_of_source(std::string_view checksum) { return {"sources", checksum}; }

/// A program that is loaded from a binary can then still show its lines in a profile.
void store_sources(const Reply &reply) {
  if (const auto *program = std::get_if<Program>(&reply.product))
    for (const SourceText &source : program->sources)
      entry_of_source(source.checksum).store({source});
}

/// The product from the cache, or else from a worker.
template <typename Product>
Outcome<Product> serve(Request &request, const CacheEntry &entry) {
  // No pass runs for what comes from the cache, so there would be nothing to print.
  std::optional<Reply> reply = options::print_after().empty() ? entry.load() : std::nullopt;
  if (!reply) {
    reply = ask_worker(request);
    if (reply->cacheable && std::holds_alternative<Product>(reply->product))
      entry.store(*reply);
    store_sources(*reply);
  }
  if (auto *product = std::get_if<Product>(&reply->product))
    return std::move(*product);
  return tl::make_unexpected(std::get<Error>(std::move(reply->product)));
}

/// If the device has built-in functions of its own, this compiles them first, since every request carries them.
Outcome<Request> make_request(const Target &target, Job job) {
  if (target.builtin_files.empty() && target.emulator.empty())
    return Request{target, {}, std::move(job)};
  Request request{target, {}, BuiltinsJob{target.builtin_files}};
  return serve<DeviceBuiltins>(request, CacheEntry("builtins", encode(request))).map([&](DeviceBuiltins builtins) {
    return Request{target, std::move(builtins), std::move(job)};
  });
}

template <typename Product>
Outcome<Product> make(const char *group, const Target &target, Job job) {
  return make_request(target, std::move(job)).and_then([&](Request request) {
    return serve<Product>(request, CacheEntry(group, encode(request)));
  });
}

Outcome<Program> make_program(const Target &target, Job job) {
  return make<Program>("programs", target, std::move(job));
}

/// A kernel's name is the user's text, so it may be too long for a file name or hold any character.
std::filesystem::path kernel_folder(std::string_view name) {
  constexpr size_t longest_name = 100;
  std::string safe(name.substr(0, longest_name));
  std::ranges::replace_if(safe, [](unsigned char c) { return !isascii(c) || !std::isalnum(c); }, '_');
  return std::filesystem::path("kernels") / safe;
}

/// `job` has no bitcode yet.
Outcome<KernelArtifacts> make_variant(const Target &target, const Program &program, const KernelJob &job) {
  return make_request(target, job).and_then([&](Request request) {
    // The program's key stands for its bitcode in the cache's key, so the bitcode is added only afterwards.
    const CacheEntry entry(kernel_folder(job.info.name), encode(program.key, request));
    std::get<KernelJob>(request.job).bitcode = program.bitcode;
    return serve<KernelArtifacts>(request, entry);
  });
}

/// The cause of a failure as a part of a remark.
std::string in_one_line(const Error &error) {
  constexpr size_t longest_cause = 200;
  std::string cause = error.log.substr(0, longest_cause);
  std::ranges::replace(cause, '\n', ' ');
  return cause;
}

/// Optimisation is optional. If making vector code crashes the compiler or passes a limit, scalar code may still do. If
/// that takes too much time or memory as well, unoptimised code may.
Outcome<KernelArtifacts> make_kernel(const Target &target, const Program &program, std::string_view name,
                                     Variant variant, bool with_assembly) {
  KernelInfo info{.name = globals_initializer, .argument_bytes = sizeof(ArgumentHeader)};
  if (const auto found = std::ranges::find(program.kernels, name, &KernelInfo::name); found != program.kernels.end())
    info = *found;
  if (info.name != name || program.kind != ProgramKind::Executable)
    return refusal(Error::Kind::Failed, "the program has no kernel named '" + std::string(name) + "'");
  const auto attempt = [&] { return make_variant(target, program, {"", info, variant, with_assembly}); };
  Outcome<KernelArtifacts> wanted = attempt();
  if (wanted)
    return wanted;

  Outcome<KernelArtifacts> simpler = wanted;
  if (target.vlen != 0 && std::exchange(variant.vectorize, VectorizeMode::Off) != VectorizeMode::Off)
    simpler = attempt();
  if (simpler) {
    simpler->code.remark = "no lanes: internal error: " + in_one_line(wanted.error());
    return simpler;
  }
  if (simpler.error().log.starts_with(over_limit_mark) && std::exchange(info.optimize, false))
    simpler = attempt();
  if (!simpler)
    return wanted;
  simpler->code.remark = "not optimised: " + in_one_line(wanted.error());
  return simpler;
}

Outcome<void> check_size(const char *what, uint64_t bytes, uint64_t limit, Error::Kind kind = Error::Kind::OverLimit) {
  if (bytes <= limit)
    return {};
  return refusal(kind, std::string(what) + ": " + std::to_string(bytes) + " bytes are over the limit of " +
                           std::to_string(limit));
}

Outcome<void> check_options(std::string_view options) {
  return check_size("the options", options.size(), limits::option_bytes, Error::Kind::InvalidOptions);
}

} // namespace

Outcome<Program> compile_source(const Target &target, std::string_view source, std::string_view options,
                                std::span<const Header> headers, ProgramKind kind, std::string_view name) {
  uint64_t bytes = source.size();
  for (const Header &header : headers)
    bytes += header.name.size() + header.text.size();
  return check_size("the source", bytes, limits::source_bytes)
      .and_then([&] { return check_options(options); })
      .and_then([&] {
        return make_program(
            target,
            SourceJob{
                std::string(source), std::string(options), {headers.begin(), headers.end()}, kind, std::string(name)});
      });
}

Outcome<Program> compile_spirv(const Target &target, std::string_view spirv, std::string_view options,
                               std::span<const SpecConstant> constants, ProgramKind kind) {
  const Outcome<std::string> specialized = specialize_spirv(spirv, constants);
  if (!specialized)
    return tl::make_unexpected(specialized.error());
  const std::string translator = find_spirv_translator();
  if (translator.empty())
    return refusal(Error::Kind::Failed, "SPIR-V needs the Khronos translator: run scripts/setup, install the "
                                        "package llvm-spirv-19, or set RVX_LLVM_SPIRV to the path of one");
  return check_options(options).and_then([&] {
    return make_program(target, SpirvJob{*specialized, std::string(options), kind, translator, find_spirv_validator()});
  });
}

Outcome<Program> compile_bitcode(const Target &target, std::string_view bitcode, ProgramKind kind) {
  return check_size("the bitcode", bitcode.size(), limits::binary_bytes).and_then([&] {
    return make_program(target, BitcodeJob{std::string(bitcode), kind});
  });
}

Outcome<Program> link(const Target &target, std::span<const Program *const> inputs, std::string_view options) {
  LinkJob job{{}, std::string(options)};
  for (const Program *input : inputs)
    job.inputs.push_back(input->bitcode);
  return check_options(options).and_then([&] { return make_program(target, std::move(job)); });
}

Outcome<Program> load_binary(const Target &target, std::string_view binary) {
  return parse_binary(binary).and_then(
      [&](const BinaryContent &content) { return compile_bitcode(target, content.bitcode, content.kind); });
}

Outcome<KernelCode> build_kernel(const Target &target, const Program &program, std::string_view kernel,
                                 const Variant &variant) {
  return make_kernel(target, program, kernel, variant, false).map([](KernelArtifacts artifacts) {
    return std::move(artifacts.code);
  });
}

Outcome<KernelArtifacts> build_kernel_artifacts(const Target &target, const Program &program, std::string_view kernel,
                                                const Variant &variant) {
  return make_kernel(target, program, kernel, variant, true);
}

Outcome<Disassembly> disassemble(std::string_view elf) {
  return make<Disassembly>("disassembly", Target{}, DisassemblyJob{std::string(elf)});
}

std::optional<SourceText> cached_source(std::string_view checksum) {
  std::optional<Reply> reply = entry_of_source(checksum).load();
  if (auto *source = reply ? std::get_if<SourceText>(&reply->product) : nullptr)
    return std::move(*source);
  return std::nullopt;
}

Outcome<fusion::Summary> summarize_kernel(const Target &target, SummaryJob job) {
  return make<fusion::Summary>("fusion", target, std::move(job));
}

Outcome<MergedKernel> merge_kernels(const Target &target, MergeJob job) {
  return make<MergedKernel>("fusion", target, std::move(job));
}

} // namespace rvx::compiler
