#include "parse_agent.h"

#include "agent_greeting.h"
#include "rvx/support/text.h"

#include <climits>
#include <sstream>

namespace rvx::description {
namespace {

constexpr size_t most_words = 256;
constexpr unsigned longest_timeout_seconds = 86400;
constexpr const char *example = R"(["ssh", "board", "rvx-agent"])";

std::vector<std::string> read_words(const Table &section, const toml::node &node) {
  std::vector<std::string> words;
  if (const toml::array *list = node.as_array()) {
    for (const toml::node &word : *list) {
      if (!word.is_string() || word.as_string()->get().find('\0') != std::string::npos)
        section.refuse("command", std::string("each word of 'command' must be text in quotes, as in ") + example);
      words.push_back(word.as_string()->get());
    }
  } else {
    const std::string line = *section.text("command", PATH_MAX);
    if (line.find_first_of("\"'\\|&;<>$`[") != std::string::npos)
      section.refuse("command", std::string("no shell reads 'command'; write its words as a list, such as ") + example);
    std::istringstream stream(line);
    for (std::string word; stream >> word;)
      words.push_back(word);
  }
  if (words.empty() || words[0].empty() || words.size() > most_words)
    section.refuse("command", "'command' needs a program and up to " + std::to_string(most_words - 1) +
                                  " arguments, such as " + example);
  if (words[0].find('/') != std::string::npos)
    words[0] = section.folder_of("command") / words[0];
  return words;
}

Agent read_section(const Table &section, const toml::node *command) {
  Agent agent;
  if (command)
    agent.command = read_words(section, *command);
  agent.timeout_seconds = section.number("timeout", 1, longest_timeout_seconds).value_or(agent.timeout_seconds);
  const std::string cycles = lower_case(section.text("cycles").value_or("perf"));
  if (cycles != "perf" && cycles != "csr")
    section.refuse("cycles", "'cycles' cannot be " + quote(cycles) + "; write \"perf\" or \"csr\"");
  agent.reads_cycle_csr = cycles == "csr";
  return agent;
}

bool is_given(const Table &table, std::string_view key) { return table.has(key) && !table.is_auto(key); }

void fill_in(toml::table &root, const Table &table, const toml::table &machine) {
  const auto copy = [&](const char *key) {
    if (const toml::node *value = machine.get(key))
      root.insert(key, *value);
  };
  if (!table.has("isa") && !table.has("cpu")) {
    copy("isa");
    copy("vlen");
  } else if (const auto isa = parse_isa(root["isa"].value_or("")); isa && isa->has_vectors() && !table.has("cpu")) {
    if (machine["vlen"].value_or(0) != 0)
      copy("vlen");
  }
  copy("global_memory");
  const int64_t harts = machine["cores"].value_or(1);
  if (!is_given(table, "clusters"))
    root.insert_or_assign("clusters", 1);
  if (!is_given(table, "cores"))
    root.insert_or_assign("cores", std::max<int64_t>(harts / std::max<int64_t>(root["clusters"].value_or(1), 1), 1));
}

} // namespace

void read_agent(toml::table &root, const Table &table, Device &device) {
  const auto section = table.table("agent", {"command", "timeout", "cycles"});
  const bool is_named = lower_case(table.text("backend", PATH_MAX).value_or("")) == "agent";
  if (section)
    device.agent = read_section(*section, root["agent"]["command"].node());
  // `--set backend=qemu` runs a board's description under the emulator, with what the board would have filled in.
  if (!is_named && !section)
    return;
  if (is_named || !table.has("backend"))
    device.backend = Backend::Agent;
  for (const char *key : {"attach", "scratchpad", "window"})
    if (device.backend == Backend::Agent && (root[key].is_table() || root[key].is_array()))
      table.refuse(key, "the backend \"agent\" runs kernels in a Linux process, which has no " + quote(key) +
                            "; remove that section");

  const bool has_isa = table.has("isa") || table.has("cpu");
  if (device.agent.command.empty() && !host_is_riscv) {
    if (!has_isa)
      root.insert("isa", "rv64gcv");
  } else if (!has_isa || !is_given(table, "cores")) {
    const Result<toml::table> machine = ask_for_greeting(device.agent);
    if (!machine)
      table.refuse(section ? "agent" : "backend", machine.error());
    fill_in(root, table, *machine);
  } else if (!is_given(table, "clusters")) {
    root.insert_or_assign("clusters", 1);
  }
}

} // namespace rvx::description
