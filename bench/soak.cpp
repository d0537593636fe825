// Threads enqueue commands with random dependencies while kernels fault and the device is killed under them. Every
// status and result is checked against a model. Prints "name value" lines; the exit status is 1 if anything was wrong.
// soak [COMMANDS]: one fault comes with each 1,000 commands, and one kill with each 10,000.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include "rvx/kmd.h"

#include <CL/opencl.hpp>
#include <algorithm>
#include <atomic>
#include <barrier>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <malloc.h>
#include <random>
#include <thread>

namespace {

constexpr unsigned thread_count = 8, cell_count = 8;
constexpr unsigned batch_commands = 125;
constexpr unsigned round_commands = thread_count * batch_commands;
constexpr unsigned rounds_per_kill = 10;

const char *const source = R"(
kernel void mix_in(global uint *to, global const uint *from) { *to = *to * 31 + *from + 1; }
kernel void fault(global uint *to, global const uint *from) { to[1 << 28] = *from; })";

struct Totals {
  std::atomic<uint64_t> commands, completed, faults, kills, wrong;
};

void kill_emulator(Totals &totals) {
  rvxDevice device = nullptr;
  uint64_t process = 0;
  if (rvxGetDevice(&device, 0) == RVX_SUCCESS &&
      rvxDeviceGetAttribute(&process, RVX_ATTRIBUTE_PROCESS_ID, device) == RVX_SUCCESS && process != 0)
    totals.kills += kill(static_cast<pid_t>(process), SIGKILL) == 0;
}

/// One thread's queues and cells. Commands on a cell do not commute, and only wait lists keep them in order.
class Worker {
public:
  Worker(const cl::Context &context, const cl::Program &program, unsigned seed, Totals &totals)
      : random_(seed), totals_(totals), mix_(program, "mix_in"), fault_(program, "fault"),
        queues_{cl::CommandQueue(context), cl::CommandQueue(context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)} {
    for (unsigned cell = 0; cell < cell_count; ++cell)
      cells_[cell] = cl::Buffer(context, CL_MEM_COPY_HOST_PTR, sizeof(cl_uint), &model_[cell]);
  }

  void run_batch(bool with_fault, bool with_kill, bool loss_possible) {
    std::vector<Step> steps;
    std::array<int, cell_count> latest;
    latest.fill(-1);
    const unsigned fault_at = random_() % batch_commands, kill_at = random_() % batch_commands;
    for (unsigned i = 0; i < batch_commands; ++i) {
      if (with_kill && i == kill_at)
        kill_emulator(totals_);
      Step step{with_fault && i == fault_at ? Kind::Fault : random_() % 8 ? Kind::Mix : Kind::Copy};
      step.to = random_() % cell_count;
      step.from = (step.to + 1 + random_() % (cell_count - 1)) % cell_count;
      // The fault waits for nothing, so that it runs unless the device is lost; it changes no cell.
      for (const unsigned cell : {step.to, step.from})
        if (latest[cell] >= 0 && step.kind != Kind::Fault)
          step.after.push_back(latest[cell]);
      if (step.kind != Kind::Fault)
        latest[step.to] = latest[step.from] = i;
      else
        fault_index_ = i;
      if (with_fault && i > fault_at && random_() % 32 == 0)
        step.after.push_back(fault_index_);
      enqueue(step, steps);
      steps.push_back(std::move(step));
    }
    for (const cl::CommandQueue &queue : queues_)
      queue.finish();
    check(steps, loss_possible);
  }

private:
  enum class Kind { Mix, Copy, Fault };
  struct Step {
    Kind kind;
    unsigned to = 0, from = 0;
    std::vector<int> after;
    cl::Event event;

    bool completed() const { return event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() == CL_COMPLETE; }
  };

