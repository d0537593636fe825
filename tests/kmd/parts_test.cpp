// Seeded property tests of the parts that need no device.
#include "elf_image.h"
#include "error.h"
#include "launch/ring.h"
#include "memory/physical_memory.h"
#include "rvx/support/unique_fd.h"

#include <cstring>
#include <gtest/gtest.h>
#include <random>
#include <sys/mman.h>

namespace rvx::kmd::ring {
namespace {

uint64_t longest_free_run(const std::vector<bool> &used) {
  uint64_t longest = 0, run = 0;
  for (const bool is_used : used)
    longest = std::max(longest, run = is_used ? 0 : run + 1);
  return longest;
}

TEST(ExtentAllocator, AgreesWithABitmap) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    std::vector<bool> used(300);
    ExtentAllocator allocator;
    allocator.give({0, used.size()});
    std::vector<Extent> live;
    const auto flip = [&](Extent extent, bool now_used) {
      for (uint64_t i = extent.offset; i < extent.end(); ++i) {
        ASSERT_NE(used.at(i), now_used) << "seed " << seed;
        used[i] = now_used;
      }
    };
    for (int step = 0; step < 600; ++step) {
      const uint64_t bytes = 1 + random() % 40, free = std::ranges::count(used, false);
      ASSERT_EQ(allocator.free_bytes(), free);
      std::vector<Extent> taken;
      if (const unsigned action = random() % 5; action == 0) {
        taken = allocator.gather(bytes);
        ASSERT_EQ(allocator.free_bytes(), bytes <= free ? free - bytes : free);
        ASSERT_EQ(taken.size() == 1, bytes <= longest_free_run(used));
      } else if (action == 1) {
        if (const auto extent = allocator.take(bytes))
          taken.push_back(*extent);
        ASSERT_EQ(!taken.empty(), bytes <= longest_free_run(used)) << "free neighbours merge";
      } else if (!live.empty() && random() % 4 != 0) {
        std::swap(live[random() % live.size()], live.back());
        flip(live.back(), false);
        allocator.give(live.back());
        live.pop_back();
      }
      for (const Extent extent : taken)
        flip(live.emplace_back(extent), true);
    }
  }
}

TEST(ExtentAllocator, GathersPiecesThatAHostWithLargePagesCanMapInARow) {
  ExtentAllocator allocator;
  for (const Extent free : {Extent{3, 40}, {50, 33}, {100, 14}})
    allocator.give(free);
  EXPECT_TRUE(allocator.gather(41, 16).empty());
  EXPECT_EQ(allocator.gather(40, 16).at(0).offset, 3U) << "one piece may start anywhere";
  allocator.give({128, 20});
  const std::vector<Extent> pieces = allocator.gather(34, 8);
  ASSERT_EQ(pieces.size(), 2U);
  EXPECT_EQ(std::tuple(pieces[0].offset, pieces[0].bytes, pieces[1].offset, pieces[1].bytes),
            std::tuple(56U, 24U, 128U, 10U));
  EXPECT_EQ(allocator.free_bytes(), 33U);
}

TEST(PhysicalMemory, GoesBackToTheHostWhenFreed) {
  const UniqueFd file(memfd_create("test", MFD_CLOEXEC));
  ASSERT_EQ(ftruncate(file.get(), 64 * page_bytes), 0);
  const Aperture aperture(file.get(), {0, 64 * page_bytes});
  PhysicalMemory memory(aperture, 0x80000000, page_bytes);
  const auto holds_data = [&] { return lseek(file.get(), 0, SEEK_DATA) >= 0; };
  {
    const Pages pages = memory.allocate_contiguous(63 * page_bytes);
    EXPECT_FALSE(holds_data());
    std::memset(pages.host(), 1, 63 * page_bytes);
    EXPECT_TRUE(holds_data());
    EXPECT_THROW(memory.allocate_scattered(1), Error);
  }
  EXPECT_FALSE(holds_data());
}

/// The firmware's side of the ring. A launch succeeds if its `function` is even and its arguments arrive unharmed.
struct ModelFirmware {
  rvx_control control{.identity = {.timer_hz = 1000}};
  rvx_rings rings{};

  void run_one() {
    const uint64_t number = control.completed + 1;
    const rvx_command &command = rings.commands[number % RVX_RING_SLOTS];
    const rvx_launch &launch = command.launch;
    uint64_t outcome = RVX_OUTCOME_SUCCESS;
    if (command.kind == RVX_COMMAND_LAUNCH) {
      const uint64_t *words = rings.arguments + launch.argument_offset / 8, count = launch.argument_bytes / 8;
      ASSERT_LE(launch.argument_offset + launch.argument_bytes, RVX_ARGUMENT_RING_BYTES);
      ASSERT_TRUE(count == 0 || (words[0] == launch.function && words[count - 1] == launch.function));
      const bool skipped =
          (command.flags & RVX_LAUNCH_SKIP) ||
          (launch.after && rings.completions[launch.after % RVX_RING_SLOTS].outcome != RVX_OUTCOME_SUCCESS);
      outcome = skipped ? RVX_OUTCOME_SKIPPED : launch.function % 2 ? RVX_OUTCOME_TRAP : RVX_OUTCOME_SUCCESS;
    }
    rings.completions[number % RVX_RING_SLOTS].outcome = outcome;
    control.completed = number;
  }
};

