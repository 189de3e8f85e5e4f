#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "proto/rpc/address.h"
#include "proto/tls/certificate.h"

namespace sim::web {

struct Request {
  bool is_post = false;  ///< or else GET or HEAD
  std::string path;      ///< as it was sent
  std::map<std::string, std::string> query;
  std::string host;  ///< as the client calls the server, without the port
  std::string authorization;
  std::string certificate;  ///< the client's, in PEM
  std::string peer;
};

struct Response {
  int status = 200;
  std::string type;
  std::string body;
};

/// One thread serves all connections, so that a slow client holds up nobody, and a few others make the responses.
/// Requests have no body. Destroying it waits for the responses that are being made.
class HttpServer {
 public:
  /// It must not throw.
  using Handler = std::function<Response(const Request&)>;

  /// Without an `identity` it has no TLS. Throws kWrongState if it cannot listen there.
  HttpServer(const rpc::Address& address, const tls::Identity* identity, Handler handler);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  /// The one that was chosen, if the address has port 0.
  [[nodiscard]] int port() const;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace sim::web
