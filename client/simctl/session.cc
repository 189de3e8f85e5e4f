#include "client/simctl/session.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "client/local_daemon.h"
#include "client/logins.h"
#include "kernels/core/fail.h"
#include "kernels/core/process.h"
#include "kernels/core/text.h"
#include "proto/tls/token.h"

namespace sim::simctl {
namespace {

constexpr const char* kLocal = "local";
constexpr double kFirstContactSeconds = 5;
constexpr double kOutageSeconds = 120;

std::optional<double> retry_seconds() {
  const std::optional<std::string> text = environment_variable("SIMCTL_RETRY_SECONDS");
  if (!text) return std::nullopt;
  double seconds = 0;
  const char* end = text->data() + text->size();
  if (std::from_chars(text->data(), end, seconds).ptr != end || !(seconds >= 0))
    refuse("SIMCTL_RETRY_SECONDS: {} is not a number of seconds", quote(*text));
  return seconds;
}

client::Login login_to(const std::string& address) {
  client::Login login = (*client::read_logins().mutable_servers())[as_utf8(address)];
  if (const std::optional<std::string> token = environment_variable("SIMCTL_TOKEN"))
    login.set_token(within("SIMCTL_TOKEN", [&] { return tls::read_token(*token); }));
  if (const std::optional<std::string> file = environment_variable("SIMCTL_CA_FILE"))
    login.set_authority(within("SIMCTL_CA_FILE", [&] { return tls::read_certificates(*file); }));
  return login;
}

}  // namespace

Session::Session(const Options& options, Console& console) : options_(options), console_(console) {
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
  const auto locate = [this] { return is_local() ? client::ensure_local_daemon() : rpc::Address(target().address); };
  if (!server_) {
    locate();  // so that a bad address, or a daemon that cannot start, is told at once
    server_ = std::make_unique<client::Client>(locate, patience(), login());
  }
  return *server_;
}

const Session::Target& Session::target() const {
  if (target_) return *target_;
  std::string address = options_.server.empty() ? environment_variable("SIMCTL_SERVER").value_or("") : options_.server;
  if (address.empty()) address = client::read_logins().current();
  if (address.empty()) address = kLocal;
  const bool by_tcp = address != kLocal && !rpc::Address(address).is_socket();
  return target_.emplace(Target{address, by_tcp ? login_to(address) : client::Login()});
}

bool Session::is_local() const { return target().address == kLocal; }

rpc::Patience Session::patience() const {
  if (!retries_) return {};
  const std::optional<double> chosen = retry_seconds();
  return {chosen.value_or(kFirstContactSeconds), chosen.value_or(kOutageSeconds),
          [this](const Error& cause, double seconds) {
            console_.note(
                fmt::format("Waiting up to {:g} s for the server {} ({})", seconds, target().address, cause.what()));
          }};
}

std::string Session::server_name() const {
  return is_local() ? fmt::format("local (your own daemon, in {})", client::local_data_folder().string())
                    : target().address;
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

std::string Session::connection_advice(const Error& error) const {
  const std::string cause = lower_case(error.what());
  const auto mentions = [&](const char* words) { return cause.find(words) != std::string::npos; };
  if (is_local() || rpc::Address(target().address).is_socket() || mentions("refused")) return "";
  if (mentions("wrong version")) return "; it has no TLS, so use it without a token or login";
  if (!rpc::has_credentials(login()) && mentions("socket closed"))
    return fmt::format("; if it has users, give your token to `simctl login {}`", target().address);
  if (!mentions("certificate")) return "";
  return "; its certificate is not the one that you trust, so log in again with a new token, or with --ca FILE";
}

Exit Session::fail(const std::exception& exception) {
  Error error = as_error(exception);
  if (error.reason() == Reason::kUnreachable) {
    const std::string parting = parting_advice();
    error = {error.reason(), fmt::format("cannot reach the server {}: {}{}", target().address, error.what(),
                                         parting.empty() ? connection_advice(error) : parting)};
  } else if (exit_for(error.reason()) == Exit::kUnreachable) {
    error = {error.reason(), fmt::format("access to {} is denied: {}", target().address, error.what())};
  }
  console_.error(error);
  return exit_for(error.reason());
}

}  // namespace sim::simctl
