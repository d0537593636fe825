#include "transport/qemu.h"

#include "error.h"
#include "hidden_process.h"
#include "host.h"
#include "rvx/qemu/command.h"
#include "rvx/support/layout.h"
#include "rvx/support/log.h"
#include "transport/qemu_ram.h"
#include "transport/shared_timing.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <fcntl.h>
#include <sys/socket.h>

namespace rvx::kmd::ring {
namespace {

constexpr uint64_t boot_timeout = 60 * second;
constexpr int boot_poll_ms = 1000;
constexpr size_t longest_complaint = 600;

/// The descriptors that QEMU is started with, after the standard three.
constexpr int memory_fd = 3, doorbell_fd = 4, timing_fd = 5;

/// The versions of QEMU's plugin interface that the counter is built for.
constexpr int usual_plugin_interface = 4, newest_plugin_interface = 7;

std::filesystem::path counter_plugin(int interface) {
  return layout::private_libraries() / ("librvx-qemu-counter-" + std::to_string(interface) + ".so");
}

/// The number that follows `words` in `text`, or 0.
int number_after(std::string_view text, std::string_view words) {
  int number = 0;
  if (const size_t at = text.find(words); at != std::string_view::npos)
    std::from_chars(text.data() + at + words.size(), text.data() + text.size(), number);
  return number;
}

template <typename T>
T or_no_device(Result<T> result, const std::string &advice = "") {
  if (!result)
    throw Error(RVX_ERROR_NO_DEVICE, result.error() + advice);
  return std::move(*result);
}

std::string joined(const std::vector<std::string> &words) {
  std::string line;
  for (const std::string &word : words)
    line += (line.empty() ? "" : " ") + word;
  return line;
}

std::string as_one_line(int log) {
  char text[longest_complaint];
  std::string line(text, std::max<ssize_t>(0, pread(log, text, sizeof text, 0)));
  line.erase(line.find_last_not_of('\n') + 1);
  std::ranges::replace(line, '\n', ' ');
  return line;
}

std::string firmware_for(const description::Device &device, const Aperture &aperture) {
  const char *name = device.coherent ? "rvx-firmware.bin" : "rvx-firmware-stand-in.bin";
  std::string image = or_no_device(read_file(layout::share() / "firmware" / name, QemuRam::part_alignment),
                                   "; build or install pocl-rvx again");
  if (const uint64_t distance = aperture.bytes() / QemuRam::stand_in_copies;
      !device.coherent && image.size() >= sizeof(rvx_header))
    std::memcpy(&image[offsetof(rvx_header, platform_word)], &distance, sizeof distance);
  return image;
}

class QemuTransport final : public Transport {
public:
  QemuTransport(const description::Device &device, int ordinal)
      : device_(device), ram_(QemuRam::of(device, ordinal)), program_(or_no_device(qemu::choose_program())),
        aperture_(ram_->file.get(), ram_->parts[ordinal]), firmware_(firmware_for(device, aperture_)) {
    boot_ = {.memory_fd = memory_fd, .doorbell_fd = doorbell_fd, .firmware_offset = ram_->parts[ordinal].offset};
    if (const std::string socket = options::gdb_socket(); !socket.empty())
      boot_.gdb_socket =
          std::filesystem::absolute(socket).string() + (ordinal == 0 ? "" : "." + std::to_string(ordinal));
    if (!options::profile().empty() || options::event_times() == options::EventTimes::Model)
      boot_.plugin = counter_plugin(usual_plugin_interface);
    else
      why_no_counters_ = "RVX_PROFILE is not set";
    if (!boot_.plugin.empty()) {
      timing_.emplace(device);
      boot_.timing_fd = timing_fd;
    }
  }

  const char *name() const override { return "qemu"; }
  const Aperture &aperture() const override { return aperture_; }
  std::string why_no_counters() const override { return why_no_counters_; }
  rvxLaunchTiming *timings() const override { return boot_.plugin.empty() ? nullptr : timing_->launches(); }
  int process_id() const override { return process_id_; }
  bool wants_tlb_ticks() const override { return boot_.gdb_socket.empty(); }
  unsigned share_group() const override { return device_.paging ? 1 : 0; }

