// A summary as text, for print<summary>.
#include "fusion/summary.h"

#include <llvm/Support/FormatVariadic.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

using Kind = fusion::Term::Kind;

std::string spell(const fusion::Summary &summary, uint32_t number) {
  const fusion::Term &term = summary.terms[number];
  const auto numbered = [&](StringRef name) { return formatv("{0}({1})", name, term.value).str(); };
  const auto resized = [&](StringRef name) {
    return formatv("{0}{1}({2})", name, unsigned(term.bits), spell(summary, term.left)).str();
  };
  const auto joined = [&](StringRef operation) {
    return formatv("({0} {1} {2})", spell(summary, term.left), operation, spell(summary, term.right)).str();
  };
  switch (term.kind) {
  case Kind::Unknown:
    return "?";
  case Kind::Constant:
    return std::to_string(SignExtend64(term.value, term.bits));
  case Kind::Parameter:
    return numbered("parameter");
  case Kind::LocalId:
    return numbered("local_id");
  case Kind::GroupId:
    return numbered("group_id");
  case Kind::LocalSize:
    return numbered("local_size");
  case Kind::GroupCount:
    return numbered("num_groups");
  case Kind::GlobalOffset:
    return numbered("global_offset");
  case Kind::Iteration:
    return numbered("iteration");
  case Kind::Truncate:
    return resized("trunc");
  case Kind::ZeroExtend:
    return resized("zext");
  case Kind::SignExtend:
    return resized("sext");
  case Kind::Add:
    return joined("+");
  case Kind::Subtract:
    return joined("-");
  case Kind::Multiply:
    return joined("*");
  case Kind::ShiftLeft:
    return joined("<<");
  case Kind::ShiftRight:
    return joined(">>");
  case Kind::And:
    return joined("&");
  case Kind::Divide:
    return joined("/");
  case Kind::Minimum:
    return joined("min");
  case Kind::Maximum:
    return joined("max");
  case Kind::Carried:
    return joined("then");
  }
  llvm_unreachable("a term of no kind");
}

void print_conditions(raw_ostream &out, const fusion::Summary &summary, StringRef lead,
                      ArrayRef<fusion::Condition> conditions) {
  constexpr const char *relations[] = {" < ", " <= ", " == ", " != "};
  for (const fusion::Condition &condition : conditions)
    out << "    " << lead << ' ' << spell(summary, condition.left) << relations[unsigned(condition.kind)]
        << spell(summary, condition.right) << (condition.is_signed ? ", signed\n" : "\n");
}

} // namespace

llvm::Error print_summary(raw_ostream &out, Function &kernel, const KernelInfo &info, const Target &target) {
  Expected<fusion::Summary> summary = summarize(kernel, info, target);
  if (!summary)
    return summary.takeError();
  out << info.name << (summary->obstacle.empty() ? ":" : ": never fused, because ") << summary->obstacle << '\n';
  for (const auto &[is_true, fact] : {std::pair{summary->is_sweep, "is a sweep"},
                                      {summary->synchronizes, "synchronises"},
                                      {summary->may_skip_barriers, "may skip barriers"},
                                      {summary->may_fault, "may fault elsewhere"}})
    if (is_true)
      out << "  " << fact << '\n';
  for (const auto &[number, loop] : enumerate(summary->loops)) {
    out << "  loop " << number << '\n';
    print_conditions(out, *summary, "while", loop.to_repeat);
  }
  for (const fusion::Access &access : concat<const fusion::Access>(summary->accesses, summary->own_accesses)) {
    const std::string object = access.variable_bytes ? formatv("a variable of {0}", access.variable_bytes).str()
                                                     : formatv("argument {0}", access.argument).str();
    out << "  "
        << (!access.writes ? "reads"
            : access.reads ? "updates"
                           : "writes")
        << ' ' << access.bytes << " bytes of " << object << " at " << spell(*summary, access.offset) << '\n';
    print_conditions(out, *summary, "if", access.guards);
  }
  return llvm::Error::success();
}

} // namespace rvx::compiler
