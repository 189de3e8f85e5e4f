#include "server/api/authentication.h"

#include <grpc/grpc_security_constants.h>
#include <grpcpp/security/auth_metadata_processor.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_context.h>
#include <spdlog/spdlog.h>

#include "kernels/core/text.h"

namespace sim {
namespace {

using Metadata = std::multimap<grpc::string_ref, grpc::string_ref>;

std::optional<std::string> entry_of(const Metadata& metadata, const char* key) {
  const auto found = metadata.find(key);
  if (found == metadata.end()) return std::nullopt;
  return std::string(found->second.data(), found->second.size());
}

std::string property_of(const grpc::AuthContext* connection, const char* name) {
  if (connection == nullptr) return "";
  const std::vector<grpc::string_ref> values = connection->FindPropertyValues(name);
  return values.empty() ? "" : std::string(values.front().data(), values.front().size());
}

std::optional<std::string> token_in(const Metadata& metadata) {
  const std::optional<std::string> header = entry_of(metadata, "authorization");
  return header ? std::optional(bearer_token(*header)) : std::nullopt;
}

Caller identify(const Users& users, const Metadata& metadata, const grpc::AuthContext* connection) {
  if (const std::optional<std::string> token = token_in(metadata)) return users.with_token(*token);
  if (const std::string pem = property_of(connection, GRPC_X509_PEM_CERT_PROPERTY_NAME); !pem.empty())
    return users.with_certificate(pem);
  if (property_of(connection, GRPC_TRANSPORT_SECURITY_TYPE_PROPERTY_NAME) == "insecure") return {.admin = true};
  fail(Reason::kUnauthenticated, "this server needs a token or a client certificate; see `simctl login --help`");
}

// It cannot add a reason to a refusal, so it leaves Simserve's own services to their handlers.
class Gate final : public grpc::AuthMetadataProcessor {
 public:
  explicit Gate(const Users& users) : users_(users) {}

  [[nodiscard]] bool IsBlocking() const override { return false; }

  grpc::Status Process(const InputMetadata& metadata, grpc::AuthContext* connection, OutputMetadata* /*consumed*/,
                       OutputMetadata* /*response*/) override try {
    const std::string method = entry_of(metadata, ":path").value_or("");
    if (!method.starts_with("/sim.") && method != "/grpc.health.v1.Health/Check")
      identify(users_, metadata, connection);
    return grpc::Status::OK;
  } catch (const std::exception& exception) {
    spdlog::info("a call of {} ended with UNAUTHENTICATED: {}", quote(entry_of(metadata, ":path").value_or("")),
                 exception.what());
    return {grpc::UNAUTHENTICATED, exception.what()};
  }

 private:
  const Users& users_;
};

}  // namespace

Caller authenticate(const Users& users, const grpc::ServerContext& context) {
  return identify(users, context.client_metadata(), context.auth_context().get());
}

WorkerPass authenticate(const WorkerTokens& tokens, const grpc::ServerContext& context) {
  return tokens.with_token(token_in(context.client_metadata()).value_or(""));
}

std::shared_ptr<grpc::ServerCredentials> tls_credentials(const tls::Identity& identity, const Users& users) {
  // The handshake proves that a client has its certificate's key. Whose certificate it is, is for Users to say.
  grpc::SslServerCredentialsOptions options(GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_BUT_DONT_VERIFY);
  options.pem_key_cert_pairs.push_back({identity.key, identity.certificate});
  std::shared_ptr<grpc::ServerCredentials> credentials = grpc::SslServerCredentials(options);
  credentials->SetAuthMetadataProcessor(std::make_shared<Gate>(users));
  return credentials;
}

}  // namespace sim
