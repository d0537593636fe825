// Which of the extensions that an ISA names are used, and what they imply.
#include "isa_tables.h"
#include "isa_words.h"
#include "rvx/description/description.h"
#include "rvx/support/text.h"

#include <algorithm>
#include <charconv>

namespace rvx::description {
namespace {

/// In the order that -march wants. G stands for the letters before it.
constexpr std::string_view single_letters = "imafdgqcbv";

// clang-format off
/// Privilege modes, control-flow checks that only an operating system turns on, and promises about memory.
constexpr std::string_view without_use_to_kernels[] = {
    "h", "n", "u", "x", "za64rs", "za128rs", "zama16b", "zic64b", "ziccamoa", "ziccamoc", "ziccif", "zicclsm", "ziccrse",
    "zicfilp", "zicfiss", "zkr"};

constexpr std::string_view in_qemu[] = {
    "i", "m", "a", "f", "d", "g", "c", "b", "v",
    "zicsr", "zifencei", "zicntr", "zihpm", "zicond", "zicbom", "zicbop", "zicboz", "zihintpause", "zihintntl", "zimop",
    "zmmul", "zaamo", "zalrsc", "zabha", "zacas", "zawrs", "ztso", "zfa", "zfh", "zfhmin", "zfbfmin", "zfinx", "zdinx",
    "zhinx", "zhinxmin", "zca", "zcb", "zcd", "zce", "zcmop", "zcmp", "zcmt", "zba", "zbb", "zbc", "zbs", "zbkb", "zbkc",
    "zbkx", "zk", "zkn", "zknd", "zkne", "zknh", "zks", "zksed", "zksh", "zkt", "zve32x", "zve32f", "zve64x", "zve64f",
    "zve64d", "zvfh", "zvfhmin", "zvfbfmin", "zvfbfwma", "zvbb", "zvbc", "zvkb", "zvkg", "zvkn", "zvknc", "zvkned", "zvkng",
    "zvknha", "zvknhb", "zvks", "zvksc", "zvksed", "zvksg", "zvksh", "zvkt", "xtheadba", "xtheadbb", "xtheadbs",
    "xtheadcmo", "xtheadcondmov", "xtheadfmemidx", "xtheadmac", "xtheadmemidx", "xtheadmempair", "xtheadsync",
    "xventanacondops"};

/// QEMU's vector unit always comes with F and D, and these cannot.
constexpr std::string_view in_qemu_without_vectors[] = {"zfinx", "zdinx", "zhinx", "zhinxmin", "zce", "zcmp", "zcmt"};
// clang-format on

bool is_among(std::span<const std::string_view> names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

/// All names that start with an s are for supervisors, hypervisors or the machine mode.
bool is_ignored(std::string_view name) { return name.starts_with('s') || is_among(without_use_to_kernels, name); }

const Extension *find_extension(std::string_view name) {
  // The parser takes these two as the base, so they are not in its table.
  static constexpr Extension i{"i", "zicsr"}, g{"g", "i_m_a_f_d_zicsr_zifencei_zmmul_zaamo_zalrsc"};
  if (name == "i" || name == "g")
    return name == "i" ? &i : &g;
  const auto found = std::ranges::lower_bound(llvm_extensions, name, {}, &Extension::name);
  return found != llvm_extensions.end() && found->name == name ? &*found : nullptr;
}

/// The 256 of "zvl256b"; 0 for any other kind of extension.
unsigned zvl_bits(std::string_view name) {
  unsigned bits = 0;
  if (name.starts_with("zvl"))
    std::from_chars(name.data() + 3, name.data() + name.size(), bits);
  return bits;
}

/// `name` and all that it implies. Empty if LLVM lacks it.
std::vector<std::string_view> closure_of(std::string_view name) {
  const Extension *extension = find_extension(name);
  if (!extension)
    return {};
  std::vector<std::string_view> closure = split_at(extension->implied, "_");
  closure.push_back(extension->name);
  std::erase_if(closure, is_ignored);
  return closure;
}

class IsaBuilder {
public:
  IsaBuilder(const std::vector<std::string> &names, IsaLimits limits) : limits_(limits) {
    for (const std::string &name : names)
      has_vectors_ |= is_among(closure_of(name), "zve32x");
    for (const std::string &name : names)
      consider(name);
    // An extension that is left out still shows that the part has what it implies, as Q does of D.
    for (const std::string &name : isa_.not_in_qemu)
      for (const std::string_view implied : closure_of(name))
        if (!isa_.has(implied) && zvl_bits(implied) == 0 && can_run(implied))
          use(implied);
    if (!isa_.has("a") && isa_.has("zaamo") && isa_.has("zalrsc"))
      use("a");
    if (isa_.has("c") && isa_.has("d"))
      isa_.extensions.emplace("zcd");
  }

  Isa finish() && {
    isa_.text = "rv64";
    for (const char letter : single_letters.substr(isa_.has("g") ? single_letters.find('g') : 0))
      if (letters_.find(letter) != std::string::npos)
        isa_.text += letter;
    isa_.text += names_;
    isa_.extensions.erase("g");
    isa_.extensions.erase("b");
    return std::move(isa_);
  }

private:
  bool can_run(std::string_view name) const {
    return !limits_.to_qemus_extensions || std::ranges::all_of(closure_of(name), [&](std::string_view each) {
      return qemu_has(each) && !(has_vectors_ && is_among(in_qemu_without_vectors, each));
    });
  }

  void consider(const std::string &name) {
    if (is_ignored(name))
      isa_.ignored.push_back(name);
    else if (!find_extension(name))
      isa_.not_in_llvm.push_back(name);
    else if (!can_run(name))
      isa_.not_in_qemu.push_back(name);
    else if (zvl_bits(name) <= limits_.most_zvl_bits)
      use(name);
  }

  void use(std::string_view name) {
    if (name.size() == 1)
      letters_ += name;
    else
      names_ += "_" + std::string(name);
    for (const std::string_view each : closure_of(name))
      isa_.extensions.emplace(each);
  }

  const IsaLimits limits_;
  bool has_vectors_ = false;
  std::string letters_, names_;
  Isa isa_;
};

Result<Isa> checked(Isa isa, std::string_view text) {
  for (const char *needed : {"m", "a"})
    if (!isa.has(needed))
      return failure(quote(text) + " lacks the extension '" + needed + "', which the firmware needs; add it");
  for (const std::string &name : isa.extensions) {
    if (zvl_bits(name) != 0 && !isa.has_vectors())
      return failure(quote("zvl" + std::to_string(isa.least_vlen()) + "b") +
                     " needs a vector unit; add v or a zve extension");
    for (const std::string_view other : split_at(find_extension(name)->conflicts, "_"))
      if (isa.has(other))
        return failure(quote(text) + " has or implies both " + quote(name) + " and " + quote(other) +
                       ", which exclude each other; remove one");
  }
  return isa;
}

} // namespace

bool qemu_has(std::string_view extension) { return zvl_bits(extension) != 0 || is_among(in_qemu, extension); }

unsigned Isa::least_vlen() const {
  unsigned least = 0;
  for (const std::string &name : extensions)
    least = std::max(least, zvl_bits(name));
  return least;
}

Result<Isa> parse_isa(std::string_view text, IsaLimits limits) {
  return split_isa(text).and_then(
      [&](const IsaWords &words) { return checked(IsaBuilder(words.names, limits).finish(), text); });
}

} // namespace rvx::description
