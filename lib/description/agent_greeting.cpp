#include "agent_greeting.h"

#include "rvx/support/files.h"
#include "rvx/support/layout.h"
#include "rvx/support/programs.h"
#include "rvx/support/text.h"
#include "rvx/support/unique_fd.h"
#include "rvx_agent.h"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <fcntl.h>
#include <map>
#include <mutex>
#include <poll.h>
#include <sys/wait.h>

namespace rvx::description {
namespace {

using Clock = std::chrono::steady_clock;
constexpr size_t longest_complaint = 300;
/// A failure is remembered briefly, because naming the setting behind a mistake reads the description again.
constexpr std::chrono::seconds life_of_a_failure{2};

/// The greeting in `output` without its end; empty if there is no whole one.
std::string_view greeting_in(std::string_view output) {
  output.remove_prefix(std::min(output.find(wire::greeting), output.size()));
  const size_t end = output.find(wire::greeting_end);
  return end == std::string_view::npos ? "" : output.substr(0, end);
}

Result<std::string> run_for_greeting(const std::vector<std::string> &words, unsigned timeout_seconds) {
  UniqueFd readers[2], writers[2];
  for (int stream = 0; stream < 2; ++stream) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
      return failure("cannot create a pipe: " + last_error());
    readers[stream].reset(ends[0]);
    writers[stream].reset(ends[1]);
  }
  const Result<pid_t> process = start_helper(words, {.output = writers[0].get(), .errors = writers[1].get()});
  if (!process)
    return failure("cannot run " + words[0] + ": " + process.error());
  for (UniqueFd &writer : writers)
    writer.reset();

  std::string texts[2];
  const std::string &output = texts[0], &errors = texts[1];
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(timeout_seconds);
  while (greeting_in(output).empty() && (readers[0] || readers[1]) && Clock::now() < deadline &&
         output.size() + errors.size() < wire::longest_greeting) {
    pollfd fds[] = {{readers[0].get(), POLLIN, 0}, {readers[1].get(), POLLIN, 0}};
    poll(fds, 2, std::max<int>(std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count(), 0));
    for (int stream = 0; stream < 2; ++stream) {
      char bytes[4096];
      if (fds[stream].revents == 0)
        continue;
      if (const ssize_t count = read(fds[stream].fd, bytes, sizeof bytes); count > 0)
        texts[stream].append(bytes, count);
      else
        readers[stream].reset();
    }
  }
  if (waitpid(*process, nullptr, WNOHANG) == 0) {
    kill(-*process, SIGKILL);
    waitpid(*process, nullptr, 0);
  }

  if (!greeting_in(output).empty())
    return std::string(greeting_in(output));
  std::string reason = Clock::now() >= deadline
                           ? "there was no greeting within " + std::to_string(timeout_seconds) + " s"
                       : output.empty() ? "it ended"
                                        : "it printed " + quote(output) + ", which is not the greeting of rvx-agent";
  if (const std::string_view complaint = trimmed(errors); !complaint.empty())
    reason +=
        " (" + std::string(complaint.substr(complaint.size() - std::min(complaint.size(), longest_complaint))) + ")";
  std::ranges::replace_if(reason, [](unsigned char c) { return c < ' '; }, ' ');
  return failure(words[0] + " did not start the agent: " + reason);
}

} // namespace

Result<std::vector<std::string>> agent_command(const Agent &agent) {
  std::vector<std::string> words = agent.command;
  if (words.empty())
    words.push_back(layout::root() / "bin/rvx-agent");
  const auto program = find_program(words[0]);
  if (!program)
    return failure(
        "there is no program " + words[0] +
        (agent.command.empty() ? "; build or install pocl-rvx again" : "; install it, or correct `agent.command`"));
  words[0] = *program;
  return words;
}

Result<toml::table> ask_for_greeting(const Agent &agent) {
  struct Answer {
    Result<std::string> greeting = failure("");
    Clock::time_point time;
  };
  // Never destroyed, since another thread may load a description while the process exits.
  static std::mutex &mutex = *new std::mutex;
  static auto &answers = *new std::map<std::vector<std::string>, Answer>;
  const std::lock_guard lock(mutex);
  const auto [position, is_new] = answers.try_emplace(agent.command);
  Answer &answer = position->second;
  if (is_new || (!answer.greeting && Clock::now() > answer.time + life_of_a_failure)) {
    answer.greeting = agent_command(agent).and_then(
        [&](const std::vector<std::string> &words) { return run_for_greeting(words, agent.timeout_seconds); });
    answer.time = Clock::now();
  }
  if (!answer.greeting)
    return failure(answer.greeting.error());
  try {
    return toml::parse(*answer.greeting);
  } catch (const toml::parse_error &error) {
    return failure("the agent's greeting is garbled: " + std::string(error.description()));
  }
}

} // namespace rvx::description
