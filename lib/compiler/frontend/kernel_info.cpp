// A kernel's arguments and attributes, from its type and the metadata that SPIR defines.
#include "frontend/stages.h"
#include "ir/calls.h"
#include "ir/variable_layout.h"
#include "rvx/compiler/limits.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/Constants.h>

namespace rvx::compiler {
using namespace llvm;
namespace {

Metadata *entry(const Function &kernel, StringRef list, unsigned index) {
  const MDNode *node = kernel.getMetadata(list);
  return node && index < node->getNumOperands() ? node->getOperand(index).get() : nullptr;
}

StringRef text_of(const Argument &argument, StringRef list) {
  const auto *text = dyn_cast_or_null<MDString>(entry(*argument.getParent(), list, argument.getArgNo()));
  return text ? text->getString() : "";
}

uint64_t number_of(const Function &kernel, StringRef list, unsigned index) {
  const auto *number = mdconst::dyn_extract_or_null<ConstantInt>(entry(kernel, list, index));
  return number ? number->getZExtValue() : 0;
}

Size3 size_of(const Function &kernel, StringRef list) {
  Size3 size{};
  if (kernel.getMetadata(list))
    for (unsigned dimension = 0; dimension < size.size(); ++dimension)
      size[dimension] = std::max<uint64_t>(1, number_of(kernel, list, dimension));
  return size;
}

std::string type_name(const Type &type, bool is_signed) {
  if (const auto *vector = dyn_cast<FixedVectorType>(&type))
    return type_name(*vector->getElementType(), is_signed) + std::to_string(vector->getNumElements());
  const unsigned bits = type.getScalarSizeInBits();
  if (type.isFloatingPointTy())
    return bits == 16 ? "half" : bits == 32 ? "float" : "double";
  return std::string(is_signed ? "" : "u") + (bits == 8 ? "char" : bits == 16 ? "short" : bits == 32 ? "int" : "long");
}

std::string attributes_of(const Function &kernel) {
  std::vector<std::string> attributes;
  if (const auto *hint = dyn_cast_or_null<ValueAsMetadata>(entry(kernel, "vec_type_hint", 0)))
    attributes.push_back("vec_type_hint(" + type_name(*hint->getType(), number_of(kernel, "vec_type_hint", 1)) + ")");
  for (const std::string name : {"work_group_size_hint", "reqd_work_group_size"})
    if (const auto [x, y, z] = size_of(kernel, name); x != 0)
      attributes.push_back((name + "(" + Twine(x) + "," + Twine(y) + "," + Twine(z) + ")").str());
  return join(attributes, " ");
}

std::optional<ArgumentKind> kind_of(const Argument &argument) {
  if (!argument.getType()->isPointerTy() || argument.hasByValAttr())
    return ArgumentKind::Value;
  StringRef type = text_of(argument, "kernel_arg_base_type");
  if (type.empty())
    type = text_of(argument, "kernel_arg_type");
  if (type == "sampler_t")
    return ArgumentKind::Sampler;
  if (type.starts_with("image") && type.ends_with("_t"))
    return ArgumentKind::Image;
  if (type == "queue_t" || text_of(argument, "kernel_arg_type_qual").contains("pipe"))
    return std::nullopt;
  switch (argument.getType()->getPointerAddressSpace()) {
  case GlobalSpace:
    return ArgumentKind::GlobalPointer;
  case ConstantSpace:
    return ArgumentKind::ConstantPointer;
  case LocalSpace:
    return ArgumentKind::LocalPointer;
  default:
    return std::nullopt;
  }
}

ArgumentInfo describe_argument(const Argument &argument, ArgumentKind kind) {
  const StringRef qualifiers = text_of(argument, "kernel_arg_type_qual");
  ArgumentInfo info{.name = text_of(argument, "kernel_arg_name").str(),
                    .type_name = text_of(argument, "kernel_arg_type").str(),
                    .kind = kind,
                    .is_const = qualifiers.contains("const") || kind == ArgumentKind::ConstantPointer,
                    .is_restrict = qualifiers.contains("restrict"),
                    .is_volatile = qualifiers.contains("volatile")};
  if (info.name.empty())
    info.name = argument.getName();
  if (kind == ArgumentKind::Image)
    info.access = StringSwitch<ImageAccess>(text_of(argument, "kernel_arg_access_qual"))
                      .Case("write_only", ImageAccess::WriteOnly)
                      .Case("read_write", ImageAccess::ReadWrite)
                      .Default(ImageAccess::ReadOnly);
  return info;
}

} // namespace

Expected<KernelInfo> describe_interface(const Function &kernel) {
  KernelInfo info{.name = kernel.getName().str(),
                  .attributes = attributes_of(kernel),
                  .required_local_size = size_of(kernel, "reqd_work_group_size"),
                  .needs_uniform_groups = needs_uniform_groups(kernel)};
  const DataLayout &data = kernel.getDataLayout();
  uint64_t end = sizeof(ArgumentHeader), sum = 0;
  for (const Argument &argument : kernel.args()) {
    const std::optional<ArgumentKind> kind = kind_of(argument);
    Type *type = argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
    if (!kind || !type->isSized() || type->isScalableTy())
      return createStringError("argument " + Twine(argument.getArgNo()) + " of the kernel " + quoted_name(kernel) +
                               " is a pipe, a queue or a private pointer, which this device cannot pass");
    const uint64_t bytes = data.getTypeAllocSize(type);
    sum = SaturatingAdd(sum, bytes);
    if (sum > limits::argument_bytes)
      return createStringError(std::make_error_code(std::errc::value_too_large),
                               "the arguments of the kernel " + quoted_name(kernel) + " take more than the limit of " +
                                   Twine(limits::argument_bytes) + " bytes");
    const Align asked = argument.hasByValAttr() ? argument.getParamAlign().valueOrOne() : Align();
    ArgumentInfo &described = info.arguments.emplace_back(describe_argument(argument, *kind));
    described.size = bytes;
    described.offset = alignTo(end, std::min(std::max(asked, data.getABITypeAlign(type)), argument_block_alignment));
    end = described.offset + bytes;
  }
  info.argument_bytes = end;
  return info;
}

} // namespace rvx::compiler
