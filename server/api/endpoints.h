#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernels/core/file.h"
#include "proto/rpc/address.h"
#include "proto/tls/certificate.h"
#include "server/api/services.h"

namespace grpc {
class Server;
}

namespace sim {

/// The daemon's two gRPC servers: one on the public addresses, and one for the connections of this host's workers.
/// Destroying it cancels the calls in progress and waits for their handlers.
class Endpoints {
 public:
  /// `identity` is for the addresses that need TLS. Throws kWrongState if one is in use.
  Endpoints(const Parts& parts, const tls::Identity& identity, web::Site& site);
  Endpoints(const Endpoints&) = delete;
  Endpoints& operator=(const Endpoints&) = delete;
  ~Endpoints();

  /// For the log, with the port that was chosen where one asked for port 0.
  [[nodiscard]] std::string public_addresses() const;

  /// The HOST:PORT that other hosts dial. Empty without TLS.
  [[nodiscard]] std::string address_for_workers() const;

  /// What the health service tells. One thread only.
  void set_healthy(bool healthy);

  /// Serves the worker API on a non-blocking stream socket.
  void accept_worker(Descriptor connection);

 private:
  void start_public_server(const Parts& parts, const tls::Identity& identity, web::Site& site);
  void start_worker_server(const Parts& parts);
  grpc::Service* keep(std::unique_ptr<grpc::Service> service);

  const Settings& settings_;
  std::vector<rpc::Address> addresses_;
  std::vector<int> ports_;
  bool healthy_ = true;
  std::vector<std::unique_ptr<grpc::Service>> services_;
  std::unique_ptr<grpc::Server> public_server_;
  std::unique_ptr<grpc::Server> worker_server_;
};

}  // namespace sim
