#include "connection.h"

#include "error.h"
#include "host.h"
#include "rvx/support/log.h"
#include "rvx/support/text.h"

#include <algorithm>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

namespace rvx::kmd::agent {
namespace {

/// Silence is counted in intervals and not by the clock, so that time in which the application was stopped is none.
constexpr int interval_ms = 250, intervals_per_second = 4;
constexpr unsigned local_start_seconds = 60;
constexpr size_t most_outgoing_bytes = 2 * wire::most_copy_bytes, longest_complaint = 400;

[[noreturn]] void give_up(const std::string &reason) { throw Error(RVX_ERROR_NO_DEVICE, reason); }

/// The end to read, and the end to write.
std::pair<UniqueFd, UniqueFd> make_pipe() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0)
    throw_errno("cannot create a pipe");
  UniqueFd reader(ends[0]), writer(ends[1]);
  fcntl(writer.get(), F_SETPIPE_SZ, wire::most_copy_bytes); // if that is refused, copies are only slower
  return {above_standard_streams(std::move(reader)), above_standard_streams(std::move(writer))};
}

std::string last_words(int log) {
  struct stat status{};
  fstat(log, &status);
  char text[longest_complaint];
  const ssize_t count = pread(log, text, sizeof text, std::max<off_t>(0, status.st_size - off_t{sizeof text}));
  std::string line(trimmed({text, static_cast<size_t>(std::max<ssize_t>(count, 0))}));
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
  return line;
}

} // namespace

Connection::Connection(Options options, Listener listener)
    : options_(std::move(options)), listener_(std::move(listener)),
      wake_up_(above_standard_streams(UniqueFd(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)))),
      log_(make_memory_file("rvx-agent-log")) {
  if (!wake_up_)
    throw_errno("cannot create an event descriptor");
  UniqueFd agents_output;
  std::tie(agents_input_, to_agent_) = make_pipe();
  std::tie(from_agent_, agents_output) = make_pipe();
  fcntl(to_agent_.get(), F_SETFL, O_NONBLOCK);
  std::vector<int> descriptors{agents_input_.get(), agents_output.get(), log_.get()};
  if (options_.memory_file >= 0)
    descriptors.push_back(options_.memory_file);
  // The pipe may not show the end, since a child of the command or of the application can hold it open.
  process_.emplace(HiddenProcess::Options{options_.arguments, descriptors, "", [this] {
                                            process_has_ended_ = true;
                                            eventfd_write(wake_up_.get(), 1);
                                          }});
  process_id_ = process_->id();
  agents_output.reset();
  try {
    read_greeting();
  } catch (const Error &error) {
    give_up(options_.arguments[0] + " did not start the agent: " + end_process(error.what()));
  }
  thread_ = start_thread("rvx-agent-io", [this] { serve(); });
}

Connection::~Connection() {
  close("it was closed");
  thread_.join();
}

void Connection::read_greeting() {
  const unsigned seconds = options_.timeout_seconds != 0 ? options_.timeout_seconds : local_start_seconds;
  size_t start = std::string::npos, end = std::string::npos;
  for (unsigned silence = 0; end == std::string::npos;) {
    if (incoming_.size() > wire::longest_greeting)
      give_up("it printed " + quote(incoming_) + ", which is not the greeting of rvx-agent");
    if (!exchange_bytes() && ++silence > seconds * intervals_per_second)
      give_up("there was no greeting within " + std::to_string(seconds) + " s");
    start = incoming_.find(wire::greeting);
    end = start == std::string::npos ? start : incoming_.find(wire::greeting_end, start);
  }
  if (const int version = std::atoi(&incoming_[start + wire::greeting.size()]); version != wire::version)
    give_up("that rvx-agent has wire format " + std::to_string(version) + ", and this installation has " +
            std::to_string(wire::version) + "; copy this installation's rvx-agent there");
  incoming_.erase(0, end + wire::greeting_end.size());
}

// These two need the lock.

void Connection::queue(wire::Kind kind, wire::Bytes body, wire::Bytes tail) {
  const wire::Header header{kind, static_cast<uint32_t>(body.size() + tail.size())};
  std::vector<std::byte> message;
  message.reserve(sizeof header + header.bytes);
  for (const wire::Bytes part : {wire::bytes_of(header), body, tail})
    message.insert(message.end(), part.begin(), part.end());
  outgoing_.push_back(std::move(message));
  outgoing_bytes_ += outgoing_.back().size();
  if (outgoing_.size() > 1)
    return;
  flush();
  if (!outgoing_.empty())
    eventfd_write(wake_up_.get(), 1);
}

void Connection::flush() {
  while (!outgoing_.empty()) {
    const std::vector<std::byte> &first = outgoing_.front();
    const ssize_t count = write(to_agent_.get(), &first[written_of_first_], first.size() - written_of_first_);
    if (count <= 0)
      break;
    outgoing_bytes_ -= count;
    if ((written_of_first_ += count) == first.size()) {
      outgoing_.pop_front();
      written_of_first_ = 0;
    }
  }
  drained_.notify_all();
}

void Connection::send(wire::Kind kind, wire::Bytes body, wire::Bytes tail) {
  const Lock lock(mutex_);
  if (why_ended_.empty())
    queue(kind, body, tail);
}

