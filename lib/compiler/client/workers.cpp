#include "client/workers.h"

#include "rvx/support/files.h"
#include "rvx/support/layout.h"
#include "rvx/support/log.h"
#include "rvx/support/options.h"
#include "rvx/support/programs.h"
#include "rvx/support/text.h"
#include "rvx/support/unique_fd.h"
#include "wire/archive.h"
#include "wire/channel.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <fcntl.h>
#include <memory>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

namespace rvx::compiler {
namespace {

/// A worker limits its own processor time. One that is stopped or blocked uses none, so the client also gives up after
/// this many times as long on the wall clock.
constexpr unsigned clock_seconds_per_processor_second = 10;

std::filesystem::path worker_path() { return layout::libexec() / "rvx-compiler"; }

ino_t inode_of(int fd) {
  struct stat status{};
  return ::fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

/// Our end of the socket to a worker, a process of `rvx-compiler`. The worker exits when the socket closes.
class Worker {
public:
  explicit Worker(int socket) : socket_(socket), inode_(inode_of(socket)) {}
  Worker(const Worker &) = delete;
  Worker &operator=(const Worker &) = delete;
  ~Worker() {
    if (still_open())
      ::close(socket_);
  }

  int socket() const { return socket_; }
  /// False in a forked child, since the parent still talks to this worker. Also false once the compiler has been
  /// rebuilt, since the cache would store the old compiler's products under the new one's key.
  bool usable() const { return owner_ == ::getpid() && still_open() && identity_ == compiler_identity(); }

private:
  /// An application may close every descriptor, and then use the number for something else.
  bool still_open() const { return inode_of(socket_) == inode_; }

  int socket_;
  ino_t inode_;
  pid_t owner_ = ::getpid();
  std::string identity_ = compiler_identity();
};

constexpr size_t most_idle_workers = 4;
// Atomics and not a mutex: if another thread held a mutex during a fork, it would stay locked in the child for ever.
std::atomic<Worker *> idle_workers[most_idle_workers];

std::unique_ptr<Worker> take_idle_worker() {
  for (auto &slot : idle_workers)
    if (std::unique_ptr<Worker> worker{slot.exchange(nullptr)}; worker && worker->usable())
      return worker;
  return nullptr;
}

/// Puts the worker first and moves the others down. If every slot was taken, the last one is closed.
void keep_idle(std::unique_ptr<Worker> worker) {
  for (auto &slot : idle_workers)
    if (worker)
      worker.reset(slot.exchange(worker.release()));
}

Result<std::unique_ptr<Worker>> start_worker() {
  int ends[2];
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return failure(last_error());
  const UniqueFd ours(ends[0]), theirs(ends[1]);
  // If the application has closed stdin, stdout or stderr, the socket may have got that number. Move it above them.
  const int socket = ::fcntl(ours.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (socket < 0)
    return failure(last_error());
  auto worker = std::make_unique<Worker>(socket);
  const Result<pid_t> pid = start_helper({worker_path(), "--serve"}, {.input = theirs.get(), .errors = theirs.get()});
  if (!pid)
    return failure(pid.error());
  // That process forks the real worker and exits at once. So the application's wait() never meets a child of ours.
  while (::waitpid(*pid, nullptr, 0) < 0 && errno == EINTR) {
  }
  RVX_LOG(Info, "started the compiler, ", worker_path().string());
  return worker;
}

/// A larger limit is as good as none, and would overflow in the arithmetic on it.
constexpr uint64_t largest_limit = 1 << 24;

uint32_t clamp_limit(uint64_t limit) { return std::min(limit, largest_limit); }

Error explain(const NoReply &no_reply) {
  if (no_reply.timed_out)
    return refusal(Error::Kind::OverLimit, "the compiler did not answer in time (see RVX_COMPILE_TIMEOUT)").value();
  if (no_reply.crash_output.starts_with(over_limit_mark))
    return {Error::Kind::OverLimit, no_reply.crash_output};
  return refusal(Error::Kind::Failed, "the compiler's process ended unexpectedly\n" + no_reply.crash_output).value();
}

std::string subject_of(const Job &job) {
  if (const auto *kernel = std::get_if<KernelJob>(&job))
    return "kernel `" + kernel->info.name + "`";
  return std::holds_alternative<SummaryJob>(job) || std::holds_alternative<MergeJob>(job) ? "kernels for fusion"
                                                                                          : "a program";
}

/// Waits for the reply. Meanwhile it tells the user of a long build, who might otherwise take it for a hang.
Result<std::string, NoReply> await_reply(int socket, const Job &job, Deadline deadline) {
  for (uint64_t seconds = first_progress_seconds;; seconds *= 2) {
    Result<std::string, NoReply> message = receive_message(socket, deadline);
    if (!message || !message->empty())
      return message;
    RVX_LOG(Warning, "still compiling ", subject_of(job), ", after ", seconds, " s of processor time");
  }
}

} // namespace

bool has_compiler() { return ::access(worker_path().c_str(), F_OK) == 0; }

std::string compiler_identity() {
  std::vector<std::string> files{worker_path(), layout::share() / "runtime.bc"};
  std::error_code problem;
  for (std::filesystem::directory_iterator at(layout::share() / "kernel", problem), end; at != end;
       at.increment(problem))
    files.push_back(at->path());
  std::sort(files.begin(), files.end());
  std::string identity = RVX_VERSION;
  for (const std::string &file : files) {
    struct stat status{};
    ::stat(file.c_str(), &status);
    identity += encode(file, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                       status.st_ctim.tv_nsec);
  }
  return identity;
}

Reply ask_worker(Request &request) {
  if (!has_compiler())
    return {refusal(Error::Kind::Failed, "this installation has no compiler (" + worker_path().string() +
                                             "), so it runs only the binaries that `rvx compile --native` makes")
                .value()};
  std::error_code ignored;
  request.conditions = {std::filesystem::current_path(ignored), clamp_limit(options::compile_timeout()),
                        clamp_limit(options::compile_memory())};
  for (const std::string passes = options::print_after(); const std::string_view name : split_list(passes))
    request.conditions.print_after.emplace_back(name);
  request.conditions.verify_ir = options::verify_ir();
  const std::string message = encode(request);
  const std::chrono::seconds timeout(request.conditions.seconds * clock_seconds_per_processor_second);

  for (;;) {
    std::unique_ptr<Worker> worker = take_idle_worker();
    const bool fresh = !worker;
    if (fresh) {
      auto started = start_worker();
      if (!started)
        return {
            refusal(Error::Kind::Failed, "cannot start " + worker_path().string() + ": " + started.error()).value()};
      worker = std::move(*started);
    }
    const Deadline deadline = std::chrono::steady_clock::now() + timeout;
    send_message(worker->socket(), message, deadline);
    // A worker sends two messages: that it has taken the request, and then the reply.
    Result<std::string, NoReply> answer = receive_message(worker->socket(), deadline);
    if (!answer && !fresh)
      continue; // This idle worker had exited before it saw the request, so try another.
    if (answer)
      answer = await_reply(worker->socket(), request.job, deadline);
    if (!answer)
      return {explain(answer.error())};
    std::optional<Reply> reply = decode<Reply>(*answer);
    if (!reply)
      return {refusal(Error::Kind::Failed, worker_path().string() + " belongs to another build of pocl-rvx").value()};
    keep_idle(std::move(worker));
    std::ignore = write_all(STDERR_FILENO, std::exchange(reply->printed, {}));
    return std::move(*reply);
  }
}

} // namespace rvx::compiler
