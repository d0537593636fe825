// From an entry to an OpenCL kernel. Each member that the entry reads of its closure becomes an argument, so that the
// vectoriser and fusion see the same scalars and global pointers as in a kernel of OpenCL C.
#include "embed/stages.h"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Local.h>

namespace rvx::offload {
using namespace llvm;
namespace {

constexpr unsigned global_space = 1, local_space = 3;

// Together these keep the arguments within the device's 8 KiB.
constexpr size_t max_member_arguments = 256;
constexpr uint64_t max_value_bytes = 2048;

struct Parameter {
  ImageArgument source;
  Type *type = nullptr;
  SmallVector<Value *> replaces;
};

/// A closure with `mutable` members needs a copy in each work-item.
void copy_if_written(Argument &closure, uint64_t bytes, Align alignment) {
  if (closure.use_empty() || closure.onlyReadsMemory())
    return;
  IRBuilder<> builder(&closure.getParent()->getEntryBlock().front());
  builder.SetCurrentDebugLocation({});
  AllocaInst *copy = builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), bytes));
  copy->setAlignment(alignment);
  closure.replaceAllUsesWith(copy);
  builder.CreateMemCpy(copy, alignment, &closure, alignment, bytes);
  run_passes(*closure.getParent()->getParent(), "function(sroa,adce)");
}

bool can_be_argument(const Type &type) {
  return type.isPointerTy() || type.isFloatTy() || type.isDoubleTy() ||
         (type.isIntegerTy() && is_contained({8U, 16U, 32U, 64U}, type.getIntegerBitWidth()));
}

std::vector<Parameter> member_parameters(Argument &closure, uint64_t closure_bytes) {
  const DataLayout &data = closure.getParent()->getDataLayout();
  std::vector<Parameter> members;
  for (Instruction &instruction : instructions(*closure.getParent())) {
    auto *load = dyn_cast<LoadInst>(&instruction);
    if (!load || !load->isSimple() || !can_be_argument(*load->getType()))
      continue;
    APInt offset(64, 0);
    const uint32_t bytes = data.getTypeStoreSize(load->getType());
    if (load->getPointerOperand()->stripAndAccumulateConstantOffsets(data, offset, true) != &closure ||
        offset.uge(closure_bytes) || offset.getZExtValue() + bytes > closure_bytes)
      continue;
    const bool is_pointer = load->getType()->isPointerTy();
    Type *type = is_pointer ? PointerType::get(load->getContext(), global_space) : load->getType();
    const auto known = find_if(
        members, [&](const Parameter &member) { return offset == member.source.offset && member.type == type; });
    if (known != members.end())
      known->replaces.push_back(load);
    else if (members.size() < max_member_arguments)
      members.push_back(
          {{is_pointer ? ImageArgument::Pointer : ImageArgument::Value, uint32_t(offset.getZExtValue()), bytes},
           type,
           {load}});
  }
  return members;
}

/// Whether anything but the loads of `members` uses this address in the closure.
bool has_other_uses(const Value &address, const SmallPtrSetImpl<const Value *> &members) {
  return any_of(address.users(), [&](const User *user) {
    return isa<GetElementPtrInst>(user) ? has_other_uses(*user, members) : !members.contains(user);
  });
}

/// The shared state is a kernel argument, so only the entry can reach it. After inlining, other functions ask for it
/// only if they are recursive, virtual or of another file. Those trap where they would have aborted with a message.
void trap_outside(Module &module, const Function *entry) {
  for (;;) {
    const SmallVector<CallBase *> calls = calls_of(module, shared_state_getter);
    const auto call = find_if(calls, [&](const CallBase *each) { return each->getFunction() != entry; });
    if (call == calls.end())
      return;
    Function &function = *(*call)->getFunction();
    IRBuilder<>(*call).CreateIntrinsic(Intrinsic::trap, {});
    changeToUnreachable(*call);
    removeUnreachableBlocks(function);
  }
}

std::vector<Parameter> choose_parameters(Function &entry, uint64_t closure_bytes) {
  LLVMContext &context = entry.getContext();
  Argument &closure = *entry.getArg(0), &local_memory = *entry.getArg(1);
  std::vector<Parameter> parameters = member_parameters(closure, closure_bytes);
  SmallPtrSet<const Value *, 32> members;
  for (const Parameter &member : parameters)
    members.insert(member.replaces.begin(), member.replaces.end());

  Type *global_pointer = PointerType::get(context, global_space);
  if (has_other_uses(closure, members)) {
    const bool by_value = closure_bytes <= max_value_bytes;
    parameters.push_back({{by_value ? ImageArgument::Value : ImageArgument::Buffer, 0, uint32_t(closure_bytes)},
                          by_value ? closure.getType() : global_pointer,
                          {&closure}});
  }
  if (!local_memory.use_empty())
    parameters.push_back({{ImageArgument::Local}, PointerType::get(context, local_space), {&local_memory}});
  if (const SmallVector<CallBase *> calls = calls_of(*entry.getParent(), shared_state_getter); !calls.empty())
    parameters.push_back({{ImageArgument::Shared}, global_pointer, {calls.begin(), calls.end()}});
  return parameters;
}

