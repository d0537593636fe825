// The driver's interface, as a user without privileges finds it. It runs only in the machine of run_machine.py.
#include "raw_file.h"

#include <gtest/gtest.h>
#include <linux/sync_file.h>
#include <optional>
#include <random>

namespace harness {
namespace {

/// Each test must leave the card as it found it, as another file sees it.
class Ioctls : public testing::Test {
protected:
  void TearDown() override {
    file.reset();
    EXPECT_EQ(observer.run(observer.launch(RawFile::nothing)), DRM_RVX_STATUS_SUCCESS);
    EXPECT_TRUE(eventually([&] { return observer.info().memory_free == free_before; }));
    EXPECT_EQ(observer.info().resets, resets_before);
  }

  const RawFile observer;
  const uint64_t free_before = settled_free_memory(observer), resets_before = observer.info().resets;
  std::optional<RawFile> file{std::in_place};
};

/// 0 while it is pending, 1 for success, or an error below 0.
int status_of(const rvx::UniqueFd &fence) {
  sync_file_info info{};
  require(ioctl(fence.get(), SYNC_IOC_FILE_INFO, &info) == 0, "SYNC_IOC_FILE_INFO");
  return info.status;
}

void add_wait(drm_rvx_submit &request, const drm_rvx_wait &wait) {
  request.waits = reinterpret_cast<uintptr_t>(&wait);
  request.wait_count = 1;
}

TEST_F(Ioctls, RefuseBadBuffers) {
  const auto error_of = [&](drm_rvx_create request) { return file->call(DRM_IOCTL_RVX_CREATE, &request); };
  EXPECT_EQ(error_of({.size = 0}), EINVAL);
  EXPECT_EQ(error_of({.size = 1, .flags = 1}), EINVAL);
  EXPECT_EQ(error_of({.size = UINT64_MAX}), ENOMEM);
  EXPECT_EQ(error_of({.size = file->info().memory_size + 1}), ENOMEM);
  EXPECT_EQ(file->call(DRM_IOCTL_RVX_CREATE, nullptr), EFAULT);
  EXPECT_EQ(file->call(DRM_IO(DRM_COMMAND_BASE + DRM_RVX_SUBMIT + 1), nullptr), EINVAL);
}

TEST_F(Ioctls, RefuseBadMappings) {
  EXPECT_EQ(file->map(file->own.mmap_offset, page, MAP_PRIVATE), MAP_FAILED);
  EXPECT_EQ(file->map(file->own.mmap_offset, RawFile::own_bytes + page), MAP_FAILED);
  EXPECT_EQ(file->map(0, page), MAP_FAILED);
  EXPECT_EQ(file->map(observer.own.mmap_offset, page), MAP_FAILED) << "another file's buffer";
  drm_gem_flink global_name{.handle = file->own.handle};
  EXPECT_EQ(file->call(DRM_IOCTL_GEM_FLINK, &global_name), EACCES);
}

TEST_F(Ioctls, RefuseBadBindings) {
  const uint32_t own = file->own.handle;
  const uint64_t free = 0x100000, driver = DRM_RVX_DRIVER_ADDRESS;
  EXPECT_EQ(file->bind({own + 1, 0, 0, page, free}), ENOENT);
  EXPECT_EQ(file->bind({own, 0, 0, 2 * page, RawFile::data - page}), EEXIST);
  for (const drm_rvx_bind &request : std::vector<drm_rvx_bind>{{own, 4, 0, page, free},
                                                               {own, 0, 8, page, free},
                                                               {own, 0, 0, 0, free},
                                                               {own, 0, 0, page + 1, free},
                                                               {own, 0, 0, page, free + 1},
                                                               {own, 0, 0, page, 0},
                                                               {own, 0, RawFile::own_bytes, page, free},
                                                               {own, 0, -page, 2 * page, free},
                                                               {own, 0, page, -page, free},
                                                               {own, 0, 0, 2 * page, driver - page},
                                                               {own, 0, 0, page, driver + DRM_RVX_DRIVER_SIZE - page},
                                                               {own, 0, 0, 2 * page, DRM_RVX_ADDRESS_END - page},
                                                               {own, 0, 0, page, -page}})
    EXPECT_EQ(file->bind(request), EINVAL)
        << std::hex << request.offset << " " << request.size << " " << request.address;

  ASSERT_EQ(file->bind({own, 0, 0, 2 * page, free}), 0);
  EXPECT_EQ(file->unbind({free, page}), EINVAL);
  EXPECT_EQ(file->unbind({free + page, page}), EINVAL);
  EXPECT_EQ(file->unbind({free, -page}), EINVAL);
  EXPECT_EQ(file->unbind({driver, DRM_RVX_DRIVER_SIZE}), EINVAL);
  EXPECT_EQ(file->unbind({free - page, 4 * page}), 0);
  EXPECT_EQ(file->unbind({free, 2 * page}), ENOENT);
}

TEST_F(Ioctls, RefuseBadLaunches) {
  const auto error_with = [&](auto change) {
    drm_rvx_submit request = file->launch(RawFile::nothing);
    change(request);
    return file->submit(request);
  };
  const uint32_t empty = file->must(DRM_IOCTL_SYNCOBJ_CREATE, drm_syncobj_create{}).handle;
  EXPECT_EQ(error_with([](auto &r) { r.flags = 4; }), EINVAL);
  EXPECT_EQ(error_with([](auto &r) { r.work_dim = 0; }), EINVAL);
  EXPECT_EQ(error_with([](auto &r) { r.num_groups[2] = 0; }), EINVAL);
  EXPECT_EQ(error_with([](auto &r) { r.num_groups[0] = r.num_groups[1] = (1ULL << 32) + 1; }), EINVAL);
  EXPECT_EQ(error_with([](auto &r) { r.num_groups[0] = (1ULL << 62) + 1; }), EINVAL);
  EXPECT_EQ(error_with([](auto &r) { r.argument_size = DRM_RVX_MAX_ARGUMENT_SIZE + 1; }), EINVAL);
  EXPECT_EQ(error_with([](auto &r) { r.argument_size = 8; }), EFAULT);
  EXPECT_EQ(error_with([](auto &r) { r.result_handle = 0; }), ENOENT);
  EXPECT_EQ(error_with([](auto &r) { r.result_offset = 4; }), EINVAL);
  EXPECT_EQ(error_with([](auto &r) { r.result_offset = -8; }), EINVAL);
  EXPECT_EQ(error_with([](auto &r) {
              r.result_offset = RawFile::own_bytes - sizeof(drm_rvx_result);
              r.flags = DRM_RVX_SUBMIT_TIME_HARTS;
            }),
            EINVAL);
  EXPECT_EQ(error_with([&](auto &r) { r.signal_handle = empty + 100; }), ENOENT);
  EXPECT_EQ(error_with([](auto &r) { r.wait_count = DRM_RVX_MAX_WAITS + 1; }), EINVAL);
  EXPECT_EQ(error_with([](auto &r) { r.wait_count = 1; }), EFAULT);
  const drm_rvx_wait unknown{empty + 100}, without_fence{empty},
      bad_flag{file->start(file->launch(RawFile::nothing)), 2};
  EXPECT_EQ(error_with([&](auto &r) { add_wait(r, unknown); }), ENOENT);
  EXPECT_EQ(error_with([&](auto &r) { add_wait(r, without_fence); }), EINVAL);
  EXPECT_EQ(error_with([&](auto &r) { add_wait(r, bad_flag); }), EINVAL);
}

TEST_F(Ioctls, BearRandomChangesToGoodArguments) {
  std::mt19937_64 random(1);
  const uint64_t edges[] = {0,
                            1,
                            2,
                            8,
                            page,
                            3 * page,
                            RawFile::code,
                            RawFile::data,
                            1ULL << 32,
                            DRM_RVX_DRIVER_ADDRESS,
                            DRM_RVX_ADDRESS_END,
                            1ULL << 63,
                            -page,
                            UINT64_MAX};
  int accepted = 0, refused = 0;
  const auto attempt = [&](unsigned long request, auto argument) {
    for (uint64_t changes = 1 + random() % 2; changes > 0; --changes) {
      const uint64_t word = random() % 4 ? edges[random() % std::size(edges)] : random();
      std::memcpy(reinterpret_cast<char *>(&argument) + random() % (sizeof argument / 4 - 1) * 4, &word,
                  4 << random() % 2);
    }
    const int error = file->call(request, &argument);
    ++(error ? refused : accepted);
    EXPECT_TRUE(error == 0 || error == EINVAL || error == ENOENT || error == EEXIST || error == EFAULT ||
                error == EBUSY)
        << std::strerror(error);
  };
  for (int round = 0; round < 400; ++round) {
    if (round % 40 == 0)
      file.emplace();
    const uint64_t address = (64 + random() % 8) * page;
    attempt(DRM_IOCTL_RVX_BIND, drm_rvx_bind{file->own.handle, 0, 0, page, address});
    attempt(DRM_IOCTL_RVX_UNBIND, drm_rvx_unbind{address, page});
    attempt(DRM_IOCTL_RVX_SUBMIT, file->launch(RawFile::code + random() % 8 * 4));
  }
  EXPECT_GT(accepted, 100);
  EXPECT_GT(refused, 100);
}

TEST_F(Ioctls, GiveEachFileItsOwnAddresses) {
  observer.words()[0] = 11;
  file->words()[0] = 22;
  ASSERT_EQ(observer.run_copy(RawFile::data, RawFile::data + 8), DRM_RVX_STATUS_SUCCESS);
  ASSERT_EQ(file->run_copy(RawFile::data, RawFile::data + 8), DRM_RVX_STATUS_SUCCESS);
  EXPECT_EQ((Words{observer.words()[1], file->words()[1]}), (Words{11, 22}));

  ASSERT_EQ(file->unbind({RawFile::data, page}), 0);
  EXPECT_EQ(file->run_copy(RawFile::data, RawFile::data + 8), DRM_RVX_STATUS_FAULT);
  EXPECT_EQ(file->result().mtval, RawFile::data);
  EXPECT_EQ(file->run_copy(RawFile::code, RawFile::code), DRM_RVX_STATUS_FAULT);
  EXPECT_EQ(file->result().is_bound, 1U);
}

TEST_F(Ioctls, HandOutOnlyZeroes) {
  constexpr uint64_t bytes = 4 * mib;
  for (int life = 0; life < 3; ++life) {
    const RawFile owner;
    auto *words = static_cast<uint64_t *>(owner.map(owner.create(bytes).mmap_offset, bytes));
    ASSERT_NE(words, MAP_FAILED);
    EXPECT_EQ(std::count(words, words + bytes / 8, 0), bytes / 8);
    std::memset(words, 0xa5, bytes);
    munmap(words, bytes);
  }
}

TEST_F(Ioctls, KeepABufferWhileItIsBound) {
  const uint32_t handle = file->create(page).handle;
  ASSERT_EQ(file->bind({handle, DRM_RVX_BIND_WRITE, 0, page, mib}), 0);
  const uint64_t free = file->info().memory_free;
  file->close(handle);
  EXPECT_EQ(file->info().memory_free, free);
  EXPECT_EQ(file->run_copy(RawFile::code, mib), DRM_RVX_STATUS_SUCCESS);
  ASSERT_EQ(file->unbind({mib, page}), 0);
  EXPECT_EQ(file->info().memory_free, free + page);
}

TEST_F(Ioctls, PassFailuresOnThroughFences) {
  const rvx::UniqueFd failed = file->export_fence(file->start(file->launch(RawFile::illegal)));
  for (const uint32_t flags : {0, DRM_RVX_WAIT_FOR_SUCCESS}) {
    const drm_rvx_wait wait{observer.import_fence(failed), flags};
    drm_rvx_submit request = observer.launch(RawFile::nothing);
    add_wait(request, wait);
    EXPECT_EQ(observer.run(request), flags ? DRM_RVX_STATUS_SKIPPED : DRM_RVX_STATUS_SUCCESS);
  }
  EXPECT_EQ(status_of(failed), -EFAULT);
  EXPECT_EQ(file->result().pc, RawFile::illegal);
}

TEST_F(Ioctls, LimitTheQueueOfAFileAndNoOther) {
  for (int i = 0; i < DRM_RVX_MAX_PENDING; ++i)
    ASSERT_EQ(file->submit(file->launch(RawFile::endless)), 0);
  EXPECT_EQ(file->submit(file->launch(RawFile::nothing)), EBUSY);
  EXPECT_EQ(observer.run(observer.launch(RawFile::nothing)), DRM_RVX_STATUS_SUCCESS);
}

TEST_F(Ioctls, LetAFileCloseThatWaitsForAnEndlessLaunch) {
  const rvx::UniqueFd endless = file->export_fence(file->start(file->launch(RawFile::endless)));
  rvx::UniqueFd waiting;
  {
    const RawFile other;
    const drm_rvx_wait wait{other.import_fence(endless)};
    drm_rvx_submit request = other.launch(RawFile::nothing);
    add_wait(request, wait);
    waiting = other.export_fence(other.start(request));
    EXPECT_EQ(observer.run(observer.launch(RawFile::nothing)), DRM_RVX_STATUS_SUCCESS);
    EXPECT_EQ(other.result().status, DRM_RVX_STATUS_PENDING);
  }
  EXPECT_EQ(status_of(endless), 0);
  file.reset();
  EXPECT_EQ(status_of(endless), -ECANCELED);
  EXPECT_TRUE(eventually([&] { return status_of(waiting) == -ECANCELED; }));
}

} // namespace
} // namespace harness
