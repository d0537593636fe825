#include "rvx/compiler/native.h"

#include "client/binary.h"
#include "wire/digest.h"
#include "wire/messages.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

namespace rvx::compiler {

// These names and numbers are stored in users' files. A field that is added later needs a default for older files.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ArgumentInfo, name, type_name, kind, access, is_const, is_restrict, is_volatile,
                                   size, offset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelInfo, name, attributes, arguments, argument_bytes, required_local_size,
                                   static_local_bytes, private_bytes, uses_printf, uses_work_group,
                                   needs_uniform_groups, optimize)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LineRow, address, file, line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelCode, entry, lanes, remark, stack_bytes, files, lines, checksums)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NativeVariant, kernel, local_size, zero_offset, small_grid, code)

namespace {

/// The first line of a binary's native part. The ELF files follow it, in the order of `variants`.
struct Manifest {
  std::string isa, abi;
  std::vector<IsaExtensions> extensions;
  unsigned vlen = 0;
  uint64_t max_buffer_bytes = 0, global_bytes = 0;
  std::vector<KernelInfo> kernels;
  NativeCode variants;
  std::vector<uint64_t> elf_bytes;

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Manifest, isa, abi, extensions, vlen, max_buffer_bytes, global_bytes, kernels,
                                 variants, elf_bytes)
};

tl::unexpected<Error> invalid(const std::string &reason) { return refusal(Error::Kind::InvalidBinary, reason); }

/// The last groups of a non-uniform range are smaller than the required size.
std::set<Size3> sizes_for_required(const KernelInfo &kernel, std::span<const Size3> local_sizes) {
  std::set<Size3> sizes{kernel.required_local_size};
  for (const Size3 &size : local_sizes)
    if (!kernel.needs_uniform_groups && std::ranges::equal(size, kernel.required_local_size, std::less_equal()))
      sizes.insert(size);
  return sizes;
}

std::vector<NativeVariant> variants_to_make(const Program &program, std::span<const Size3> local_sizes) {
  constexpr Size3 one_item{1, 1, 1};
  std::vector<NativeVariant> variants;
  if (program.global_bytes != 0)
    variants.push_back({globals_initializer, one_item});
  for (const KernelInfo &kernel : program.kernels) {
    std::set<Size3> sizes(local_sizes.begin(), local_sizes.end());
    sizes.insert(one_item);
    if (kernel.required_local_size != Size3{})
      sizes = sizes_for_required(kernel, local_sizes);
    for (const Size3 &size : sizes)
      for (const bool zero_offset : {true, false})
        for (const bool small_grid : {true, false})
          variants.push_back({kernel.name, size, zero_offset, small_grid});
  }
  return variants;
}

/// The driver copies arguments to these offsets.
bool has_sound_arguments(const KernelInfo &kernel) {
  return std::ranges::all_of(kernel.arguments, [&](const ArgumentInfo &argument) {
    const uint64_t bytes = argument.kind == ArgumentKind::Value ? argument.size : sizeof(uint64_t);
    return argument.offset + bytes <= kernel.argument_bytes;
  });
}

Outcome<Manifest> read_manifest(std::string_view native) {
  const size_t line_end = native.find('\n');
  Manifest manifest;
  try {
    nlohmann::json::parse(native.substr(0, line_end)).get_to(manifest);
  } catch (const nlohmann::json::exception &problem) {
    return invalid(std::string("the program binary is corrupt: ") + problem.what());
  }
  bool is_sound = line_end != std::string_view::npos && manifest.elf_bytes.size() == manifest.variants.size() &&
                  std::ranges::all_of(manifest.kernels, has_sound_arguments);
  native.remove_prefix(line_end + 1);
  for (size_t index = 0; is_sound && index < manifest.variants.size(); ++index) {
    NativeVariant &variant = manifest.variants[index];
    variant.code.elf = native.substr(0, manifest.elf_bytes[index]);
    native.remove_prefix(variant.code.elf.size());
    is_sound = variant.code.elf.size() == manifest.elf_bytes[index] && std::ranges::count(variant.local_size, 0) == 0;
  }
  if (!is_sound)
    return invalid("the program binary is corrupt: its machine code does not match the list of it");
  return manifest;
}

