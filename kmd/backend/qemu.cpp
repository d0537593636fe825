#include "backend/qemu.h"

#include "backend/hidden_process.h"
#include "backend/qemu_command.h"
#include "error.h"
#include "host.h"
#include "rvx/support/layout.h"

#include <algorithm>
#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>

namespace rvx::kmd {
namespace {

// Every boot writes a device tree into RAM: at its very end, but QEMU 7.2 no later than the first GiB's end.
constexpr uint64_t first_gib = uint64_t{1} << 30, device_tree_bytes = 4 << 20;
constexpr uint64_t part_alignment = 2 << 20;
constexpr uint64_t boot_patience = 60 * second;

UniqueFd make_memory_file(const char *name) {
  UniqueFd file(memfd_create(name, MFD_CLOEXEC));
  // An application that has closed a standard stream may still write to it.
  if (file && file.get() <= STDERR_FILENO)
    file.reset(fcntl(file.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  if (!file)
    throw_errno("cannot create a memory file");
  return file;
}

std::string as_one_line(int log) {
  char text[600];
  std::string line(text, std::max<ssize_t>(0, pread(log, text, sizeof text, 0)));
  line.erase(line.find_last_not_of('\n') + 1);
  std::ranges::replace(line, '\n', ' ');
  return line;
}

bool wants_strict_qemu() {
  const std::string value = environment("RVX_QEMU_STRICT");
  if (!value.empty() && value != "0" && value != "1")
    throw Error(RVX_ERROR_NO_DEVICE, "RVX_QEMU_STRICT is '" + value + "'; it must be one of: 0, 1");
  return value == "1";
}

class QemuBackend final : public Backend {
public:
  QemuBackend(const description::Device &device, int ordinal, std::shared_ptr<const QemuRam> ram, size_t part)
      : device_(device), ram_(std::move(ram)), setup_{find_qemu(), ram_->bytes, ram_->parts[part].offset},
        window_(ram_->file.get(), ram_->parts[part]) {
    auto firmware = read_file(layout::share() / "firmware/rvx-firmware.bin", part_alignment);
    if (!firmware)
      throw Error(RVX_ERROR_NO_DEVICE, firmware.error() + "; build or install pocl-rvx again");
    firmware_ = std::move(*firmware);

    setup_.is_strict = wants_strict_qemu();
    if (*environment("RVX_GDB_SOCKET"))
      setup_.gdb_socket = std::filesystem::absolute(environment("RVX_GDB_SOCKET")).string() +
                          (ordinal == 0 ? "" : "." + std::to_string(ordinal));
    if (*environment("RVX_PROFILE"))
      setup_.plugin = layout::private_libraries() / "librvx-qemu-counter.so";
    else
      why_no_counters_ = "RVX_PROFILE is not set";
  }

  const char *name() const override { return "qemu"; }
  const Window &window() const override { return window_; }
  std::string why_no_counters() const override { return why_no_counters_; }
  int process_id() const override { return process_id_; }
  bool wants_tlb_ticks() const override { return setup_.gdb_socket.empty(); }
  unsigned share_group() const override { return device_.paging ? 1 : 0; }

  std::shared_ptr<Doorbell> connect() override {
    // Asking QEMU for its version takes as long as an attempt that fails, and the first attempt mostly succeeds.
    for (;;) {
      const UniqueFd log = make_memory_file("rvx-qemu-log");
      if (auto doorbell = boot(log.get()))
        return doorbell;
      const std::string complaint = as_one_line(log.get());
      if (!adapt_to(complaint))
        throw Error(RVX_ERROR_NO_DEVICE,
                    setup_.program.string() + " did not start the device" +
                        (complaint.empty() ? "; check that it is QEMU 7.2 or later" : ": " + complaint));
    }
  }

  void disconnect() override {
    process_id_ = 0;
    placement_.reset();
    process_.reset();
  }

  HartPlacement *placement() override {
    if (process_ && !placement_)
      placement_.emplace(process_id_, device_.clusters * device_.cores);
    return placement_ ? &*placement_ : nullptr;
  }

private:
  /// Null if QEMU ended before the firmware rang.
  std::shared_ptr<Doorbell> boot(int log) {
    // Word by word, since a thread that waited for the lost device may still be polling the control block.
    for (size_t offset = 0; offset < firmware_.size(); offset += sizeof(uint64_t)) {
      uint64_t word = 0;
      std::memcpy(&word, firmware_.data() + offset, std::min(sizeof word, firmware_.size() - offset));
      store(*window_.at<uint64_t>(offset), word);
    }
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
      throw_errno("cannot create the doorbell");
    const UniqueFd far_end(ends[1]);
    auto doorbell = std::make_shared<Doorbell>(UniqueFd(ends[0]));
    const UniqueFd nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
    process_.emplace(HiddenProcess::Options{qemu_command(device_, setup_),
                                            {nothing.get(), nothing.get(), log, ram_->file.get(), far_end.get()},
                                            setup_.gdb_socket,
                                            [doorbell] { doorbell->hang_up(); }});
    process_id_ = process_->id();

    Doorbell::Event event = Doorbell::Event::None;
    for (const uint64_t deadline = now_ns() + boot_patience; event == Doorbell::Event::None && now_ns() < deadline;)
      event = doorbell->wait(1000);
    if (event == Doorbell::Event::Interrupt)
      return doorbell;
    disconnect();
    return nullptr;
  }

  /// Returns whether there is anything else to try.
  bool adapt_to(const std::string &complaint) {
    const auto mentions = [&](const char *word) { return complaint.find(word) != std::string::npos; };
    if (setup_.has_bare_cpu && (mentions("rv64i") || mentions("acpi"))) {
      setup_.has_bare_cpu = setup_.halves_vector_length = false;
      return true;
    }
    if (setup_.halves_vector_length && mentions("rvv_vl_half_avl")) {
      setup_.halves_vector_length = false;
      return true;
    }
    if (!setup_.plugin.empty() && mentions("plugin")) {
      std::error_code ignored;
      why_no_counters_ = std::filesystem::exists(setup_.plugin, ignored)
                             ? setup_.program.string() +
                                   " is too old to count costs; run scripts/setup to get QEMU 10, or "
                                   "set RVX_QEMU to one"
                             : setup_.plugin.string() + " is missing; build or install pocl-rvx again";
      setup_.plugin.clear();
      return true;
    }
    return false;
  }

  const description::Device &device_;
  std::shared_ptr<const QemuRam> ram_;
  QemuSetup setup_;
  Window window_;
  std::string firmware_;
  std::string why_no_counters_;
  std::optional<HiddenProcess> process_;
  std::optional<HartPlacement> placement_;
  std::atomic<int> process_id_ = 0;
};

} // namespace

QemuRam::QemuRam(const std::vector<uint64_t> &part_bytes) : file(make_memory_file("rvx-device-memory")) {
  for (const uint64_t size : part_bytes)
    bytes = parts.emplace_back(Extent{bytes, round_up(size, part_alignment)}).end();
  bytes += device_tree_bytes;
  if (bytes > first_gib) {
    bytes += first_gib;
    for (Extent &part : parts)
      part.offset += first_gib;
  }
  // Going past this limit would raise a signal that ends the application.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < bytes)
    throw Error(RVX_ERROR_SYSTEM, "the device's memory is a sparse file of " + std::to_string(bytes >> 20) +
                                      " MiB, which ulimit -f does not allow; raise that limit");
  if (ftruncate(file.get(), static_cast<off_t>(bytes)) != 0)
    throw_errno("cannot size the device's memory");
}

std::unique_ptr<Backend> make_qemu_backend(const description::Device &device, int ordinal,
                                           std::shared_ptr<const QemuRam> ram, size_t part) {
  return std::make_unique<QemuBackend>(device, ordinal, std::move(ram), part);
}

} // namespace rvx::kmd
