// OpenCL C as this device has it: its macros, its headers and where it looks for files.
#include "frontend/stages.h"
#include "rvx/compiler/embedded.h"
#include "rvx/support/layout.h"

#include <llvm/ADT/StringExtras.h>

namespace rvx::compiler {
namespace {

/// Holds the files that are not on disk. Logs and line tables leave it out of their names.
constexpr std::string_view memory_folder = "/<rvx>/";

/// Clang's header claims these for OpenCL C 2.0, whatever the device has.
constexpr const char *absent_features[] = {"__opencl_c_pipes", "__opencl_c_device_enqueue"};

/// What Clang defines for SPIR, by which programs would take us for a device with every extension.
constexpr const char *spir_macros[] = {"__SPIR", "__SPIR__", "__SPIR64", "__SPIR64__"};

std::string define(const std::string &name, uint64_t value = 1) {
  return "#ifndef " + name + "\n#define " + name + " " + std::to_string(value) + "\n#endif\n";
}

/// By its whole path, so that no -I can put another file in its place.
std::string include(const char *file) { return "#include \"" + (layout::share() / file).string() + "\"\n"; }

/// OpenCL C 1.2 has no features of its own, but it has the extensions, whose functions these features declare.
bool belongs_to_extension(std::string_view feature) {
  return feature.starts_with("__opencl_c_ext_") || feature.starts_with("__opencl_c_integer_dot_product_") ||
         feature.starts_with("__opencl_c_kernel_clock_");
}

struct Language {
  std::string switches = "-cl-ext=-all";
  std::string prelude;
};

Language language_for(const Session &session, const Options &options) {
  Language language;
  for (const char *macro : spir_macros)
    language.prelude += std::string("#undef ") + macro + "\n";
  std::vector<std::string> names = language_extensions(session.target);
  for (const std::string &feature : language_features(session.target))
    if (options.standard >= "CL2.0" || belongs_to_extension(feature))
      names.push_back(feature);
  for (const std::string &name : names) {
    language.switches += ",+" + name;
    language.prelude += define(name);
  }
  if (is_embedded(session.target))
    language.prelude += define("__EMBEDDED_PROFILE__") + define("cles_khr_int64");
  if (options.standard >= "CL2.0")
    language.prelude += define("CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE", max_global_variable_bytes(session.target));
  language.prelude += include("clang/opencl-c-base.h");
  for (const char *feature : absent_features)
    language.prelude += std::string("#undef ") + feature + "\n";
  language.prelude += include("kernel/rvx.h") + session.builtins.declarations;
  return language;
}

/// The main file is called `<source>`, so that no #include can find it by accident. A #line gives it the unit's name.
std::string main_text(const SourceUnit &unit) {
  llvm::StringRef text = unit.text;
  text.consume_front("\xef\xbb\xbf");
  std::string name;
  for (const char c : unit.name)
    name += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  // Applications often count the terminator in a source's length.
  return "#line 1 \"" + name + "\"\n" + text.rtrim('\0').str();
}

void erase_all(std::string &text, std::string_view unwanted) {
  llvm::SmallVector<llvm::StringRef> parts;
  llvm::StringRef(text).split(parts, unwanted);
  text = llvm::join(parts, "");
}

} // namespace

Outcome<ModulePointer> compile_opencl(Session &session, const SourceUnit &unit, const Options &options,
                                      std::vector<ExportedFunction> *exported) {
  const std::string folder(memory_folder), main = folder + "<source>", prelude = folder + "<prelude>";
  const Language language = language_for(session, options);
  std::vector<Header> files{{main, main_text(unit)}, {prelude, "#pragma clang system_header\n" + language.prelude}};
  for (const Header &header : unit.headers)
    files.push_back({header.name.starts_with('/') ? header.name : folder + header.name, header.text});

  std::vector<std::string> arguments{"-triple",
                                     "spir64-unknown-unknown",
                                     "-cl-std=" + options.standard,
                                     language.switches,
                                     "-fdeclare-opencl-builtins",
                                     "-cl-kernel-arg-info",
                                     "-fno-strict-float-cast-overflow",
                                     options.full_debug_info ? "-debug-info-kind=standalone"
                                                             : "-debug-info-kind=line-tables-only",
                                     "-fdebug-prefix-map=" + folder + "=",
                                     "-fdebug-prefix-map=" + layout::share().string() + "/=",
                                     "-fmacro-prefix-map=" + folder + "=",
                                     "-main-file-name",
                                     unit.name,
                                     "-D__OPENCL_VERSION__=300",
                                     "-D__IMAGE_SUPPORT__=1",
                                     "-D__RVX__=1",
                                     "-include",
                                     prelude,
                                     "-I",
                                     folder};
  arguments.insert(arguments.end(), options.clang.begin(), options.clang.end());
  arguments.insert(arguments.end(), {"-I", ".", "-x", "cl", main});
  for (const std::string &argument : options.clang)
    session.files->note_text(argument);

  Outcome<ModulePointer> module = run_clang(session, arguments, files, exported);
  erase_all(module ? session.log : module.error().log, memory_folder);
  if (!module)
    return module;
  return session.run(**module, "import-opencl").map([&] {
    record_options(**module, options);
    return std::move(*module);
  });
}

} // namespace rvx::compiler
