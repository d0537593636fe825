// LLVM keeps its rules for extensions to itself, so this learns them by parsing each extension alone, and each pair.
#include "write_isa_tables.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/TargetParser/RISCVISAInfo.h>

namespace rvx::description {
namespace {

using Names = std::set<std::string>;

struct RISCVProfile {
  const char *name, *isa;
};
#define GET_SUPPORTED_PROFILES
#include <llvm/TargetParser/RISCVTargetParserDef.inc>

std::unique_ptr<llvm::RISCVISAInfo> parse(const std::string &text) {
  auto isa = llvm::RISCVISAInfo::parseArchString(text, /*EnableExperimentalExtension=*/false);
  return llvm::expectedToOptional(std::move(isa)).value_or(nullptr);
}

/// Empty if LLVM refuses the ISA.
Names extensions_of(const std::string &text) {
  Names names;
  if (const auto isa = parse(text); isa && isa->getXLen() == 64)
    for (const auto &[name, version] : isa->getExtensions())
      names.insert(name);
  return names;
}

/// A least VLEN is valid only with a vector unit, so these ISAs get one.
Names closure_of(Names names) {
  if (llvm::any_of(names, [](const std::string &name) { return name.starts_with("zvl"); }))
    names.insert("zve32x");
  return extensions_of("rv64i_" + llvm::join(names, "_"));
}

Names implied_by(const std::string &name) {
  Names implied = closure_of({name});
  // LLVM adds B and C where their parts are there. A hart with those parts need not have the letters.
  std::erase_if(implied, [&](const std::string &other) {
    return other == name || other == "i" || other == "b" || other == "c" ||
           (name.starts_with("zvl") && !other.starts_with("zvl"));
  });
  return implied;
}

} // namespace

void write_isa_tables(llvm::raw_ostream &out) {
  Names names;
  for (const std::string &feature : parse("rv64i")->toFeatures(/*AddAllExtensions=*/true))
    if (const std::string name = feature.substr(1); !closure_of({name}).empty())
      names.insert(name);

  out << "constexpr Extension extensions[] = {\n";
  for (const std::string &name : names) {
    Names conflicts = names;
    std::erase_if(conflicts, [&](const std::string &other) { return !closure_of({name, other}).empty(); });
    out << "{\"" << name << "\", \"" << llvm::join(implied_by(name), "_") << "\", \"" << llvm::join(conflicts, "_")
        << "\"},\n";
  }
  out << "};\nconstexpr Profile profiles[] = {\n";
  for (const RISCVProfile &profile : SupportedProfiles)
    if (const Names extensions = extensions_of(profile.name); !extensions.empty())
      out << "{\"" << profile.name << "\", \"" << llvm::join(extensions, "_") << "\"},\n";
  out << "};\nconstinit const std::span<const Extension> llvm_extensions = extensions;\n"
      << "constinit const std::span<const Profile> llvm_profiles = profiles;\n";
}

} // namespace rvx::description
