#include "embed/stages.h"

#include <llvm/Analysis/ValueTracking.h>

namespace rvx::offload {
using namespace llvm;
namespace {

enum SiteOperand : unsigned { NameOperand, DescriptionOperand, ShapeOperand, EntryOperand };

/// The description is "... image_of() [Closure = TYPE]".
std::string closure_in(StringRef description) { return description.split("Closure = ").second.drop_back().str(); }

/// The ":line:column" of each lambda in a type's name. Clang's stable names number the lambdas in order, so a lambda
/// that exists in only one of the two compiles would make us pair the wrong ones. Comparing positions catches that.
SmallVector<StringRef> lambda_positions(StringRef type) {
  SmallVector<StringRef> positions;
  while (!(type = type.split("(lambda at ").second).empty()) {
    const StringRef place = type.take_front(type.find(')'));
    positions.push_back(place.substr(place.rfind(':', place.rfind(':'))));
  }
  return positions;
}

/// Where the type has pointers and floating-point numbers. Integers stand for padding and bit-fields too, which the
/// two targets spell differently.
void list_fields(const DataLayout &data, Type *type, uint64_t offset, std::vector<std::pair<uint64_t, char>> &fields) {
  if (auto *record = dyn_cast<StructType>(type)) {
    for (const auto &[index, element] : enumerate(record->elements()))
      list_fields(data, element, offset + data.getStructLayout(record)->getElementOffset(index), fields);
  } else if (auto *array = dyn_cast<ArrayType>(type)) {
    if (array->getNumElements() != 0)
      list_fields(data, array->getElementType(), offset, fields);
  } else if (type->isPointerTy() || type->isFloatingPointTy()) {
    fields.emplace_back(offset, type->isPointerTy() ? 'p' : type->isFloatTy() ? 'f' : 'd');
  }
}

const DataLayout &layout_of(const Site &site) { return site.call->getModule()->getDataLayout(); }
uint64_t size_of(const Site &site) { return layout_of(site).getTypeAllocSize(site.shape); }

std::vector<std::pair<uint64_t, char>> fields_of(const Site &site) {
  std::vector<std::pair<uint64_t, char>> fields;
  list_fields(layout_of(site), site.shape, 0, fields);
  return fields;
}

/// How the device's closure differs from the host's; empty if it does not.
std::string difference(const Site &host, const Site *device) {
  if (!device || lambda_positions(host.closure) != lambda_positions(device->closure))
    return "the host launches a kernel that the compile for the device does not have under the same name";
  if (size_of(host) != size_of(*device))
    return "a closure's size is " + std::to_string(size_of(host)) + " bytes on the host and " +
           std::to_string(size_of(*device)) + " on the device";
  if (fields_of(host) != fields_of(*device))
    return "a closure's members lie in different places on the host and on the device";
  return {};
}

} // namespace

Result<Sites> find_sites(Module &module) {
  Sites sites;
  for (CallBase *call : calls_of(module, image_marker)) {
    StringRef name, description;
    const auto *shape = dyn_cast<AllocaInst>(call->getArgOperand(ShapeOperand)->stripPointerCasts());
    if (!shape || !getConstantStringInfo(call->getArgOperand(NameOperand), name) ||
        !getConstantStringInfo(call->getArgOperand(DescriptionOperand), description))
      return failure("error: only rvx/offload/kernel.h may call __rvx_offload_image\n");
    const Site site{call, closure_in(description), shape->getAllocatedType(), shape->getAlign(),
                    dyn_cast<Function>(call->getArgOperand(EntryOperand))};
    if (const auto [known, is_new] = sites.try_emplace(name.str(), site); !is_new)
      return failure("error: two kernels have the same name\nnote: one is " + known->second.closure +
                     "\nnote: the other is " + site.closure + "\n");
  }
  return sites;
}

Result<> match_sites(const Sites &host, const Sites &device) {
  for (const auto &[name, site] : host) {
    const auto twin = device.find(name);
    if (const std::string problem = difference(site, twin == device.end() ? nullptr : &twin->second); !problem.empty())
      return failure("error: " + problem + "\nnote: the closure is " + site.closure +
                     "\nnote: lambdas, captures and members must not depend on the target's macros\n");
  }
  return {};
}

} // namespace rvx::offload
