// The one file that sees Clang's headers.
#include "frontend/source_text.h"
#include "frontend/stages.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/Mangle.h>
#include <clang/Basic/DiagnosticParse.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/Support/Path.h>

namespace rvx::compiler {
namespace {

constexpr size_t longest_log = 1 << 20;

class BoundedLog : public llvm::raw_ostream {
public:
  explicit BoundedLog(std::string &log) : raw_ostream(true), log_(log) {}

private:
  void write_impl(const char *text, size_t size) override {
    if (log_.size() < longest_log)
      log_.append(text, std::min(size, longest_log - log_.size()));
  }
  uint64_t current_pos() const override { return log_.size(); }

  std::string &log_;
};

/// The OpenCL C name of a scalar or vector type; empty for any other.
std::string opencl_name(const clang::ASTContext &ast, clang::QualType type) {
  if (const auto *vector = type->getAs<clang::ExtVectorType>())
    return opencl_name(ast, vector->getElementType()) + std::to_string(vector->getNumElements());
  if (type->isVoidType())
    return "void";
  if (type->isBooleanType())
    return "bool";
  if (!type->isIntegralOrEnumerationType() && !type->isRealFloatingType())
    return "";
  const uint64_t bits = ast.getTypeSize(type);
  if (bits > 64)
    return "";
  if (type->isRealFloatingType())
    return bits == 16 ? "half" : bits == 32 ? "float" : "double";
  const std::string name = bits == 8 ? "char" : bits == 16 ? "short" : bits == 32 ? "int" : "long";
  return type->isUnsignedIntegerOrEnumerationType() ? "u" + name : name;
}

ExportedType exported_type(const clang::ASTContext &ast, clang::QualType type) {
  if (!type->isPointerType()) {
    // RISC-V's calling convention passes vectors in another way than SPIR's.
    const bool passable = ast.getLangOpts().OpenCL || !type->isVectorType();
    return {.name = passable ? opencl_name(ast, type) : ""};
  }
  const clang::QualType pointee = type->getPointeeType();
  // Plain char is unsigned on RISC-V and signed in OpenCL C.
  const std::string name =
      pointee->isSpecificBuiltinType(clang::BuiltinType::Char_U) ? "char" : opencl_name(ast, pointee);
  const clang::LangAS space = pointee.getAddressSpace();
  const bool any_space = space == clang::LangAS::Default || space == clang::LangAS::opencl_generic;
  return {name.empty() ? "void" : name, true, pointee.isConstQualified(),
          any_space ? "" : clang::Qualifiers::getAddrSpaceAsString(space)};
}

/// What Definitions has changed in the source, and must be changed back in the module.
struct Adjustments {
  std::vector<std::string> made_weak;                          ///< `inline` functions, so that Clang emits them
  std::vector<std::pair<std::string, std::string>> unlabelled; ///< each kernel that has an `asm` label, and that label

  void undo(llvm::Module &module) const {
    for (const std::string &symbol : made_weak)
      if (llvm::Function *function = module.getFunction(symbol); function && !function->isDeclaration())
        function->setLinkage(llvm::GlobalValue::AvailableExternallyLinkage);
    for (const auto &[name, label] : unlabelled)
      for (const llvm::StringRef prefix : {llvm::StringRef(), llvm::StringRef(kernel_body_prefix)})
        if (llvm::Function *function = module.getFunction(prefix.str() + name))
          function->setName(prefix + label);
  }
};

/// Sees each function before the code generator does.
class Definitions : public clang::ASTConsumer {
public:
  Definitions(std::vector<ExportedFunction> *exported, Adjustments &adjustments)
      : exported_(exported), adjustments_(adjustments) {}

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    for (clang::Decl *declaration : group)
      if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(declaration)) {
        take_kernel_label(*function);
        if (function->doesThisDeclarationHaveABody() && !function->isInvalidDecl() && function->isExternallyVisible())
          handle(*function);
      }
    return true;
  }

private:
  /// Clang would give the label both to the kernel's stub and to the function with its code, and lose that code.
  void take_kernel_label(clang::FunctionDecl &function) {
    if (const auto *label = function.getAttr<clang::AsmLabelAttr>();
        label && function.hasAttr<clang::DeviceKernelAttr>()) {
      adjustments_.unlabelled.emplace_back(function.getNameAsString(), label->getLabel());
      function.dropAttr<clang::AsmLabelAttr>();
    }
  }

