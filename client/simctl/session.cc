#include "client/simctl/session.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "client/local_daemon.h"
#include "kernels/core/process.h"

namespace sim::simctl {
namespace {

constexpr const char* kLocal = "local";

}  // namespace

Session::Session(const Options& options, Console& console)
    : options_(options),
      console_(console),
      address_(options.server.empty() ? environment_variable("SIMCTL_SERVER").value_or(kLocal) : options.server) {
  sigset_t interrupt;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  pthread_sigmask(SIG_BLOCK, &interrupt, nullptr);
  std::thread([this, interrupt] {
    int signal = 0;
    sigwait(&interrupt, &signal);
    console_.error(Error(Reason::kCancelled, "interrupted" + parting_advice()));
    std::_Exit(static_cast<int>(Exit::kInterrupted));
  }).detach();
}

const client::Client& Session::server() {
  if (!server_)
    server_ =
        std::make_unique<client::Client>(address_ == kLocal ? client::ensure_local_daemon() : rpc::Address(address_));
  return *server_;
}

std::string Session::server_name() const {
  return address_ == kLocal ? fmt::format("local (your own daemon, in {})", client::local_data_folder().string())
                            : address_;
}

void Session::set_parting_advice(std::string advice) {
  const std::scoped_lock lock(mutex_);
  parting_advice_ = std::move(advice);
}

std::string Session::parting_advice() {
  const std::scoped_lock lock(mutex_);
  return parting_advice_.empty() ? "" : "; " + parting_advice_;
}

std::string Session::command(const std::string& words) const {
  return fmt::format("`simctl {}{}`", words, options_.server.empty() ? "" : " --server " + shell_word(options_.server));
}

Exit Session::fail(const std::exception& exception) {
  Error error = as_error(exception);
  if (error.reason() == Reason::kUnreachable) {
    error = {error.reason(), fmt::format("cannot reach the server {}: {}{}", address_, error.what(), parting_advice())};
  }
  console_.error(error);
  return exit_for(error.reason());
}

std::string shell_word(const std::string& text) {
  const auto plain = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || std::string_view("_-.:/").find(static_cast<char>(byte)) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, plain)) return text;
  std::string word = "'";
  for (const char byte : text) word += byte == '\'' ? std::string("'\\''") : std::string(1, byte);
  return word + "'";
}

}  // namespace sim::simctl
