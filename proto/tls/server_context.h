#pragma once

// TLS for a server other than gRPC's.

#include <memory>
#include <string>

#include "proto/tls/certificate.h"

struct ssl_ctx_st;
struct ssl_st;

namespace sim::tls {

/// It asks each client for a certificate, and takes any or none. Whose it is, is for the caller to say.
std::shared_ptr<ssl_ctx_st> server_context(const Identity& identity);

/// In PEM, of the client that has proved to have its key. Empty if it gave none.
std::string client_certificate(const ssl_st& connection);

}  // namespace sim::tls
