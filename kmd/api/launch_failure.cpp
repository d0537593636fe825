#include "launch_failure.h"

#include "error.h"
#include "firmware_panic.h"

namespace rvx::kmd {
namespace {

std::string describe_cause(const rvxFault &fault) {
  const std::string place = " at " + hex(fault.address);
  switch (fault.cause) {
  case RVX_FAULT_LOAD:
    return "a load from unmapped memory" + place;
  case RVX_FAULT_STORE:
    return "a store to unmapped memory" + place;
  case RVX_FAULT_READ_ONLY:
    return "a store to read-only memory" + place;
  case RVX_FAULT_FETCH:
    return "a jump to memory that holds no code" + place;
  case RVX_FAULT_MISALIGNED:
    return "a misaligned access" + place;
  case RVX_FAULT_STACK_OVERFLOW:
    return "a stack overflow" + place;
  case RVX_FAULT_ILLEGAL_INSTRUCTION:
    return "an illegal instruction";
  case RVX_FAULT_BREAKPOINT:
    return "a breakpoint";
  case RVX_FAULT_ABORT:
    return "an abort";
  case RVX_FAULT_TIMEOUT:
    return "the time limit";
  case RVX_FAULT_NONE:
    break;
  }
  return "a fault that the backend did not name";
}

} // namespace

std::string describe_failure(rvxStatus status, const rvxFault &fault) {
  if (status == RVX_ERROR_LAUNCH_SKIPPED)
    return "the launch was skipped, since the one before it did not succeed";
  if (const std::string panic = describe_panic(fault); status == RVX_ERROR_DEVICE_LOST && !panic.empty())
    return "the device was lost: " + panic;
  if (status == RVX_ERROR_DEVICE_LOST)
    return "the device was lost while the launch was pending; the next launch restarts it, or a new context does if "
           "its buffers went with it";
  if (fault.cause == RVX_FAULT_TIMEOUT && fault.pc == 0)
    return "the launch reached its time limit and the device did not answer; the next launch restarts it";
  return "the launch ended with " + describe_cause(fault) + ", pc " + hex(fault.pc);
}

} // namespace rvx::kmd