  void enqueue(Step &step, const std::vector<Step> &earlier) {
    std::vector<cl::Event> after;
    for (const int index : step.after)
      after.push_back(earlier[index].event);
    const cl::CommandQueue &queue = queues_[random_() % queues_.size()];
    if (step.kind == Kind::Copy) {
      queue.enqueueCopyBuffer(cells_[step.from], cells_[step.to], 0, 0, sizeof(cl_uint), &after, &step.event);
      return;
    }
    cl::Kernel &kernel = step.kind == Kind::Mix ? mix_ : fault_;
    kernel.setArg(0, cells_[step.to]);
    kernel.setArg(1, cells_[step.from]);
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1, 1, &after, &step.event);
  }

  void check(const std::vector<Step> &steps, bool loss_possible) {
    std::array<bool, cell_count> unknown{};
    for (const Step &step : steps) {
      const bool may_complete =
          step.kind != Kind::Fault && std::ranges::all_of(step.after, [&](int i) { return steps[i].completed(); });
      const bool completed = step.completed();
      totals_.wrong += completed ? !may_complete : may_complete && !loss_possible;
      totals_.faults += step.kind == Kind::Fault;
      totals_.completed += completed;
      if (completed)
        model_[step.to] = step.kind == Kind::Copy ? model_[step.from] : model_[step.to] * 31 + model_[step.from] + 1;
      else if (may_complete) // lost with the device, perhaps just after its store
        unknown[step.to] = true;
    }
    totals_.commands += steps.size();
    for (unsigned cell = 0; cell < cell_count; ++cell) {
      cl_uint value = 0;
      queues_[0].enqueueReadBuffer(cells_[cell], CL_TRUE, 0, sizeof value, &value);
      totals_.wrong += !unknown[cell] && value != model_[cell];
      model_[cell] = value;
    }
  }

  std::mt19937 random_;
  Totals &totals_;
  cl::Kernel mix_, fault_;
  std::array<cl::CommandQueue, 2> queues_;
  std::array<cl::Buffer, cell_count> cells_;
  std::array<cl_uint, cell_count> model_{};
  int fault_index_ = 0;
};

void print_usage(const char *when) {
  uint64_t size = 0, resident_pages = 0;
  std::ifstream("/proc/self/statm") >> size >> resident_pages;
  const struct mallinfo2 heap = mallinfo2();
  std::cout << "heap_kib_" << when << " " << (heap.uordblks + heap.hblkhd) / 1024 << "\n";
  std::cout << "resident_kib_" << when << " " << resident_pages * 4 << "\ndescriptors_" << when << " "
            << std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}) << "\n";
}

} // namespace

int main(int argc, char **argv) {
  const unsigned rounds = (argc > 1 ? std::stoul(argv[1]) : 1'000'000) / round_commands;
  const cl::Context context(CL_DEVICE_TYPE_ACCELERATOR);
  const cl::Program program(context, source, true);
  Totals totals{};
  const auto start = std::chrono::steady_clock::now();

  std::barrier round_over(thread_count);
  const auto work = [&](unsigned me) {
    Worker worker(context, program, me + 1, totals);
    for (unsigned round = 0; round < rounds; ++round) {
      // A kill may be noticed only by the next round's launches.
      const unsigned phase = round % rounds_per_kill;
      const bool mine = round % thread_count == me;
      worker.run_batch(mine, mine && phase == 3, phase == 3 || phase == 4);
      round_over.arrive_and_wait();
      if (me == 0 && (round + 1 == rounds / 10 || round + 1 == rounds))
        print_usage(round + 1 == rounds ? "end" : "early");
      round_over.arrive_and_wait();
    }
  };
  {
    std::vector<std::jthread> threads;
    for (unsigned me = 0; me < thread_count; ++me)
      threads.emplace_back(work, me);
  }

  std::cout << "commands " << totals.commands << "\ncompleted " << totals.completed << "\nfaults " << totals.faults
            << "\nkills " << totals.kills << "\nwrong " << totals.wrong << "\nseconds "
            << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << "\n";
  return totals.wrong == 0 ? 0 : 1;
}
