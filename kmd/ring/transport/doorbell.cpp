#include "transport/doorbell.h"

#include "error.h"

#include <cerrno>
#include <cstdint>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

namespace rvx::kmd::ring {

Doorbell::Doorbell(UniqueFd fd, std::optional<description::UioRegister> ring_register) : fd_(std::move(fd)) {
  struct stat status{};
  is_socket_ = fstat(fd_.get(), &status) == 0 && S_ISSOCK(status.st_mode);
  fcntl(fd_.get(), F_SETFL, fcntl(fd_.get(), F_GETFL) | O_NONBLOCK);
  if (ring_register)
    register_.emplace(fd_.get(), *ring_register);
  // The last process may have left the interrupt masked. A UIO driver without `irqcontrol` never masks it.
  if (!is_socket_ && !write_one() && errno == ENOSYS && !register_)
    throw Error(RVX_ERROR_NO_DEVICE, "the doorbell's UIO driver takes no writes, so it cannot ring; give the "
                                     "register that does with `doorbell_map` and `doorbell_offset` under [attach]");
}

bool Doorbell::write_one() const {
  const uint32_t word = 1;
  return (is_socket_ ? send(fd_.get(), &word, 1, MSG_NOSIGNAL) : write(fd_.get(), &word, sizeof word)) > 0;
}

// A failed write needs no handling: if the channel is full, the device has an interrupt pending anyway, and if it is
// closed, wait() reports that.
void Doorbell::ring() const {
  if (register_)
    register_->write(1);
  else
    write_one();
}

Doorbell::Event Doorbell::wait(int timeout_ms, int other_fd) const {
  pollfd fds[] = {{fd_.get(), POLLIN, 0}, {other_fd, POLLIN, 0}};
  if (poll(fds, 2, timeout_ms) <= 0 || fds[0].revents == 0)
    return Event::None;
  uint32_t words[64];
  const ssize_t count = read(fd_.get(), words, is_socket_ ? sizeof words : sizeof words[0]);
  // The caller looks at the device's memory after this, and so finds what happened while the interrupt was masked.
  if (count > 0 && !is_socket_)
    write_one();
  if (count > 0)
    return Event::Interrupt;
  return count < 0 && (errno == EAGAIN || errno == EINTR) ? Event::None : Event::Closed;
}

void Doorbell::hang_up() const { shutdown(fd_.get(), SHUT_RDWR); }

} // namespace rvx::kmd::ring
