// clBuildProgram, clCompileProgram and clLinkProgram, from source, SPIR-V, binaries and built-in kernels.
#include "base/settings.h"
#include "launch/observer.h"
#include "pocl/malloc_data.h"
#include "pocl/objects.h"
#include "pocl/operations.h"
#include "rvx/compiler/compiler.h"
#include "rvx/compiler/limits.h"
#include "rvx/kernel/builtin_kernels.h"
#include "rvx/support/files.h"

#include <algorithm>
#include <cstring>
#include <set>

namespace rvx::umd {
namespace {

using compiler::Outcome;
using compiler::ProgramKind;

/// What a step returns for bad options, and for anything else that fails.
struct StepErrors {
  cl_int invalid_options, failure;
};
constexpr StepErrors build_errors{CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE};
constexpr StepErrors compile_errors{CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE};
constexpr StepErrors link_errors{CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE};

cl_program_binary_type binary_type_of(ProgramKind kind) {
  switch (kind) {
  case ProgramKind::Object:
    return CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
  case ProgramKind::Library:
    return CL_PROGRAM_BINARY_TYPE_LIBRARY;
  default:
    return CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  }
}

const compiler::Target &target_of(cl_program program, cl_uint device_index) {
  return device_of(program->devices[device_index]).target;
}

std::string_view given_options(cl_program program) {
  return program->compiler_options ? program->compiler_options : "";
}

std::string compile_options(cl_program program) {
  return std::string(given_options(program)) + (settings().debug ? " -g" : "");
}

/// The file that messages and line tables name for a source.
std::string name_for_source(std::string_view source) {
  std::string name = compiler::default_source_name;
  for (const auto &observer : observers())
    observer->compiling(source, name);
  return name;
}

std::string_view binary_of(cl_program program, size_t device_index) {
  return {reinterpret_cast<const char *>(program->binaries[device_index]), program->binary_sizes[device_index]};
}

int free_program(cl_device_id, cl_program program, unsigned device_index) {
  delete static_cast<Program *>(std::exchange(program->data[device_index], nullptr));
  return CL_SUCCESS;
}

/// Hands the outcome of a step to PoCL.
int conclude(cl_program program, cl_uint device_index, Outcome<compiler::Program> outcome, StepErrors errors,
             const std::map<std::string, std::string> &names = {}, compiler::NativeCode native = {}) {
  cl_device_id device = program->devices[device_index];
  free_program(device, program, device_index);
  std::free(std::exchange(program->build_log[device_index], malloc_copy(outcome ? outcome->log : outcome.error().log)));
  if (!outcome) {
    using Kind = compiler::Error::Kind;
    const Kind kind = outcome.error().kind;
    if (kind == Kind::InvalidBinary && !program->program_il && errors.failure == CL_BUILD_PROGRAM_FAILURE)
      return CL_INVALID_BINARY;
    if (!compiler::has_compiler())
      return errors.failure == CL_LINK_PROGRAM_FAILURE ? CL_LINKER_NOT_AVAILABLE : CL_COMPILER_NOT_AVAILABLE;
    return kind == Kind::InvalidOptions ? errors.invalid_options : errors.failure;
  }

  for (const auto &observer : observers())
    observer->compiled(*outcome);
  outcome->sources.clear(); // nothing else needs them
  // A native binary stays as it was given, so that an application that saves it again keeps its machine code.
  if (native.empty()) {
    const std::string binary = compiler::save_binary(*outcome);
    char *copy = malloc_copy(binary);
    std::free(std::exchange(program->binaries[device_index], reinterpret_cast<unsigned char *>(copy)));
    program->binary_sizes[device_index] = binary.size();
  }
  program->binary_type = binary_type_of(outcome->kind);
  program->global_var_total_size[device_index] = outcome->global_bytes;
  program->data[device_index] =
      new Program(context_of(program->context), device_of(device), std::move(*outcome), names, std::move(native));
  return CL_SUCCESS;
}

int build_source(cl_program program, cl_uint device_index, cl_uint header_count, const cl_program *header_programs,
                 const char **header_names, int link) {
  std::vector<compiler::Header> headers;
  for (cl_uint i = 0; i < header_count; ++i) {
    if (!header_programs[i] || !header_programs[i]->source || !header_names[i])
      return CL_INVALID_PROGRAM;
    headers.push_back({header_names[i], header_programs[i]->source});
  }
  return conclude(program, device_index,
                  compiler::compile_source(target_of(program, device_index), program->source, compile_options(program),
                                           headers, link ? ProgramKind::Executable : ProgramKind::Object,
                                           name_for_source(program->source)),
                  link ? build_errors : compile_errors);
}

Outcome<compiler::Program> compile_il(cl_program program, const compiler::Target &target, bool link) {
  std::vector<compiler::SpecConstant> constants;
  for (size_t i = 0; i < program->num_spec_consts; ++i)
    if (program->spec_const_is_set[i])
      constants.push_back({program->spec_const_ids[i], program->spec_const_sizes[i], program->spec_const_values[i]});
  return compiler::compile_spirv(target, {program->program_il, program->program_il_size}, given_options(program),
                                 constants, link ? ProgramKind::Executable : ProgramKind::Object);
}

int build_native(cl_program program, cl_uint device_index) {
  const Device &device = device_of(program->devices[device_index]);
  auto loaded = compiler::load_native_binary(device.target, device.isa_extensions, binary_of(program, device_index));
  if (loaded)
    return conclude(program, device_index, std::move(loaded->program), build_errors, {}, std::move(loaded->code));
  context_of(program->context).report(loaded.error().log); // few applications read the log of a binary
  return conclude(program, device_index, tl::make_unexpected(loaded.error()), build_errors);
}

int build_binary(cl_program program, cl_uint device_index, int link, int) {
  const compiler::Target &target = target_of(program, device_index);
  if (program->program_il)
    return conclude(program, device_index, compile_il(program, target, link), link ? build_errors : compile_errors);
  if (compiler::is_native_binary(binary_of(program, device_index)))
    return build_native(program, device_index);
  Outcome<compiler::Program> loaded = compiler::load_binary(target, binary_of(program, device_index));
  if (loaded && loaded->kind != ProgramKind::Executable) {
    const compiler::Program *inputs[] = {&*loaded};
    loaded = compiler::link(target, inputs, "");
  }
  return conclude(program, device_index, std::move(loaded), build_errors);
}

int link_program(cl_program program, cl_uint device_index, cl_uint input_count, const cl_program *input_programs, int) {
  cl_device_id device = program->devices[device_index];
  const compiler::Target &target = target_of(program, device_index);
  std::deque<compiler::Program> loaded;
  std::vector<const compiler::Program *> inputs;
  for (cl_program input : std::span(input_programs, input_count)) {
    const size_t index = std::find(input->devices, input->devices + input->num_devices, device) - input->devices;
    if (index == input->num_devices)
      return CL_INVALID_OPERATION;
    if (input->data[index]) {
      inputs.push_back(&program_of(input, index)->compiled());
      continue;
    }
    auto unbuilt = compiler::load_binary(target, binary_of(input, index));
    if (!unbuilt)
      return conclude(program, device_index, std::move(unbuilt), link_errors);
    inputs.push_back(&loaded.emplace_back(std::move(*unbuilt)));
  }
  return conclude(program, device_index, compiler::link(target, inputs, given_options(program)), link_errors);
}

int build_builtin(cl_program program, cl_uint device_index) {
  const Device &device = device_of(program->devices[device_index]);
  const bool use_rvv =
      device.has_float_vectors && settings().vectorize != compiler::VectorizeMode::Off && !settings().debug;
  std::map<std::string, std::string> names;
  std::set<std::string> sources; // kernels may share a file
  for (const std::string name : std::span(program->builtin_kernel_names, program->num_builtin_kernels)) {
    const auto own = device.own_kernels.find(name);
    const Result<std::string> source = own != device.own_kernels.end()
                                           ? read_file(own->second, compiler::limits::source_bytes)
                                           : kernel::builtin_kernel_source(name, use_rvv);
    if (!source) {
      context_of(program->context).report(source.error());
      return CL_BUILD_PROGRAM_FAILURE;
    }
    sources.insert(*source);
    std::string function = name;
    std::ranges::replace(function, '.', '_');
    names[function] = name;
  }
  std::string joined;
  for (const std::string &source : sources)
    joined += source + "\n";
  auto outcome = compiler::compile_source(device.target, joined, compile_options(program), {}, ProgramKind::Executable,
                                          name_for_source(joined));
  if (!outcome) // the application gets no program whose log it could read
    context_of(program->context).report(outcome.error().log);
  return conclude(program, device_index, std::move(outcome), build_errors, names);
}

cl_int inspect_il(cl_program program) {
  const auto constants = compiler::inspect_spirv({program->program_il, program->program_il_size});
  if (!constants) {
    context_of(program->context).report(constants.error().log);
    return CL_INVALID_VALUE;
  }
  const size_t count = constants->size();
  program->spec_const_ids = malloc_array<cl_uint>(count);
  program->spec_const_sizes = malloc_array<cl_uint>(count);
  program->spec_const_values = malloc_array<uint64_t>(count);
  program->spec_const_is_set = malloc_array<char>(count);
  for (size_t i = 0; i < count; ++i) {
    program->spec_const_ids[i] = (*constants)[i].id;
    program->spec_const_sizes[i] = (*constants)[i].size;
  }
  program->num_spec_consts = count;
  return CL_SUCCESS;
}

} // namespace

void add_build_operations(pocl_device_ops &ops) {
  ops.build_source = guarded<build_source>;
  ops.build_binary = guarded<build_binary>;
  ops.build_builtin = guarded<build_builtin>;
  ops.link_program = guarded<link_program>;
  ops.free_program = free_program;
  ops.inspect_il = guarded<inspect_il>;
  ops.binary_type = [](size_t length, const char *binary) {
    return compiler::inspect_binary({binary, length}).map(binary_type_of).value_or(CL_PROGRAM_BINARY_TYPE_NONE);
  };
  // With binary_type set, PoCL asks this only about SPIR-V.
  ops.supports_binary = [](cl_device_id device, size_t, const char *) -> int {
    return device->num_ils_with_version > 0;
  };
}

} // namespace rvx::umd