  void handle(clang::FunctionDecl &function) {
    clang::ASTContext &ast = function.getASTContext();
    const bool is_kernel = function.hasAttr<clang::DeviceKernelAttr>();
    // C99's `inline` defines no symbol. Clang still emits the body of most such functions, but not of a kernel, a
    // `noinline` function or a device's built-in. Making those weak forces it to, and run_clang restores their linkage.
    if (function.isInlined() && (is_kernel || exported_ || function.hasAttr<clang::NoInlineAttr>()) &&
        !function.isInlineDefinitionExternallyVisible()) {
      function.addAttr(clang::GNUInlineAttr::CreateImplicit(ast));
      function.addAttr(clang::WeakAttr::CreateImplicit(ast));
      adjustments_.made_weak.push_back(clang::ASTNameGenerator(ast).getName(&function));
    }
    if (!exported_ || is_kernel)
      return;
    ExportedFunction entry{function.getNameAsString(), clang::ASTNameGenerator(ast).getName(&function),
                           exported_type(ast, function.getReturnType())};
    for (const clang::ParmVarDecl *parameter : function.parameters())
      entry.parameters.push_back(exported_type(ast, parameter->getType()));
    if (function.isVariadic())
      entry.parameters.emplace_back();
    exported_->push_back(std::move(entry));
  }

  std::vector<ExportedFunction> *exported_;
  Adjustments &adjustments_;
};

/// Clang warns of a pragma that enables an extension which it does not know, or knows only for another version of the
/// language. But the device has every extension whose macro is defined.
class AcceptExtensionPragmas : public clang::PPCallbacks {
public:
  explicit AcceptExtensionPragmas(clang::Preprocessor &preprocessor) : preprocessor_(preprocessor) {}

  void PragmaOpenCLExtension(clang::SourceLocation at_name, const clang::IdentifierInfo *name,
                             clang::SourceLocation after_name, unsigned) override {
    if (!preprocessor_.isMacroDefined(name))
      return;
    clang::DiagnosticsEngine &diagnostics = preprocessor_.getDiagnostics();
    diagnostics.pushMappings(at_name);
    for (const unsigned warning :
         {clang::diag::warn_pragma_unknown_extension, clang::diag::warn_pragma_unsupported_extension})
      diagnostics.setSeverity(warning, clang::diag::Severity::Ignored, at_name);
    diagnostics.popMappings(after_name);
  }

private:
  clang::Preprocessor &preprocessor_;
};

class EmitModule : public clang::EmitLLVMOnlyAction {
public:
  EmitModule(llvm::LLVMContext &context, std::vector<ExportedFunction> *exported)
      : EmitLLVMOnlyAction(&context), exported_(exported) {}

  Adjustments adjustments;

private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
                                                        llvm::StringRef file) override {
    compiler.getPreprocessor().addPPCallbacks(std::make_unique<AcceptExtensionPragmas>(compiler.getPreprocessor()));
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    consumers.push_back(std::make_unique<Definitions>(exported_, adjustments));
    consumers.push_back(EmitLLVMOnlyAction::CreateASTConsumer(compiler, file));
    return consumers.back() ? std::make_unique<clang::MultiplexConsumer>(std::move(consumers)) : nullptr;
  }

  std::vector<ExportedFunction> *exported_;
};

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> file_system(Session &session, std::span<const Header> memory_files) {
  auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  for (const Header &file : memory_files) {
    // Of two files with one name the first counts, as the specification has it for embedded headers.
    memory->addFile(file.name, 0, llvm::MemoryBuffer::getMemBufferCopy(file.text, file.name));
    session.files->note_text(file.text);
  }
  auto both = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(session.files);
  both->pushOverlay(memory);
  return both;
}

std::string name_in_line_table(const clang::CompilerInstance &compiler, llvm::StringRef name) {
  llvm::SmallString<0> path(name);
  for (const auto &[from, to] : llvm::reverse(compiler.getCodeGenOpts().DebugPrefixMap))
    if (llvm::sys::path::replace_path_prefix(path, from, to))
      break;
  return std::string(path);
}