std::future<bool> Connection::ask(wire::Kind kind, wire::Bytes body, std::span<std::byte> into,
                                  std::shared_ptr<const void> keep) {
  Question question{into, std::move(keep), {}};
  std::future<bool> answered = question.answered.get_future();
  const Lock lock(mutex_);
  if (why_ended_.empty()) {
    queue(kind, body, {});
    questions_.push_back(std::move(question));
  } else {
    question.answered.set_value(false);
  }
  return answered;
}

bool Connection::wait_until_writable() {
  Lock lock(mutex_);
  drained_.wait(lock, [&] { return outgoing_bytes_ < most_outgoing_bytes || !why_ended_.empty(); });
  return why_ended_.empty();
}

void Connection::close(const std::string &reason) {
  const Lock lock(mutex_);
  why_to_close_ = reason;
  eventfd_write(wake_up_.get(), 1);
}

std::string Connection::why_ended() const {
  const Lock lock(mutex_);
  return why_ended_;
}

/// Waits for up to one interval, and writes and reads what it can. False if nothing happened; throws at the end.
bool Connection::exchange_bytes() {
  Lock lock(mutex_);
  if (!why_to_close_.empty())
    give_up(why_to_close_);
  pollfd fds[] = {{from_agent_.get(), POLLIN, 0},
                  {outgoing_.empty() ? -1 : to_agent_.get(), POLLOUT, 0},
                  {wake_up_.get(), POLLIN, 0}};
  lock.unlock();
  const bool has_ended = process_has_ended_; // what it wrote before that still counts
  const int ready = poll(fds, std::size(fds), has_ended ? 0 : interval_ms);
  if (eventfd_t ignored = 0; fds[2].revents != 0)
    eventfd_read(wake_up_.get(), &ignored);
  if (fds[1].revents != 0) {
    lock.lock();
    flush();
    lock.unlock();
  }
  if (fds[0].revents != 0) {
    char bytes[32 << 10];
    const ssize_t count = read(from_agent_.get(), bytes, sizeof bytes);
    if (count == 0 || (count < 0 && errno != EINTR))
      give_up("it ended");
    incoming_.append(bytes, std::max<ssize_t>(count, 0));
  } else if (has_ended) {
    give_up("it ended");
  }
  return ready != 0;
}

void Connection::deliver_messages() {
  wire::Bytes rest = std::as_bytes(std::span(incoming_));
  for (;;) {
    wire::Bytes after = rest;
    wire::Header header{};
    if (!wire::take(after, header))
      break;
    if (header.bytes > wire::most_message_bytes ||
        (header.kind != wire::Kind::Answer && header.kind != wire::Kind::Completion))
      give_up("its output is not the wire format; the command must pass every byte unchanged, and add none");
    if (after.size() < header.bytes)
      break;
    deliver(header.kind, after.first(header.bytes));
    rest = after.subspan(header.bytes);
  }
  incoming_.erase(0, incoming_.size() - rest.size());
}

void Connection::deliver(wire::Kind kind, wire::Bytes message) {
  if (kind == wire::Kind::Completion)
    return listener_.on_completion(message);
  Lock lock(mutex_);
  if (questions_.empty() || questions_.front().into.size() != message.size())
    give_up("it gave an answer that fits no question");
  Question question = std::move(questions_.front());
  questions_.pop_front();
  lock.unlock();
  std::ranges::copy(message, question.into.begin());
  question.keep.reset();
  question.answered.set_value(true);
}

void Connection::serve() {
  std::string reason;
  try {
    for (unsigned silence = 0;;) {
      if (exchange_bytes()) {
        silence = 0;
        deliver_messages();
        continue;
      }
      const bool has_launch = listener_.on_silence();
      if (options_.timeout_seconds == 0)
        continue;
      // A network that fails does not close the pipe, and a kernel may run for long. So ask for a sign of life.
      Lock lock(mutex_);
      const bool is_owed = !questions_.empty() || !outgoing_.empty();
      lock.unlock();
      if (has_launch && !is_owed)
        ask(wire::Kind::Ping, {});
      silence = is_owed ? silence + 1 : 0;
      if (silence > options_.timeout_seconds * intervals_per_second)
        give_up("it did not answer for " + std::to_string(options_.timeout_seconds) + " s (agent.timeout)");
    }
  } catch (const std::exception &error) {
    reason = end_process(error.what());
  }
  RVX_LOG(Info, "the agent is lost: ", reason);

  Lock lock(mutex_);
  why_ended_ = reason;
  std::deque<Question> unanswered = std::exchange(questions_, {});
  outgoing_.clear();
  to_agent_.reset(); // an agent that is not the command itself ends now, at the end of its input
  lock.unlock();
  drained_.notify_all();
  for (Question &question : unanswered) {
    question.keep.reset();
    question.answered.set_value(false);
  }
  listener_.on_end();
}

/// Returns `reason`, with what the process has said on its standard error.
std::string Connection::end_process(const std::string &reason) {
  process_.reset();
  const std::string complaint = last_words(log_.get());
  return complaint.empty() ? reason : reason + " (" + complaint + ")";
}

} // namespace rvx::kmd::agent