class RingModel {
public:
  explicit RingModel(unsigned seed) : random_(seed), most_words_(seed % 2 ? RVX_MAX_ARGUMENT_BYTES / 8 : 4) {
    restart();
  }

  void step() {
    const unsigned action = random_() % 10000;
    if (action < 7000)
      push();
    else if (action < 7100 && ring_.has_room(0))
      ring_.push_other({.kind = RVX_COMMAND_SYNC_CODE});
    else if (action < 7130)
      for (unsigned count = random_() % 300; count > 0 && firmware_.control.completed < firmware_.control.submitted;
           --count)
        firmware_.run_one();
    else if (action < 7600)
      ring_.retire();
    else if (action == 9999)
      lose_device();
    else
      take();
  }

  unsigned times_full = 0, results_taken = 0;

private:
  struct Expected {
    rvxTicket ticket;
    uint64_t serial, function;
    rvxStatus status;
  };

  void restart() {
    firmware_.control.submitted = firmware_.control.completed = 1 + random_() % 5000;
    ring_.synchronize();
  }

  void push() {
    rvx_command command{.kind = RVX_COMMAND_LAUNCH};
    const uint64_t function = command.launch.function = 2 * ring_.submitted() + (random_() % 8 == 0);
    const std::vector<uint64_t> words(random_() % (most_words_ + 1), function);
    if (!ring_.has_room(8 * words.size())) {
      ASSERT_GT(ring_.submitted() - ring_.retired(), 100U);
      ++times_full;
      return;
    }
    const Expected *before = !open_.empty() && random_() % 3 == 0 ? &open_[random_() % open_.size()] : nullptr;
    const rvxTicket ticket = ring_.push_launch(
        command, {.arguments = words.data(), .argument_bytes = 8 * words.size(), .after = before ? before->ticket : 0});
    const rvxStatus own = function % 2 ? RVX_ERROR_LAUNCH_FAULT : RVX_SUCCESS;
    open_.push_back({ticket, ring_.submitted(), function, before && before->status ? RVX_ERROR_LAUNCH_SKIPPED : own});
  }

  void take() {
    if (open_.empty())
      return;
    std::swap(open_[random_() % open_.size()], open_.back());
    const Expected expected = open_.back();
    ASSERT_EQ(ring_.pending_serial(expected.ticket), expected.serial > ring_.retired() ? expected.serial : 0);
    if (expected.serial > ring_.retired())
      return;
    const Ring::Completion completion = ring_.take(expected.ticket);
    ASSERT_EQ(completion.status, expected.status);
    ASSERT_EQ(completion.result.fault.pc, completion.status == RVX_ERROR_LAUNCH_FAULT ? expected.function : 0);
    ASSERT_THROW(ring_.take(expected.ticket), Error);
    open_.pop_back();
    ++results_taken;
  }

  void lose_device() {
    for (Expected &expected : open_)
      if (expected.serial > ring_.retired())
        expected.status = RVX_ERROR_DEVICE_LOST;
    ring_.abandon(0);
    restart();
  }

  std::mt19937 random_;
  size_t most_words_;
  ModelFirmware firmware_;
  Ring ring_{firmware_.control, firmware_.rings, 1,
             [](const rvx_completion &, uint64_t function) { return rvxFault{.pc = function}; }};
  std::vector<Expected> open_;
};

TEST(Ring, GivesEachTicketItsOwnResult) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    const auto model = std::make_unique<RingModel>(seed);
    for (int step = 0; step < 30000 && !HasFailure(); ++step)
      model->step();
    EXPECT_GT(model->times_full, 0U) << "seed " << seed;
    EXPECT_GT(model->results_taken, 2000U) << "seed " << seed;
  }
}

TEST(ElfImage, StaysInBoundsOrRefusesWhenBytesChange) {
  const std::string original = read_file(RVX_KERNEL_DIR "/kernels.so").value();
  std::mt19937 random(1);
  int refused = 0, loaded = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string file = original;
    for (int i = 0; i < 3; ++i) // the headers are at both ends
      file[(file.size() - 1500 + random() % 4000) % file.size()] = static_cast<char>(random());
    try {
      const ElfImage image(std::as_bytes(std::span(file)));
      // An access past either end of the image ends the test.
      const uint64_t bytes = round_up(image.bytes(), page_bytes);
      const Mapping memory = reserve_addresses(bytes + 2 * page_bytes);
      mprotect(memory.get() + page_bytes, bytes, PROT_READ | PROT_WRITE);
      image.load(memory.get() + page_bytes, 0x10000);
      ++loaded;
    } catch (const Error &error) {
      EXPECT_EQ(error.status(), RVX_ERROR_INVALID_MODULE);
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
  EXPECT_GT(loaded, 100);
}

} // namespace
} // namespace rvx::kmd::ring
