#include "server/ranks/link.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <random>

#include "kernels/core/fail.h"

namespace sim {
namespace {

constexpr double kSecondsBetweenTending = 0.1;

bool is_ready(const Descriptor& socket, short event, double seconds) {
  pollfd wanted{socket.get(), event, 0};
  return ::poll(&wanted, 1, static_cast<int>(1000 * seconds)) > 0;
}

bool is_same_user(const Descriptor& socket) {
  ucred peer{};
  socklen_t size = sizeof(peer);
  return ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == ::geteuid();
}

// `join` is bind or connect. A first byte of zero makes the address abstract.
Descriptor open_socket(const std::string& name, int (*join)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  name.copy(&address.sun_path[1], sizeof(address.sun_path) - 1);
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (socket.get() < 0 || join(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0)
    fail_with_errno("the socket between the worker and rank 0, which must be on one host");
  return socket;
}

// Of what send or recv has returned.
std::size_t bytes_passed(ssize_t result) {
  if (result > 0) return result;
  if (result < 0 && (errno == EAGAIN || errno == EINTR)) return 0;
  fail(Reason::kWorkerLost, "the connection between the worker and rank 0 has closed");
}

}  // namespace

void RankLink::send(const google::protobuf::MessageLite& message, std::span<const std::byte> bytes) {
  const std::string text = message.SerializeAsString();
  const std::uint64_t size = text.size();
  const std::scoped_lock lock(sending_);
  write(std::as_bytes(std::span(std::string(reinterpret_cast<const char*>(&size), sizeof(size)).append(text))));
  write(bytes);
}

std::string RankLink::receive_message() {
  std::uint64_t size = 0;
  receive(std::as_writable_bytes(std::span(&size, 1)));
  std::string text(size, '\0');
  receive(std::as_writable_bytes(std::span(text)));
  return text;
}

void RankLink::receive(std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    await(POLLIN);
    bytes = bytes.subspan(bytes_passed(::recv(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT)));
  }
}

bool RankLink::await_hangup(double seconds) const { return is_ready(socket_, POLLRDHUP, seconds); }

void RankLink::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    await(POLLOUT);
    bytes = bytes.subspan(bytes_passed(::send(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL)));
  }
}

void RankLink::await(short event) const {
  while (!is_ready(socket_, event, kSecondsBetweenTending)) tend_();
}

RankListener::RankListener()
    : name_(fmt::format("simserve-ranks-{}-{:08x}", ::getpid(), std::random_device()())),
      socket_(open_socket(name_, ::bind)) {
  if (::listen(socket_.get(), SOMAXCONN) != 0) fail_with_errno("listen");
}

std::optional<Descriptor> RankListener::accept(double seconds) const {
  if (!is_ready(socket_, POLLIN, seconds)) return std::nullopt;
  Descriptor connection(::accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (connection.get() < 0 || !is_same_user(connection)) return std::nullopt;
  return connection;
}

Descriptor dial_worker(const std::string& name) {
  Descriptor socket = open_socket(name, ::connect);
  if (!is_same_user(socket)) fail(Reason::kPermissionDenied, "the worker's socket is another user's");
  return socket;
}

}  // namespace sim
