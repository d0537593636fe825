#include "rvx/support/programs.h"

#include "rvx/support/files.h"

#include <csignal>
#include <fcntl.h>
#include <spawn.h>
#include <sstream>
#include <unistd.h>

namespace rvx {
namespace fs = std::filesystem;
namespace {

std::optional<fs::path> if_runnable(const fs::path &file) {
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored) || ::access(file.c_str(), X_OK) != 0)
    return std::nullopt;
  return fs::absolute(file, ignored);
}

std::vector<char *> pointers_to(std::vector<std::string> &strings) {
  std::vector<char *> pointers;
  for (std::string &string : strings)
    pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

struct SpawnSettings {
  explicit SpawnSettings(const StandardStreams &streams) {
    posix_spawn_file_actions_init(&actions);
    const std::pair<std::optional<int>, int> sources[] = {
        {streams.input, STDIN_FILENO}, {streams.output, STDOUT_FILENO}, {streams.errors, STDERR_FILENO}};
    for (const auto &[source, number] : sources)
      if (source)
        posix_spawn_file_actions_adddup2(&actions, *source, number);
    // These come last, because a source may itself have the number of a standard stream.
    for (const auto &[source, number] : sources)
      if (!source)
        posix_spawn_file_actions_addopen(&actions, number, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);

    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);
  }
  SpawnSettings(const SpawnSettings &) = delete;
  SpawnSettings &operator=(const SpawnSettings &) = delete;
  ~SpawnSettings() {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  }

  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
};

} // namespace

std::optional<fs::path> find_program(const std::string &name, const std::string &folders) {
  if (name.find('/') != std::string::npos)
    return if_runnable(name);
  std::istringstream list(folders);
  for (std::string folder; std::getline(list, folder, ':');)
    if (auto found = if_runnable(fs::path(folder) / name))
      return found;
  return std::nullopt;
}

std::vector<std::string> child_environment() {
  const std::string preload = std::string(options::ld_preload.name) + "=";
  std::vector<std::string> variables;
  for (char **variable = environ; variable && *variable; ++variable)
    if (!std::string_view(*variable).starts_with(preload))
      variables.emplace_back(*variable);
  return variables;
}

Result<pid_t> start_helper(std::vector<std::string> words, const StandardStreams &streams) {
  const SpawnSettings settings(streams);
  std::vector<std::string> variables = child_environment();
  const std::vector<char *> arguments = pointers_to(words), environment = pointers_to(variables);
  pid_t process = 0;
  errno = ::posix_spawn(&process, arguments[0], &settings.actions, &settings.attributes, arguments.data(),
                        environment.data());
  if (errno != 0)
    return failure(last_error());
  return process;
}

} // namespace rvx
