// What the client asks of the compiler's process, and the answer.
#pragma once

#include "rvx/compiler/compiler.h"
#include "rvx/compiler/fusion.h"

#include <variant>

namespace rvx::compiler {

/// Target::builtin_files and Target::emulator, compiled.
struct DeviceBuiltins {
  std::string declarations; ///< OpenCL C, put before every source
  std::string bitcode;      ///< empty if there are none
  std::string emulator;     ///< Target::emulator as bitcode, or empty
};

struct BuiltinsJob {
  std::vector<std::string> files;
};

struct SourceJob {
  std::string source, options;
  std::vector<Header> headers;
  ProgramKind kind = ProgramKind::Executable;
  std::string name = default_source_name;
};

struct SpirvJob {
  std::string spirv, options; ///< the specialisation constants have their values already
  ProgramKind kind = ProgramKind::Executable;
  std::string translator, validator; ///< paths; the validator's may be empty
};

struct BitcodeJob {
  std::string bitcode;
  ProgramKind kind = ProgramKind::Executable;
};

struct LinkJob {
  std::vector<std::string> inputs;
  std::string options;
};

struct KernelJob {
  std::string bitcode;
  KernelInfo info;
  Variant variant;
  bool with_assembly = false;
};

struct DisassemblyJob {
  std::string elf;
};

using Job = std::variant<BuiltinsJob, SourceJob, SpirvJob, BitcodeJob, LinkJob, KernelJob, SummaryJob, MergeJob,
                         DisassemblyJob>;

/// The part of a request that has no effect on what it produces.
struct Conditions {
  std::string directory; ///< where relative paths start
  uint32_t seconds = 0;
  uint32_t mebibytes = 0;
  std::vector<std::string> print_after; ///< names of passes
  bool verify_ir = false;
};

struct Request {
  Target target;
  DeviceBuiltins builtins;
  Job job;
  Conditions conditions;
};

/// A file that was read, or looked for in vain.
struct Dependency {
  std::string path;
  std::string digest; ///< empty if it was absent
};

struct Reply {
  std::variant<Error, DeviceBuiltins, Program, KernelArtifacts, fusion::Summary, MergedKernel, Disassembly, SourceText,
               FusionRecord>
      product;
  std::vector<Dependency> dependencies;
  bool cacheable = true;
  std::string printed; ///< for Conditions::print_after
};

/// Null if the product is no kernel.
inline KernelCode *kernel_code_of(Reply &reply) {
  if (auto *merged = std::get_if<MergedKernel>(&reply.product))
    return &merged->code;
  auto *artifacts = std::get_if<KernelArtifacts>(&reply.product);
  return artifacts ? &artifacts->code : nullptr;
}

inline tl::unexpected<Error> refusal(Error::Kind kind, const std::string &reason) {
  return tl::make_unexpected(Error{kind, "error: " + reason + (reason.ends_with('\n') ? "" : "\n")});
}

} // namespace rvx::compiler
