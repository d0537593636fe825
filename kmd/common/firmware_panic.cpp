#include "firmware_panic.h"

#include "error.h"

namespace rvx::kmd {
namespace {

/// The words of rvxFault::detail.
enum Detail { IsPanic, Cause, ImageStart };

/// Where firmware/firmware.ld puts the image. It may run anywhere.
constexpr uint64_t linked_image_start = 0x80000000;

const char *name_of(uint64_t mcause) {
  constexpr const char *names[] = {"a misaligned jump",
                                   "an instruction access fault",
                                   "an illegal instruction",
                                   "a breakpoint",
                                   "a misaligned load",
                                   "a load access fault",
                                   "a misaligned store or atomic",
                                   "a store or atomic access fault"};
  return mcause < std::size(names) ? names[mcause] : "a trap";
}

} // namespace

rvxFault fault_for_panic(uint64_t mcause, uint64_t mtval, uint64_t pc, uint64_t image_start) {
  return {.cause = RVX_FAULT_NONE, .pc = pc, .address = mtval, .detail = {true, mcause, image_start}};
}

std::string describe_panic(const rvxFault &fault) {
  if (fault.cause != RVX_FAULT_NONE || !fault.detail[IsPanic])
    return "";
  return std::string("the firmware panicked with ") + name_of(fault.detail[Cause]) + " (mcause " +
         std::to_string(fault.detail[Cause]) + ", mtval " + hex(fault.address) + ") at pc " + hex(fault.pc) +
         ", which is " + hex(fault.pc - fault.detail[ImageStart] + linked_image_start) + " in rvx-firmware.elf";
}

} // namespace rvx::kmd
