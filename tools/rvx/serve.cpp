#include "endpoint.h"
#include "program.h"
#include "rvx/support/layout.h"
#include "rvx/support/options.h"
#include "subcommand.h"

#include <CLI/CLI.hpp>

namespace rvx::tool {
namespace {

int serve(const std::string &address, uint16_t port) {
  const auto candidates = Endpoint::resolve(address, port);
  if (!candidates) {
    fail(candidates.error());
    return exit_usage;
  }
  const Endpoint &endpoint = candidates->front();
  if (const Result<> free = endpoint.check_free(); !free)
    return fail(free.error() + ". A server takes three ports in a row; choose the first with --port");

  std::cerr << "rvx: serving on " << endpoint.text() << " and the next two ports; use it with: rvx run --remote "
            << endpoint.text() << " -- CMD\n"
            << "rvx: the protocol has no authentication and no encryption: "
            << (endpoint.is_loopback() ? "any user of this machine" : "ANYONE WHO CAN REACH THIS ADDRESS")
            << " can run code as you\n";
  select_platform();
  options::pocl_devices.unset();
  return become_program(
      {layout::libexec() / "pocld", "--address", endpoint.host(), "--port", std::to_string(endpoint.port())});
}

Action declare(CLI::App &command) {
  static std::string address = "127.0.0.1";
  static uint16_t port = default_port;
  add_device_option(command);
  command.add_option("-a,--address", address, "Where to listen. The protocol has no authentication")
      ->type_name("HOST")
      ->capture_default_str();
  command.add_option("-p,--port", port, "The first of the three ports to listen on")
      ->type_name("PORT")
      ->capture_default_str();
  return [] { return serve(address, port); };
}

const Subcommand serve_("serve", "Offer the device to `rvx run --remote`, on loopback unless told otherwise",
                        "rvx serve --port 11000 &\n  rvx run --remote 127.0.0.1:11000 -- clinfo", declare);

} // namespace
} // namespace rvx::tool
