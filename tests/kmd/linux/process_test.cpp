// Processes of several users on one card, and what root and the card can do to them. It runs as root, and only in the
// machine of run_machine.py. The KMD belongs to the process that first uses it, so only the children here do.
#include "raw_file.h"

#include <atomic>
#include <csignal>
#include <deque>
#include <filesystem>
#include <functional>
#include <grp.h>
#include <gtest/gtest.h>
#include <numeric>
#include <random>
#include <set>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>

namespace harness {
namespace {

gid_t group_of_card() {
  struct stat node{};
  require(stat(card_node, &node) == 0, card_node);
  return node.st_gid;
}

/// A child without privileges. It tells of its progress and is told to stop through shared memory.
class User {
public:
  struct Shared {
    std::atomic<uint64_t> progress;
    std::atomic<bool> stop;
  };

  explicit User(const std::function<void(Shared &)> &body)
      : shared(*new (mmap(nullptr, page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)) Shared{}) {
    static uid_t next_user = 50000;
    const uid_t user = next_user++;
    static const gid_t group = group_of_card();
    if ((id_ = fork()) != 0)
      return;
    try {
      closefrom(STDERR_FILENO + 1);
      // It reads files as their owner, since the host's umask may keep others out of the build.
      const uid_t owner = std::atoi(std::getenv("USER_ID"));
      require(setgroups(0, nullptr) == 0 && setgid(group) == 0 && setresuid(user, user, owner) == 0, "setresuid");
      setfsuid(owner);
      body(shared);
    } catch (const std::exception &error) {
      std::fprintf(stderr, "in a child: %s\n", error.what());
      _exit(1);
    }
    _exit(0);
  }
  User(const User &) = delete;
  ~User() {
    end(SIGKILL);
    munmap(&shared, page);
  }

  /// Whether it gets further than it is now.
  bool advances() const {
    const uint64_t before = shared.progress;
    siginfo_t ended{};
    eventually([&] {
      return shared.progress > before || (waitid(P_PID, id_, &ended, WEXITED | WNOHANG | WNOWAIT), ended.si_pid != 0);
    });
    return shared.progress > before;
  }

  /// Sends it the signal, or for 0 asks it to stop. Returns the status of its end.
  int end(int signal = 0) {
    shared.stop = signal == 0;
    int status = -1;
    if (id_ > 0 && kill(id_, signal) == 0)
      waitpid(std::exchange(id_, 0), &status, 0);
    return status;
  }

  Shared &shared;

private:
  pid_t id_ = 0;
};

/// Runs `keep_state` on every hart until told to stop. Its rounds are the progress. Returns how the launch ended.
rvxStatus run_without_end(User::Shared &shared) {
  const Session session;
  const rvxAddress state = session.allocate();
  const uint64_t seed = getpid();
  const rvxTicket ticket = session.start({"keep_state", {state, seed}, {3 * harts(), 1, 1}});
  while (!shared.stop && rvxLaunchAwait(ticket, 20 * millisecond, session.device) == RVX_ERROR_NOT_READY)
    shared.progress = session.read(state + 8);
  session.write(state, 1);
  const rvxStatus status = session.wait(ticket).status;
  if (status == RVX_SUCCESS)
    require(session.read(state + 16, 2) == Words{0, 3 * harts()}, "a suspended kernel lost its state or a group");
  return status;
}

void endless_kernel(User::Shared &shared) { check(run_without_end(shared)); }

/// Allocates, launches and frees, and checks each result.
void checked_work(User::Shared &shared) {
  const Session session;
  for (; !shared.stop; ++shared.progress) {
    const uint64_t groups = 1 + shared.progress * 7919 % 20000;
    const rvxAddress visits = session.allocate(8 * groups);
    session.run({"visit", {visits}, {groups, 1, 1}});
    require(session.read(visits, groups) == Words(groups, 1), "a group did not run exactly once");
    check(rvxMemFree(visits, session.context));
  }
}

void faults(User::Shared &shared) {
  const Session session;
  for (; !shared.stop; ++shared.progress) {
    const Ending ending = session.attempt({"store", {8 * shared.progress % page, 1}, {harts(), 1, 1}});
    require(ending.fault.cause == RVX_FAULT_STORE, "a fault was not reported");
  }
}

void full_queue(User::Shared &shared) {
  const Session session, other;
  const rvxAddress flag = session.allocate(mib);
  for (session.start({"hold", {flag}, {harts(), 1, 1}});; ++shared.progress)
    (shared.progress % 3 ? session : other).start({"nothing"});
}

class Processes : public testing::Test {
protected:
  void TearDown() override {
    users.clear();
    EXPECT_TRUE(eventually([&] { return observer.info().memory_free == free_before; }));
    EXPECT_EQ(observer.info().resets, resets);
  }