Function &make_kernel(Function &entry, ArrayRef<Parameter> parameters, Align closure_alignment) {
  LLVMContext &context = entry.getContext();
  SmallVector<Type *> types;
  for (const Parameter &parameter : parameters)
    types.push_back(parameter.type);
  Function *kernel = Function::Create(FunctionType::get(Type::getVoidTy(context), types, false),
                                      GlobalValue::ExternalLinkage, "", entry.getParent());
  if (GlobalValue *namesake = entry.getParent()->getNamedValue(image_kernel_name))
    namesake->setName(Twine(image_kernel_name) + ".own");
  kernel->setName(image_kernel_name);
  kernel->setCallingConv(CallingConv::SPIR_KERNEL);
  kernel->setDoesNotThrow();
  kernel->setConvergent();
  kernel->splice(kernel->end(), &entry);
  kernel->setSubprogram(entry.getSubprogram());

  std::vector<Instruction *> replaced;
  IRBuilder<> builder(&*kernel->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  builder.SetCurrentDebugLocation({});
  for (const auto &[parameter, argument] : zip(parameters, kernel->args())) {
    const ImageArgument &source = parameter.source;
    if (source.kind == ImageArgument::Value && parameter.type->isPointerTy()) {
      argument.addAttr(Attribute::getWithByValType(context, ArrayType::get(builder.getInt8Ty(), source.bytes)));
      argument.addAttr(Attribute::getWithAlignment(context, closure_alignment));
    }
    argument.setName(source.kind == ImageArgument::Local    ? "scratch"
                     : source.kind == ImageArgument::Shared ? "shared"
                                                            : "capture");
    Value *value = builder.CreatePointerBitCastOrAddrSpaceCast(&argument, parameter.replaces.front()->getType());
    for (Value *old : parameter.replaces) {
      old->replaceAllUsesWith(value);
      if (auto *instruction = dyn_cast<Instruction>(old))
        replaced.push_back(instruction);
    }
  }
  for (Instruction *instruction : replaced)
    instruction->eraseFromParent();
  for (Argument &unused : entry.args())
    unused.replaceAllUsesWith(PoisonValue::get(unused.getType()));
  entry.eraseFromParent();
  return *kernel;
}

uint32_t take_exchange_bytes(Module &module) {
  uint64_t largest = 0;
  for (CallBase *call : calls_of(module, exchange_marker)) {
    largest = std::max(largest, cast<ConstantInt>(call->getArgOperand(0))->getZExtValue());
    call->eraseFromParent();
  }
  return largest;
}

/// Returns whether there were any.
bool take_markers(Module &module, StringRef marker) {
  const SmallVector<CallBase *> calls = calls_of(module, marker);
  for (CallBase *call : calls)
    call->eraseFromParent();
  return !calls.empty();
}

/// Answers the questions of device.h that are still open, and removes its markers. Returns whether the code takes
/// locks.
bool resolve_markers(Module &module, ImageHeader &header) {
  answer(module, lanes_question, false);
  take_markers(module, vector_range_start);
  take_markers(module, vector_range_end);
  header.exchange_bytes = take_exchange_bytes(module);
  // A small kernel gets a second copy of its body that needs no mask. In a large one the mask costs little, and the
  // copy would only double the time to compile it.
  constexpr unsigned most_instructions = 800; // with all copies
  answer(module, size_question, module.getInstructionCount() <= most_instructions);
  return take_markers(module, lock_marker);
}

template <typename T>
void append(std::string &image, const T &part) {
  image.append(reinterpret_cast<const char *>(&part), sizeof part);
}

std::string write_image(const Module &module, ImageHeader header, ArrayRef<Parameter> parameters) {
  std::string bitcode, image;
  raw_string_ostream stream(bitcode);
  WriteBitcodeToFile(module, stream);
  header.argument_count = parameters.size();
  header.bitcode_bytes = bitcode.size();
  append(image, header);
  for (const Parameter &parameter : parameters)
    append(image, parameter.source);
  return image + bitcode;
}

} // namespace

std::string make_image(Function &entry, uint64_t closure_bytes, Align closure_alignment) {
  Module &module = *entry.getParent();
  ImageHeader header;
  const bool takes_locks = resolve_markers(module, header);
  trap_outside(module, &entry);
  copy_if_written(*entry.getArg(0), closure_bytes, closure_alignment);
  const std::vector<Parameter> parameters = choose_parameters(entry, closure_bytes);
  Function &kernel = make_kernel(entry, parameters, closure_alignment);
  if (takes_locks)
    kernel.addFnAttr("rvx-takes-locks"); // not to be vectorised: lanes in lockstep would wait for each other for ever
  run_passes(module, "function(infer-from-flat,early-cse,adce),globaldce,strip-dead-prototypes");
  return write_image(module, header, parameters);
}

std::string make_library_image(Module &module) {
  ImageHeader header;
  resolve_markers(module, header);
  trap_outside(module, nullptr);
  run_passes(module, "globaldce,strip-dead-prototypes");
  return write_image(module, header, {});
}

} // namespace rvx::offload