  std::shared_ptr<Doorbell> connect() override {
    // Asking QEMU for its version takes as long as an attempt that fails, and the first attempt mostly succeeds.
    for (;;) {
      const UniqueFd log = make_memory_file("rvx-qemu-log");
      if (auto doorbell = boot(log.get()))
        return doorbell;
      const std::string complaint = as_one_line(log.get());
      RVX_LOG(Info, "QEMU did not start: ", complaint);
      if (!adapt_to(complaint))
        throw Error(RVX_ERROR_NO_DEVICE,
                    program_.string() + " did not start the device" +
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
  std::vector<std::string> command() const {
    const qemu::Machine machine{cpu_, ram_->bytes, is_strict_, halves_vector_length_, boot_};
    auto words = or_no_device(qemu::arguments(device_, machine));
    words.insert(words.begin(), program_);
    RVX_LOG(Info, "starting ", joined(words));
    return words;
  }

  /// Null if QEMU ended before the firmware rang.
  std::shared_ptr<Doorbell> boot(int log) {
    // Word by word, since a thread that waited for the lost device may still be polling the control block.
    for (size_t offset = 0; offset < firmware_.size(); offset += sizeof(uint64_t)) {
      uint64_t word = 0;
      std::memcpy(&word, firmware_.data() + offset, std::min(sizeof word, firmware_.size() - offset));
      store(*aperture_.at<uint64_t>(offset), word);
    }
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
      throw_errno("cannot create the doorbell");
    const UniqueFd far_end(ends[1]);
    auto doorbell = std::make_shared<Doorbell>(UniqueFd(ends[0]));
    const UniqueFd nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
    std::vector<int> descriptors{nothing.get(), nothing.get(), log, ram_->file.get(), far_end.get()};
    if (timing_)
      descriptors.push_back(timing_->file());
    process_.emplace(
        HiddenProcess::Options{command(), descriptors, boot_.gdb_socket, [doorbell] { doorbell->hang_up(); }});
    process_id_ = process_->id();

    Doorbell::Event event = Doorbell::Event::None;
    // A firmware that panics may be unable to ring. The handshake reports it.
    const uint64_t &panic_pc = aperture_.at<rvx_control>(aperture_.at<rvx_header>(0)->control_offset)->panic.pc;
    for (const uint64_t deadline = now_ns() + boot_timeout;
         event == Doorbell::Event::None && load(panic_pc) == 0 && now_ns() < deadline;)
      event = doorbell->wait(boot_poll_ms);
    if (event == Doorbell::Event::Interrupt || load(panic_pc) != 0)
      return doorbell;
    disconnect();
    return nullptr;
  }

  /// Returns whether there is anything else to try.
  bool adapt_to(const std::string &complaint) {
    const auto mentions = [&](const char *word) { return complaint.find(word) != std::string::npos; };
    if (cpu_ == qemu::Cpu::Exact && (mentions("rv64i") || mentions("acpi"))) {
      cpu_ = qemu::Cpu::ExactForQemu7;
      halves_vector_length_ = false;
      return true;
    }
    if (halves_vector_length_ && mentions("rvv_vl_half_avl")) {
      halves_vector_length_ = false;
      return true;
    }
    if (!boot_.plugin.empty() && mentions("plugin")) {
      change_plugin(complaint);
      return true;
    }
    return false;
  }

  /// Takes the counter for another interface, or else goes on without counters.
  void change_plugin(const std::string &complaint) {
    // The first of these is QEMU's refusal, and the second the counter's own.
    const int interface =
        std::max(number_after(complaint, "minimum version of "), number_after(complaint, "unknown plugin interface "));
    const std::filesystem::path refused = std::exchange(boot_.plugin, {});
    const std::string cure = "; run scripts/setup to get QEMU 10, or set RVX_QEMU to a QEMU from 10.0 to 11.1";
    std::error_code ignored;
    if (!std::filesystem::exists(refused, ignored))
      why_no_counters_ = refused.string() + " is missing; build or install pocl-rvx again";
    else if (interface > newest_plugin_interface)
      why_no_counters_ = program_.string() + " is too new to count costs: its plugin interface has version " +
                         std::to_string(interface) + " or later, and this release knows up to " +
                         std::to_string(newest_plugin_interface) + cure;
    else if (interface != 0 && refused != counter_plugin(newest_plugin_interface))
      boot_.plugin = counter_plugin(newest_plugin_interface);
    else if (complaint.find("only up to version") != std::string::npos ||
             complaint.find("undefined symbol") != std::string::npos)
      why_no_counters_ = program_.string() + " is too old to count costs" + cure;
    else
      why_no_counters_ = program_.string() + " cannot load the counter (" + complaint + ")" + cure;
  }

  const description::Device &device_;
  std::shared_ptr<const QemuRam> ram_;
  const std::filesystem::path program_;
  const bool is_strict_ = options::qemu_strict();
  // What this QEMU is taken to support. adapt_to() lowers these when it complains.
  qemu::Cpu cpu_ = qemu::Cpu::Exact;
  bool halves_vector_length_ = is_strict_;
  qemu::FirmwareBoot boot_;
  Aperture aperture_;
  std::string firmware_;
  std::string why_no_counters_;
  std::optional<SharedTiming> timing_;
  std::optional<HiddenProcess> process_;
  std::optional<HartPlacement> placement_;
  std::atomic<int> process_id_ = 0;
};

} // namespace

std::unique_ptr<Transport> make_qemu_transport(const description::Device &device, int ordinal) {
  return std::make_unique<QemuTransport>(device, ordinal);
}

} // namespace rvx::kmd::ring