  /// The host may take its cores from the harts in anyone's turn. That evens out with time, and unfairness does not.
  void expect_equal_progress() {
    for (const User &user : users)
      ASSERT_TRUE(user.advances());
    Words at_first, progress(users.size());
    for (const User &user : users)
      at_first.push_back(user.shared.progress);
    sleep(2);
    EXPECT_TRUE(eventually([&] {
      for (size_t i = 0; i < users.size(); ++i)
        progress[i] = users[i].shared.progress - at_first[i];
      return 2 * std::ranges::min(progress) > std::ranges::max(progress);
    }));
    std::printf("the progress of each process: %s\n", testing::PrintToString(progress).c_str());
    for (User &user : users)
      EXPECT_EQ(user.end(), 0);
  }

  const RawFile observer;
  const uint64_t free_before = settled_free_memory(observer);
  uint32_t resets = observer.info().resets;
  std::deque<User> users;
};

TEST_F(Processes, FourAtOnceAllGetTheirResults) {
  for (const auto body : {checked_work, endless_kernel, faults, checked_work})
    users.emplace_back(body);
  for (int round = 0; round < 10; ++round)
    for (const User &user : users)
      ASSERT_TRUE(user.advances());
  for (User &user : users)
    EXPECT_EQ(user.end(), 0);
}

TEST_F(Processes, FourEndlessKernelsShareTheCard) {
  for (int i = 0; i < 4; ++i)
    users.emplace_back(endless_kernel);
  expect_equal_progress();
}

TEST_F(Processes, GetNoMoreOfTheCardForMoreFiles) {
  for (const size_t count : {1, 6})
    users.emplace_back([count](User::Shared &shared) {
      const std::deque<RawFile> files(count);
      for (const RawFile &file : files)
        file.start(file.launch(RawFile::count));
      for (; !shared.stop; usleep(20000))
        shared.progress = std::accumulate(files.begin(), files.end(), uint64_t{0},
                                          [](uint64_t sum, const RawFile &file) { return sum + file.words()[0]; });
    });
  expect_equal_progress();
}

// As with the backend's contexts, each launch waits for the one before, so only one of the files is ever ready.
TEST_F(Processes, GetNoMoreOfTheCardForFilesThatTakeTurns) {
  const User &rival = users.emplace_back([](User::Shared &shared) {
    const RawFile file;
    for (file.start(file.launch(RawFile::count)); !shared.stop; usleep(20000))
      shared.progress = file.words()[0];
  });
  ASSERT_TRUE(rival.advances());

  const std::deque<RawFile> files(4);
  const uint64_t rival_at_first = rival.shared.progress;
  uint64_t own = 0, rivals = 0;
  int launches = 0;
  EXPECT_TRUE(eventually([&] {
    const RawFile *before = nullptr;
    uint32_t fence = 0;
    for (int i = 0; i < 128; ++i) {
      const RawFile &file = files[launches++ % files.size()];
      drm_rvx_submit request = file.launch(RawFile::count);
      request.timeout_ns = 8 * millisecond;
      const drm_rvx_wait wait{.handle = before ? file.import_fence(before->export_fence(fence)) : 0};
      request.waits = reinterpret_cast<uintptr_t>(&wait);
      request.wait_count = before ? 1 : 0;
      fence = file.start(request);
      before = &file;
    }
    before->finish(fence);
    own = 0;
    for (const RawFile &file : files)
      own += file.words()[0];
    rivals = rival.shared.progress - rival_at_first;
    return own != 0 && own < 2 * rivals;
  }));
  std::printf("the progress of four files and of their rival: %s\n",
              testing::PrintToString(Words{own, rivals}).c_str());
}

TEST_F(Processes, ThatAreKilledCostTheOthersNothing) {
  ASSERT_TRUE(users.emplace_back(checked_work).advances());
  ASSERT_TRUE(users.emplace_back(endless_kernel).advances());
  std::mt19937 random(1);
  const int kills = std::atoi(std::getenv("TEST_KILLS"));
  for (int i = 0; i < kills; ++i) {
    User victim(std::array{endless_kernel, checked_work, faults, full_queue}[i % 4]);
    // Every fifth is killed while it still sets itself up.
    if (i % 5 != 4)
      eventually([&] { return victim.shared.progress != 0; });
    usleep(random() % 100000);
    ASSERT_EQ(victim.end(SIGKILL), SIGKILL) << i;
  }
  std::printf("%d processes killed\n", kills);
  for (User &user : users) {
    EXPECT_TRUE(user.advances());
    EXPECT_EQ(user.end(), 0);
  }
}

TEST_F(Processes, CannotKeepALaunchPastTheDriversLimit) {
  const Parameter limit("launch_limit_s", "1");
  EXPECT_EQ(observer.run(observer.launch(RawFile::endless)), DRM_RVX_STATUS_TIMEOUT);
}

TEST_F(Processes, CannotHoldUpAFenceByBindingCode) {
  const RawFile file;
  constexpr uint64_t bytes = 4 * mib;
  const uint32_t buffer = file.create(bytes).handle;
  // These take the card a thousand commands to sync, which is far longer than the launch may have it.
  for (uint64_t i = 1; i <= 64; ++i)
    ASSERT_EQ(file.bind({buffer, DRM_RVX_BIND_EXECUTE, 0, bytes, (uint64_t{1} << 40) + i * bytes}), 0);
  drm_rvx_submit request = file.launch(RawFile::count);
  request.timeout_ns = millisecond;
  EXPECT_EQ(file.run(request), DRM_RVX_STATUS_TIMEOUT);
  EXPECT_EQ(uint64_t{file.result().pc}, 0) << "the launch was started, so the syncs were free";
}

TEST_F(Processes, AreToldWhatTheirDescriptionGetsWrong) {
  for (const auto &[keys, reason] : {std::pair{"global_memory = '2G'", "lower `global_memory`"},
                                     {"clusters = 3", "the card has clusters = 2"},
                                     {"global_memory = '1M'\nvlen = 512", "VLEN is 256"}}) {
    User user([&](User::Shared &) {
      const std::string path = "/tmp/" + std::to_string(getpid()) + ".toml";
      require(bool(rvx::replace_file(path, "version = 1\nbackend = 'accel'\nisa = 'rv64gcv'\n" + std::string(keys))),
              path);
      setenv("RVX_DEVICE", path.c_str(), 1);
      rvxDevice refused = nullptr;
      require(rvxGetDevice(&refused, 0) == RVX_ERROR_NO_DEVICE && std::strstr(rvxGetLastError(), reason),
              rvxGetLastError());
    });
    EXPECT_EQ(user.end(), 0) << keys;
  }
}

/// The board listens on the machine's second serial port. board.py says what each letter means.
void tell_board(const std::string &letters) {
  const rvx::UniqueFd port(open("/dev/ttyS1", O_WRONLY | O_NOCTTY));
  require(::write(port.get(), letters.data(), letters.size()) > 0 && tcdrain(port.get()) == 0, "/dev/ttyS1");
}

TEST_F(Processes, LoseOnlyTheLaunchThatAHungCardWasRunning) {
  constexpr int lost = 7;
  for (int i = 0; i < 3; ++i)
    ASSERT_TRUE(users
                    .emplace_back([](User::Shared &shared) {
                      const rvxStatus status = run_without_end(shared);
                      Session().run({"nothing"});
                      _exit(status == RVX_ERROR_DEVICE_LOST ? lost : status != RVX_SUCCESS);
                    })
                    .advances());
  {
    const Parameter quick("hang_ms", "3000");
    tell_board("F");
    ASSERT_TRUE(eventually([&] { return observer.info().resets != resets; }));
    ++resets;
  }
  std::multiset<int> endings;
  for (User &user : users)
    endings.insert(user.end());
  EXPECT_EQ(endings, (std::multiset{0, 0, W_EXITCODE(lost, 0)}));
}

// The driver logs this as an error, so the tests that use it run after the kernel's log has been checked.
void fail_a_reset(const RawFile &file) {
  const uint32_t endless = file.start(file.launch(RawFile::count));
  ASSERT_TRUE(eventually([&] { return file.words()[0] != 0; }));
  const Parameter quick("hang_ms", "3000");
  tell_board("DF");
  ASSERT_EQ(file.finish(endless), DRM_RVX_STATUS_LOST);
  drm_rvx_create request{.size = page};
  ASSERT_EQ(file.call(DRM_IOCTL_RVX_CREATE, &request), EIO);
}

TEST(DeafCard, IsResetForANewFile) {
  ASSERT_NO_FATAL_FAILURE(fail_a_reset(RawFile()));
  const RawFile file;
  EXPECT_EQ(file.run(file.launch(RawFile::nothing)), DRM_RVX_STATUS_SUCCESS);
}

TEST(DeafCard, HandsOutNoMemoryUntilAResetWorks) {
  const RawFile file;
  ASSERT_NO_FATAL_FAILURE(fail_a_reset(file));
  drm_rvx_create request{.size = page};
  EXPECT_EQ(file.run(file.launch(RawFile::nothing)), DRM_RVX_STATUS_SUCCESS);
  EXPECT_EQ(file.call(DRM_IOCTL_RVX_CREATE, &request), 0);
}

TEST(Removal, FailsLaunchesAndLeavesTheProcessesAlive) {
  const auto outlives_the_card = [](User::Shared &shared) {
    const Session session;
    const rvxAddress flag = session.allocate(mib);
    const rvxTicket running = session.start_holding({"hold", {flag}}), queued = session.start({"nothing"});
    ++shared.progress;
    require(session.wait(running).status == RVX_ERROR_DEVICE_LOST, "the running launch");
    require(session.wait(queued).status == RVX_ERROR_DEVICE_LOST, "the queued launch");
    require(session.read(flag + 8) == 0, "the mapping still shows the card");
    const Launch launch{"nothing"};
    const rvxLaunchConfig config = session.config(launch);
    rvxTicket ticket = 0;
    require(rvxLaunch(&ticket, &config, session.context) == RVX_ERROR_DEVICE_LOST, "a new launch");
    eventually([&] { return shared.stop.load(); });
  };
  struct stat node{};
  ASSERT_EQ(stat(card_node, &node), 0);
  {
    User first(outlives_the_card), second(outlives_the_card);
    ASSERT_TRUE(eventually([&] { return first.shared.progress != 0 && second.shared.progress != 0; }));
    const RawFile file;
    ASSERT_TRUE(Parameter::write_to("/sys/class/accel/accel0/device/remove", "1"));
    EXPECT_FALSE(std::filesystem::exists(card_node));
    EXPECT_EQ(file.submit(file.launch(RawFile::nothing)), ENODEV);
    EXPECT_EQ(first.end(), 0);
    EXPECT_EQ(second.end(), 0);
  }

  ASSERT_TRUE(Parameter::write_to("/sys/bus/pci/rescan", "1"));
  for (const auto &entry : std::filesystem::directory_iterator("/dev/accel"))
    ASSERT_TRUE(chown(entry.path().c_str(), 0, node.st_gid) == 0 && chmod(entry.path().c_str(), node.st_mode) == 0);
  User later(checked_work);
  EXPECT_TRUE(later.advances());
  EXPECT_EQ(later.end(), 0);
}

} // namespace
} // namespace harness
