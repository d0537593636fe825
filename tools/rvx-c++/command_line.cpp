#include "command_line.h"

#include <clang/Driver/Types.h>
#include <clang/Options/Options.h>
#include <llvm/Option/ArgList.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Error.h>

#include <filesystem>

namespace rvx::driver {
namespace {

using namespace clang::options;
namespace types = clang::driver::types;
using llvm::opt::Arg;
using llvm::opt::InputArgList;

bool is_any(const Arg &argument, std::initializer_list<ID> options) {
  return llvm::any_of(options, [&](ID option) { return argument.getOption().matches(option); });
}

/// The -f options that change what a source means or how it may be optimised, less "-f" and "no-".
bool is_language_flag(llvm::StringRef spelling) {
  static constexpr llvm::StringLiteral prefixes[] = {"access-control",
                                                     "aligned-",
                                                     "approx-func",
                                                     "associative-math",
                                                     "bracket-depth",
                                                     "char8_t",
                                                     "constexpr-",
                                                     "coroutines",
                                                     "cxx-exceptions",
                                                     "debug-prefix-map",
                                                     "declspec",
                                                     "delete-null-pointer-checks",
                                                     "dollars-in-identifiers",
                                                     "exceptions",
                                                     "fast-math",
                                                     "file-prefix-map",
                                                     "finite-math-only",
                                                     "fp-contract",
                                                     "fp-model",
                                                     "gnu-keywords",
                                                     "honor-",
                                                     "macro-",
                                                     "ms-extensions",
                                                     "openmp",
                                                     "operator-",
                                                     "pack-struct",
                                                     "permissive",
                                                     "reciprocal-math",
                                                     "relaxed-template-template-args",
                                                     "rtti",
                                                     "short-enums",
                                                     "short-wchar",
                                                     "signed-char",
                                                     "signed-zeros",
                                                     "sized-deallocation",
                                                     "strict-aliasing",
                                                     "strict-overflow",
                                                     "template-",
                                                     "unsafe-math-optimizations",
                                                     "unsigned-char",
                                                     "wrapv",
                                                     "color-diagnostics",
                                                     "diagnostics-",
                                                     "error-limit"};
  if (!spelling.consume_front("-f"))
    return false;
  spelling.consume_front("no-");
  return llvm::any_of(prefixes, [&](llvm::StringRef prefix) { return spelling.starts_with(prefix); });
}

bool matters_to_device(const Arg &argument) {
  return is_any(argument, {OPT_D, OPT_U, OPT_I, OPT_isystem, OPT_iquote, OPT_idirafter, OPT_include, OPT_imacros,
                           OPT_std_EQ, OPT_ansi, OPT_pthread, OPT_trigraphs}) ||
         is_language_flag(argument.getSpelling());
}

/// CMake names a precompiled header with -Xclang. The device reads the header itself.
void add_frontend_includes(const InputArgList &list, Arguments &device) {
  const std::vector<std::string> passed = list.getAllArgValues(OPT_Xclang);
  for (size_t i = 0; i + 1 < passed.size(); ++i)
    if (passed[i] == "-include")
      device.insert(device.end(), {"-Xclang", "-include", "-Xclang", passed[i + 1]});
  for (const std::string &option : list.getAllArgValues(OPT_Wp_COMMA))
    if (option.starts_with("-D") || option.starts_with("-U"))
      device.push_back(option);
}

bool is_cxx(llvm::StringRef path, const std::string &language) {
  if (language != "none")
    return language == "c++";
  const types::ID type = types::lookupTypeForExtension(path.rsplit('.').second);
  return type == types::TY_CXX || type == types::TY_C; // clang++ takes C for C++
}

void sort_argument(const InputArgList &list, const Arg &argument, CommandLine &command) {
  llvm::opt::ArgStringList words;
  argument.render(list, words);
  const auto add_to = [&](Arguments &arguments) { arguments.insert(arguments.end(), words.begin(), words.end()); };
  add_to(command.finish);
  if (matters_to_device(argument))
    add_to(command.device);
  if (!argument.getOption().hasFlag(LinkerInput) &&
      !is_any(argument, {OPT_INPUT, OPT_o, OPT_x, OPT_c, OPT_S, OPT_save_temps_EQ}))
    add_to(command.host);
}

} // namespace

Arguments CommandLine::side_outputs(const Source &source) const {
  const std::filesystem::path object =
      output ? std::filesystem::path(*output) : std::filesystem::path(source.path).filename().replace_extension(".o");
  Arguments arguments{"-dumpdir", (object.parent_path() / "").string()};
  if (writes_dependencies && !names_dependency_file)
    arguments.insert(arguments.end(), {"-MF", std::filesystem::path(object).replace_extension(".d").string()});
  if (writes_dependencies && !names_dependency_target)
    arguments.insert(arguments.end(), {"-MQ", object.string()});
  return arguments;
}

Result<CommandLine> parse_command_line(std::span<const char *const> arguments) {
  llvm::BumpPtrAllocator allocator;
  llvm::SmallVector<const char *> expanded(arguments.begin(), arguments.end());
  if (llvm::Error error =
          llvm::cl::ExpansionContext(allocator, llvm::cl::TokenizeGNUCommandLine).expandResponseFiles(expanded))
    return failure(toString(std::move(error)));
  unsigned missing_index = 0, missing_count = 0;
  const InputArgList list =
      clang::getDriverOptTable().ParseArgs(expanded, missing_index, missing_count, llvm::opt::Visibility(ClangOption));
  CommandLine command;
  // Pass a wrong command line on unchanged, since Clang explains it best.
  if (missing_count != 0 || list.hasArg(OPT_UNKNOWN) ||
      list.hasArg(OPT_E, OPT_M, OPT_MM, OPT_fsyntax_only, OPT__precompile, OPT__analyze, OPT_emit_ast,
                  OPT__HASH_HASH_HASH, OPT__version, OPT_help))
    return command;

  if (list.hasArg(OPT_INPUT) && !list.hasArg(OPT_c, OPT_S, OPT_r))
    command.linking = list.hasArg(OPT_static, OPT_static_pie) ? Linking::Static : Linking::Dynamic;
  command.exports_functions = list.hasFlag(OPT_fgpu_rdc, OPT_fno_gpu_rdc, false);
  if (list.hasArg(OPT_o))
    command.output = list.getLastArgValue(OPT_o).str();
  command.system_folders = list.getAllArgValues(OPT_isystem);
  command.writes_dependencies = list.hasArg(OPT_MD, OPT_MMD);
  command.names_dependency_file = list.hasArg(OPT_MF);
  command.names_dependency_target = list.hasArg(OPT_MT, OPT_MQ);

  std::string language = "none";
  for (const Arg *argument : list) {
    if (argument->getOption().matches(OPT_x))
      language = argument->getValue();
    if (argument->getOption().matches(OPT_INPUT) && is_cxx(argument->getValue(), language)) {
      command.sources.push_back({argument->getValue(), language, command.finish.size() + 1});
      command.finish.insert(command.finish.end(), {"-x", language, argument->getValue(), "-x", language});
    } else {
      sort_argument(list, *argument, command);
    }
  }
  add_frontend_includes(list, command.device);
  return command;
}

} // namespace rvx::driver