Outcome<void> check_device(const Manifest &manifest, const Target &target, const IsaExtensions &extensions) {
  const auto differs = [](const std::string &made_for, const std::string &device) {
    return invalid("the program binary was compiled for " + made_for + ", and the device has " + device +
                   "; make one for this device with `rvx compile --native`");
  };
  const auto vlen = [](unsigned bits) { return bits == 0 ? "no vector unit" : "VLEN " + std::to_string(bits); };
  if (manifest.isa != target.isa && std::ranges::count(manifest.extensions, extensions) == 0)
    return differs("the ISA " + manifest.isa, target.isa);
  if (manifest.vlen != target.vlen)
    return differs(vlen(manifest.vlen), vlen(target.vlen));
  if (manifest.abi != target.abi)
    return differs("the ABI " + manifest.abi, target.abi);
  if (manifest.max_buffer_bytes < target.max_buffer_bytes)
    return differs("buffers of up to " + std::to_string(manifest.max_buffer_bytes) + " bytes",
                   "room for one of " + std::to_string(target.max_buffer_bytes));
  for (const NativeVariant &variant : manifest.variants)
    if (variant.code.stack_bytes > target.stack_bytes)
      return differs("a stack of " + std::to_string(variant.code.stack_bytes) + " bytes",
                     std::to_string(target.stack_bytes));
  return {};
}

} // namespace

Outcome<std::string> make_native_binary(const Target &target, const std::vector<IsaExtensions> &extensions,
                                        const Program &program, std::span<const Size3> local_sizes,
                                        VectorizeMode vectorize) {
  if (program.kind != ProgramKind::Executable)
    return refusal(Error::Kind::Failed, "only a linked program has machine code");
  Manifest manifest{target.isa,
                    target.abi,
                    extensions,
                    target.vlen,
                    target.max_buffer_bytes,
                    program.global_bytes,
                    program.kernels,
                    variants_to_make(program, local_sizes)};
  std::string files;
  for (NativeVariant &variant : manifest.variants) {
    Outcome<KernelCode> code = build_kernel(target, program, variant.kernel,
                                            {.local_size = variant.local_size,
                                             .zero_offset = variant.zero_offset,
                                             .small_grid = variant.small_grid,
                                             .vectorize = vectorize});
    if (!code)
      return tl::make_unexpected(code.error());
    variant.code = std::move(*code);
    manifest.elf_bytes.push_back(variant.code.elf.size());
    files += variant.code.elf;
  }
  const std::string line = nlohmann::json(manifest).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  return join_binary({program.kind, program.bitcode, line + '\n' + files});
}

bool is_native_binary(std::string_view binary) {
  const Outcome<BinaryContent> content = parse_binary(binary);
  return content && !content->native.empty();
}

Outcome<NativeProgram> load_native_binary(const Target &target, const IsaExtensions &extensions,
                                          std::string_view binary) {
  return parse_binary(binary).and_then([&](const BinaryContent &content) {
    return read_manifest(content.native).and_then([&](Manifest manifest) {
      return check_device(manifest, target, extensions).map([&] {
        return NativeProgram{{.bitcode = std::string(content.bitcode),
                              .key = digest(content.bitcode),
                              .kernels = std::move(manifest.kernels),
                              .global_bytes = manifest.global_bytes},
                             std::move(manifest.variants)};
      });
    });
  });
}

const KernelCode *find_native_code(const NativeCode &code, std::string_view kernel, const Variant &wanted) {
  const auto found = std::ranges::find_if(code, [&](const NativeVariant &variant) {
    return variant.kernel == kernel && variant.local_size == wanted.local_size &&
           variant.zero_offset == wanted.zero_offset && variant.small_grid == wanted.small_grid;
  });
  const bool is_padded = wanted.padded != Variant().padded;
  return found == code.end() || wanted.check || wanted.debug || is_padded ? nullptr : &found->code;
}

std::vector<Size3> native_local_sizes(const NativeCode &code, std::string_view kernel) {
  std::vector<Size3> sizes;
  for (const NativeVariant &variant : code)
    if (variant.kernel == kernel && std::ranges::count(sizes, variant.local_size) == 0)
      sizes.push_back(variant.local_size);
  std::ranges::sort(sizes, std::greater(),
                    [](const Size3 &size) { return std::pair(size[0] * size[1] * size[2], size); });
  return sizes;
}

} // namespace rvx::compiler
