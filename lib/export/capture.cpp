#include "rvx/export/capture.h"

#include "rvx/support/files.h"

#include <fstream>

namespace rvx::capture {
namespace {

/// Walks over a launch's fields for both saving and loading: `raw` either writes the bytes that it is given, or reads
/// into them. A container goes as its length and then its elements, so loading resizes it on the way.
template <typename Raw>
struct Fields {
  Raw raw;

  template <typename... T>
  void all(T &...values) {
    (one(values), ...);
  }

  template <typename T>
  void one(T &value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      raw(reinterpret_cast<char *>(&value), sizeof value);
    } else {
      uint64_t length = value.size();
      one(length);
      if (length != value.size())
        value.resize(length);
      if constexpr (std::is_trivially_copyable_v<typename T::value_type>)
        raw(reinterpret_cast<char *>(value.data()), length * sizeof(typename T::value_type));
      else
        for (auto &element : value)
          one(element);
    }
  }

  void one(Content &x) { all(x.bytes, x.pointers); }
  void one(Region &x) { all(x.name, x.address, x.is_code, x.before, x.after, x.unchecked); }
  void one(Fault &x) { all(x.kind, x.address, x.text); }
  void one(Argument &x) { all(x.declaration, x.offset); }
  void one(Launch &x) {
    all(x.kernel, x.description, x.elf, x.entry, x.dimensions, x.groups, x.local_size, x.offset, x.stack_bytes,
        x.local_bytes, x.arguments, x.argument_block, x.regions, x.printed, x.fault, x.emulator);
  }
};

template <typename Raw>
void visit(Launch &launch, Raw raw) {
  Fields<Raw>{raw}.one(launch);
}

} // namespace

Result<> save(const std::filesystem::path &path, const Launch &launch) {
  std::ofstream file(path, std::ios::binary);
  visit(const_cast<Launch &>(launch), [&](char *bytes, std::streamsize size) { file.write(bytes, size); });
  if (!file.flush())
    return failure("cannot write " + path.string() + ": " + last_error());
  return {};
}

Result<Launch> load(const std::filesystem::path &path) {
  std::ifstream file(path, std::ios::binary);
  Launch launch;
  visit(launch, [&](char *bytes, std::streamsize size) { file.read(bytes, size); });
  if (!file)
    return failure("the program ended while its launch was being captured");
  return launch;
}

} // namespace rvx::capture
