#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "client/client.h"
#include "client/simctl/console.h"
#include "client/simctl/exit_status.h"
#include "client/simctl/options.h"

namespace sim::simctl {

/// What one run of simctl has: its options, its console, and its server once it needs one.
class Session {
 public:
  /// Takes over Ctrl-C, so it must come before any thread, and live until the process exits.
  Session(const Options& options, Console& console);

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] Console& console() const { return console_; }

  /// From --server, else SIMCTL_SERVER, else the last login, else the user's own daemon, which this starts if need be.
  const client::Client& server();
  /// These two come before the first use of server().
  void use(std::string address, client::Login login) { target_ = {std::move(address), std::move(login)}; }
  void do_without_retries() { retries_ = false; }
  [[nodiscard]] bool is_local() const;
  /// The saved one for the server, with what SIMCTL_TOKEN and SIMCTL_CA_FILE replace.
  [[nodiscard]] const client::Login& login() const { return target().login; }
  /// Which server it is, for people.
  [[nodiscard]] std::string server_name() const;
  /// The name by which this computer reaches it. Empty for a socket.
  [[nodiscard]] std::string server_host() const { return is_local() ? "" : rpc::Address(target().address).host(); }

  /// From now on, Ctrl-C and a lost connection end with this advice.
  void set_parting_advice(std::string advice);
  /// A command line for `words`, with --server if this one had it.
  [[nodiscard]] std::string command(const std::string& words) const;

  /// What may mend a connection that cannot be made, from "; " on. It may be empty.
  [[nodiscard]] std::string connection_advice(const Error& error) const;
  /// Reports the exception that ended the command.
  Exit fail(const std::exception& exception);

 private:
  struct Target {
    std::string address;
    client::Login login;
  };

  [[nodiscard]] const Target& target() const;
  [[nodiscard]] std::string parting_advice();
  [[nodiscard]] rpc::Patience patience() const;

  const Options& options_;
  Console& console_;
  mutable std::optional<Target> target_;  // found on first use, so that a command without a server reads no login
  bool retries_ = true;
  std::unique_ptr<client::Client> server_;
  std::mutex mutex_;
  std::string parting_advice_;  // guarded by mutex_
};

}  // namespace sim::simctl
