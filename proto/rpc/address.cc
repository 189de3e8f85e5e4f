#include "proto/rpc/address.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <cstdint>

#include "kernels/core/fail.h"
#include "kernels/core/parse_number.h"
#include "kernels/core/text.h"

namespace sim::rpc {
namespace {

constexpr std::string_view kUnixScheme = "unix:";
constexpr std::size_t kMaxSocketNameBytes = 80;

bool is_port(std::string_view text) { return parse_number<std::uint16_t>(text).has_value(); }

}  // namespace

Address::Address(std::string text) : text_(std::move(text)) {
  if (text_.starts_with(kUnixScheme)) {
    socket_path_ = text_.substr(kUnixScheme.size());
    const std::string name = socket_path_.filename().string();
    if (name.empty() || name.size() > kMaxSocketNameBytes || name.find_first_of("%?#,") != std::string::npos) {
      refuse("{}: a socket's own name needs 1 to {} bytes, and none of % ? # ,", quote(text_), kMaxSocketNameBytes);
    }
    return;
  }
  const std::size_t colon = text_.rfind(':');
  host_ = text_.substr(0, colon);
  if (colon == std::string::npos || host_.empty() || host_.find('/') != std::string::npos ||
      !is_port(text_.substr(colon + 1))) {
    refuse("{} is not an address: expected unix:PATH or HOST:PORT", quote(text_));
  }
}

bool Address::is_loopback() const {
  if (host_ == "localhost" || host_ == "[::1]") return true;
  in_addr ip{};
  return ::inet_pton(AF_INET, host_.c_str(), &ip) == 1 && ntohl(ip.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

std::string Address::short_socket_path() {
  if (folder_.get() < 0) folder_ = Descriptor(fs::absolute(socket_path_).parent_path(), O_PATH | O_DIRECTORY);
  return fmt::format("/proc/self/fd/{}/{}", folder_.get(), socket_path_.filename().string());
}

std::string Address::target() { return socket_path_.empty() ? text_ : std::string(kUnixScheme) + short_socket_path(); }

bool Address::socket_is_live() {
  sockaddr_un name{.sun_family = AF_UNIX, .sun_path = {}};
  short_socket_path().copy(&name.sun_path[0], sizeof name.sun_path - 1);
  const Descriptor probe(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  return ::connect(probe.get(), reinterpret_cast<const sockaddr*>(&name), sizeof name) == 0 || errno == EAGAIN;
}

}  // namespace sim::rpc
