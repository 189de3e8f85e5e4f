#include "proto/tls/server_context.h"

#include <openssl/ssl.h>

#include <array>

#include "proto/tls/openssl.h"

namespace sim::tls {

std::shared_ptr<SSL_CTX> server_context(const Identity& identity) {
  std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  const Descriptor chain = memory_file(identity.certificate);
  const Descriptor key = memory_file(identity.key);
  const std::array<unsigned char, 1> session_kind{};  // without one, no session could be resumed
  check(context && SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION) == 1 &&
            SSL_CTX_use_certificate_chain_file(context.get(), path_of(chain).c_str()) == 1 &&
            SSL_CTX_use_PrivateKey_file(context.get(), path_of(key).c_str(), SSL_FILETYPE_PEM) == 1 &&
            SSL_CTX_set_session_id_context(context.get(), session_kind.data(), session_kind.size()) == 1,
        "set up TLS");
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, [](int /*is_trusted*/, X509_STORE_CTX* /*chain*/) { return 1; });
  return context;
}

std::string client_certificate(const SSL& connection) {
  const X509* certificate = SSL_get0_peer_certificate(&connection);
  return certificate == nullptr ? "" : as_pem(certificate);
}

}  // namespace sim::tls
