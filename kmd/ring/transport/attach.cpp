#include "transport/attach.h"

#include "error.h"
#include "rvx/support/log.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <termios.h>

namespace rvx::kmd::ring {
namespace {

[[noreturn]] void cannot(const std::string &action, const std::filesystem::path &path) {
  throw_errno("cannot " + action + " " + path.string() + " (start the device first)", RVX_ERROR_NO_DEVICE);
}

UniqueFd open_memory(const std::filesystem::path &path) {
  UniqueFd file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  if (!file)
    cannot("open the memory file", path);
  if (flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw Error(RVX_ERROR_NO_DEVICE, "another process is attached to " + path.string() + "; wait until it has ended");
  return file;
}

Extent usable_part(int fd, const description::Attachment &attachment) {
  struct stat status{};
  fstat(fd, &status);
  const auto file_bytes = static_cast<uint64_t>(status.st_size);
  if (!S_ISREG(status.st_mode) && attachment.size == 0)
    throw Error(RVX_ERROR_NO_DEVICE,
                attachment.memory.string() + " does not tell its size; give `size` under [attach]");
  if (S_ISREG(status.st_mode) && file_bytes < attachment.offset + std::max(attachment.size, page_bytes))
    throw Error(RVX_ERROR_NO_DEVICE, attachment.memory.string() + " has only " + std::to_string(file_bytes) +
                                         " bytes; correct `offset` and `size` under [attach]");
  const uint64_t bytes = attachment.size != 0 ? attachment.size : file_bytes - attachment.offset;
  return {attachment.offset, bytes / page_bytes * page_bytes};
}

Extent usable_part(int fd, const description::Attachment &attachment, UioPlace place) {
  const uint64_t map_bytes = uio_map_bytes(fd, place.map);
  const std::string map = "map " + std::to_string(place.map) + " of " + attachment.memory.string();
  if (map_bytes == 0 && attachment.size == 0)
    throw Error(RVX_ERROR_NO_DEVICE, "sysfs has no " + map + "; correct `map`, or give `size` under [attach]");
  if (map_bytes != 0 && map_bytes < place.offset + std::max(attachment.size, page_bytes))
    throw Error(RVX_ERROR_NO_DEVICE, map + " has only " + std::to_string(map_bytes) +
                                         " bytes; correct `map`, `offset` and `size` under [attach]");
  return {place.offset, (attachment.size != 0 ? attachment.size : map_bytes - place.offset) / page_bytes * page_bytes};
}

Aperture map_memory(int fd, const description::Attachment &attachment) {
  if (const std::optional<UioPlace> place = find_uio_place(fd, attachment))
    return {fd, usable_part(fd, attachment, *place), place->map};
  return {fd, usable_part(fd, attachment)};
}

UniqueFd connect_socket(const std::filesystem::path &path) {
  // Through a descriptor, since a socket address holds only a short path.
  const UniqueFd place(open(path.c_str(), O_PATH | O_CLOEXEC));
  sockaddr_un address{.sun_family = AF_UNIX};
  ("/proc/self/fd/" + std::to_string(place.get())).copy(address.sun_path, sizeof address.sun_path - 1);
  UniqueFd stream(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!place || !stream || connect(stream.get(), reinterpret_cast<sockaddr *>(&address), sizeof address) != 0)
    cannot("connect to the doorbell", path);
  return stream;
}

UniqueFd open_character_device(const std::filesystem::path &path) {
  UniqueFd device(open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
  if (!device)
    cannot("open the doorbell", path);
  if (termios mode{}; tcgetattr(device.get(), &mode) == 0) {
    cfmakeraw(&mode);
    tcsetattr(device.get(), TCSANOW, &mode);
  }
  return device;
}

std::shared_ptr<Doorbell> open_doorbell(const description::Attachment &attachment) {
  const std::filesystem::path &path = attachment.doorbell;
  struct stat status{};
  if (stat(path.c_str(), &status) != 0)
    cannot("find the doorbell", path);
  if (!S_ISSOCK(status.st_mode) && !S_ISCHR(status.st_mode))
    throw Error(RVX_ERROR_NO_DEVICE, "the doorbell " + path.string() + " is neither a socket nor a character device");
  RVX_LOG(Info, "attaching to the doorbell ", path.string());
  if (S_ISCHR(status.st_mode))
    return std::make_shared<Doorbell>(open_character_device(path), attachment.doorbell_register);
  if (attachment.doorbell_register)
    throw Error(RVX_ERROR_NO_DEVICE, "the doorbell " + path.string() +
                                         " is a socket, which has no maps; remove `doorbell_map` under [attach]");
  return std::make_shared<Doorbell>(connect_socket(path));
}

class AttachTransport final : public Transport {
public:
  explicit AttachTransport(const description::Attachment &attachment)
      : attachment_(attachment), memory_(open_memory(attachment.memory)),
        aperture_(map_memory(memory_.get(), attachment)) {}

  const char *name() const override { return "attach"; }
  const Aperture &aperture() const override { return aperture_; }
  std::shared_ptr<Doorbell> connect() override { return open_doorbell(attachment_); }
  void disconnect() override {}
  std::string why_no_counters() const override { return "an attached device has no cost counter"; }

private:
  const description::Attachment attachment_;
  UniqueFd memory_;
  Aperture aperture_;
};

class FileLink final : public Link {
public:
  explicit FileLink(const description::Attachment &attachment)
      : attachment_(attachment), memory_(open_memory(attachment.memory)),
        in_file_(usable_part(memory_.get(), attachment)) {}

  const char *name() const override { return "attach"; }
  uint64_t bytes() const override { return in_file_.bytes; }
  std::shared_ptr<Doorbell> connect() override { return open_doorbell(attachment_); }

  void read(void *to, Extent from) override { transfer("read", pread, static_cast<char *>(to), from); }
  void write(Extent to, const void *from) override { transfer("write", pwrite, static_cast<const char *>(from), to); }

private:
  /// A driver may move less than it is asked to.
  void transfer(const char *action, auto call, auto *data, Extent extent) const {
    for (uint64_t done = 0; done < extent.bytes;) {
      const ssize_t count = call(memory_.get(), data + done, extent.bytes - done,
                                 static_cast<off_t>(in_file_.offset + extent.offset + done));
      if (count == 0 || (count < 0 && errno != EINTR))
        throw Error(RVX_ERROR_NO_DEVICE, std::string("cannot ") + action + " " + attachment_.memory.string() + ": " +
                                             (count == 0 ? "it ends too soon" : last_error()));
      done += std::max<ssize_t>(count, 0);
    }
  }

  const description::Attachment attachment_;
  UniqueFd memory_;
  const Extent in_file_;
};

} // namespace

std::unique_ptr<Transport> make_attach_transport(const description::Attachment &attachment) {
  return std::make_unique<AttachTransport>(attachment);
}

std::unique_ptr<Link> make_attach_link(const description::Attachment &attachment) {
  return std::make_unique<FileLink>(attachment);
}

} // namespace rvx::kmd::ring
