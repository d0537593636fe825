// The functions that a device's description adds to the language.
#include "frontend/stages.h"
#include "lower/opaque_types.h"
#include "rvx/support/files.h"
#include "rvx/support/layout.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/TargetParser/RISCVISAInfo.h>

namespace rvx::compiler {
namespace {

/// OpenCL C 1.2 needs an overload for each combination of address spaces, and their number grows exponentially. So only
/// a function's first few pointers may be in any space; those after them must be global.
constexpr unsigned max_any_space_pointers = 4;

/// Clang compiles C for the device's own processor, so that all of its inline assembly and intrinsics work.
Outcome<ModulePointer> compile_c(Session &session, const std::string &file, std::span<const Header> memory_files,
                                 std::vector<ExportedFunction> *exported) {
  const Target &target = session.target;
  auto isa = llvm::RISCVISAInfo::parseArchString(llvm::StringRef(target.isa).lower(), true);
  if (!isa)
    return session.fail(isa.takeError());
  std::vector<std::string> arguments{"-triple", "riscv64-unknown-elf", "-target-abi", target.abi};
  for (const std::string &feature : (*isa)->toFeatures())
    arguments.insert(arguments.end(), {"-target-feature", feature});
  arguments.insert(arguments.end(), {"-std=gnu17", "-fgnuc-version=4.2.1", "-fno-signed-char", "-ffreestanding",
                                     "-debug-info-kind=line-tables-only", "-isystem", layout::share() / "clang",
                                     "-isystem", layout::share() / "kernel"});
  if (!target.sysroot.empty())
    arguments.insert(arguments.end(),
                     {"-isystem", target.sysroot + "/include", "-isystem", target.sysroot + "/usr/include"});
  arguments.insert(arguments.end(), {"-x", "c", file});
  return run_clang(session, arguments, memory_files, exported).and_then([&](ModulePointer module) {
    return session.run(*module, "import-c").map([&] { return std::move(module); });
  });
}

Outcome<ModulePointer> compile_file(Session &session, const std::string &file,
                                    std::vector<ExportedFunction> &exported) {
  const auto text = session.files->getBufferForFile(file);
  if (!text)
    return session.fail("cannot read the device's built-ins in " + file + ": " + text.getError().message());
  if (file.ends_with(".c"))
    return compile_c(session, file, {}, &exported);
  Options options{.standard = "CL3.0", .clang = {"-fgnu-keywords", "-I", std::filesystem::path(file).parent_path()}};
  if (!session.target.sysroot.empty())
    options.clang.insert(options.clang.end(), {"-isystem", session.target.sysroot + "/include"});
  return compile_opencl(session, {file, (*text)->getBuffer().str()}, options, &exported);
}

std::string spell(const ExportedType &type, const std::string &space) {
  if (!type.is_pointer)
    return type.name;
  return (type.space.empty() ? space : type.space) + (type.points_to_const ? " const " : " ") + type.name + " *";
}

bool takes_any_space(const ExportedType &type) { return type.is_pointer && type.space.empty(); }

/// The parameter lists for OpenCL C 1.2, where each pointer names its address space.
std::vector<std::string> named_space_lists(const ExportedFunction &function) {
  std::vector<std::string> lists{""};
  unsigned pointers = 0;
  for (const ExportedType &parameter : function.parameters) {
    std::vector<std::string> spaces{"__global"}, longer;
    if (takes_any_space(parameter) && ++pointers <= max_any_space_pointers) {
      spaces.insert(spaces.end(), {"__local", "__private"});
      if (parameter.points_to_const)
        spaces.emplace_back("__constant");
    }
    for (const std::string &list : lists)
      for (const std::string &space : spaces)
        longer.push_back(list + (list.empty() ? "" : ", ") + spell(parameter, space));
    lists = std::move(longer);
  }
  return lists;
}

std::string declare(const ExportedFunction &function) {
  const bool any_space = llvm::any_of(function.parameters, takes_any_space);
  const bool overloaded = any_space || function.symbol != function.name;
  const auto prototype = [&](const std::string &list) {
    return spell(function.result, "__global") + " " + function.name + "(" + (list.empty() ? "void" : list) + ")" +
           (overloaded ? " __asm__(\"" + function.symbol + "\") __attribute__((overloadable));\n" : ";\n");
  };
  std::string text;
  for (const std::string &list : named_space_lists(function))
    text += prototype(list);
  if (any_space) {
    std::vector<std::string> generic;
    for (const ExportedType &parameter : function.parameters)
      generic.push_back(spell(parameter, "__generic"));
    text += "#ifdef __opencl_c_generic_address_space\n" + prototype(llvm::join(generic, ", ")) + "#endif\n";
  }
  return text;
}

bool is_callable(const ExportedFunction &function) {
  return !function.result.name.empty() &&
         llvm::none_of(function.parameters, [](const ExportedType &type) { return type.name.empty(); });
}

/// If the built-ins drive a DMA engine, they get the library's asynchronous copies in a version that uses it. A program
/// is linked with the built-ins before the library, so it then takes those.
Outcome<void> add_dma_copies(Session &session, llvm::Module &builtins) {
  const auto defines = [&](llvm::StringRef name) {
    const llvm::Function *function = builtins.getFunction(name);
    return function && !function->isDeclaration();
  };
  if (defines("rvx_dma_start") != defines("rvx_dma_wait"))
    return session.fail("the device's built-ins define only one of rvx_dma_start and rvx_dma_wait; define both");
  if (!defines("rvx_dma_start"))
    return {};
  const Result<std::string> bitcode = read_file(layout::share() / "kernel/dma_copy.bc");
  if (!bitcode)
    return session.fail(bitcode.error());
  return read_module(session, *bitcode).and_then([&](ModulePointer copies) {
    lower_opaque_types(*copies);
    normalize(*copies);
    return link_modules(session, builtins, std::move(copies));
  });
}

Outcome<std::string> compile_emulator(Session &session) {
  if (session.target.emulator.empty())
    return "";
  const Header source{"/rvx/instructions.c", session.target.emulator};
  return compile_c(session, source.name, {&source, 1}, nullptr).map([](ModulePointer module) {
    return write_module(*module);
  });
}

} // namespace

Outcome<DeviceBuiltins> make_device_builtins(Session &session, const BuiltinsJob &job) {
  llvm::Module all("builtins", session.context);
  normalize(all);
  std::vector<ExportedFunction> exported;
  for (const std::string &file : job.files) {
    std::error_code ignored;
    const Outcome<void> added =
        compile_file(session, std::filesystem::absolute(file, ignored), exported).and_then([&](ModulePointer module) {
          return link_modules(session, all, std::move(module));
        });
    if (!added)
      return tl::make_unexpected(added.error());
  }
  const Outcome<std::string> emulator =
      add_dma_copies(session, all).and_then([&] { return compile_emulator(session); });
  if (!emulator)
    return tl::make_unexpected(emulator.error());
  DeviceBuiltins builtins{"#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n", write_module(all), *emulator};
  for (const ExportedFunction &function : exported) {
    if (!is_callable(function))
      return session.fail(
          "kernels cannot call the device's built-in '" + function.name +
          "': make it static, or let it take and return only scalars, pointers and, in OpenCL C, vectors");
    builtins.declarations += declare(function);
  }
  builtins.declarations += "#pragma OPENCL EXTENSION cl_khr_fp16 : disable\n";
  return builtins;
}

} // namespace rvx::compiler