bool may_hold_code(llvm::StringRef line) {
  line = line.trim();
  return !line.empty() && !line.starts_with("#") && !line.starts_with("//");
}

/// After `#line`, several lines may have one number. The line table cannot tell them apart, so all with code are kept.
void add_line(std::string &known, llvm::StringRef line) {
  if (!may_hold_code(known))
    known = line;
  else if (may_hold_code(line) && known != line)
    known = (llvm::StringRef(known).rtrim() + " /* or */ " + line).str();
}

/// Fills in each of `files` from what Clang has read. With `#line`, any line may belong to any of them.
void collect_lines(const clang::CompilerInstance &compiler, LinesByFile &files) {
  const clang::SourceManager &sources = compiler.getSourceManager();
  for (unsigned index = 1; index < sources.local_sloc_entry_size(); ++index) {
    const clang::SrcMgr::SLocEntry &entry = sources.getLocalSLocEntry(index);
    if (!entry.isFile())
      continue;
    const clang::SrcMgr::FileInfo &file = entry.getFile();
    if (!file.hasLineDirectives() && !files.contains(name_in_line_table(compiler, file.getName())))
      continue;
    const llvm::StringRef text = file.getContentCache().getBufferDataIfLoaded().value_or("");
    for (const llvm::StringRef line : lines_with_ends(text)) {
      const clang::PresumedLoc place = sources.getPresumedLoc(
          clang::SourceLocation::getFromRawEncoding(entry.getOffset() + (line.data() - text.data())));
      if (place.isInvalid())
        continue;
      if (const auto wanted = files.find(name_in_line_table(compiler, place.getFilename())); wanted != files.end())
        add_line(wanted->second[place.getLine()], line);
    }
  }
}

} // namespace

Outcome<ModulePointer> run_clang(Session &session, const std::vector<std::string> &arguments,
                                 std::span<const Header> memory_files, std::vector<ExportedFunction> *exported) {
  // The module is left unoptimised. -O2 only asks for lifetime markers, alias information and inline bodies.
  std::vector<const char *> words{"-O2",
                                  "-disable-llvm-passes",
                                  "-disable-llvm-verifier",
                                  "-nostdsysteminc",
                                  "-nobuiltininc",
                                  "-fno-builtin",
                                  "-no-pointer-tbaa", // programs in use read a pointer through another pointer type
                                  "-ffp-contract=on",
                                  "-dwarf-version=5",
                                  "-fdebug-compilation-dir=.",
                                  "-fdiagnostics-show-note-include-stack",
                                  "-ferror-limit",
                                  "50"};
  // Programs in use do these things, which earlier versions of Clang let pass or only warned of.
  words.push_back("-Wno-default-const-init-unsafe");
  if (!llvm::is_contained(arguments, "-Werror"))
    words.insert(words.end(), {"-Wno-error=int-conversion", "-Wno-error=implicit-int",
                               "-Wno-error=incompatible-pointer-types", "-Wno-error=parentheses"});
  for (const std::string &argument : arguments)
    words.push_back(argument.c_str());

  BoundedLog log(session.log);
  clang::CompilerInstance compiler;
  {
    clang::DiagnosticOptions settings;
    clang::DiagnosticsEngine engine(clang::DiagnosticIDs::create(), settings,
                                    new clang::TextDiagnosticPrinter(log, settings));
    if (!clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), words, engine))
      return session.fail("", Error::Kind::InvalidOptions);
  }
  compiler.setVirtualFileSystem(file_system(session, memory_files));
  compiler.createDiagnostics(new clang::TextDiagnosticPrinter(log, compiler.getDiagnosticOpts()));
  compiler.setVerboseOutputStream(log);
  compiler.createFileManager();

  EmitModule action(session.context, exported);
  ModulePointer module = compiler.ExecuteAction(action) ? action.takeModule() : nullptr;
  if (!module)
    return session.fail(session.log.size() < longest_log ? "" : "the source has errors, and the log was cut short");
  action.adjustments.undo(*module);

  LinesByFile files = files_with_code(*module);
  collect_lines(compiler, files);
  session.sources = attach_checksums(*module, files);
  return module;
}

} // namespace rvx::compiler
