#include "server/access/server_identity.h"

#include "kernels/core/fail.h"
#include "kernels/core/process.h"

namespace sim {
namespace {

fs::path own_key_file(const Settings& settings) { return settings.data / "tls/key.pem"; }

}  // namespace

fs::path own_certificate_file(const Settings& settings) { return settings.data / "tls/certificate.pem"; }

std::optional<tls::Certificate> own_certificate(const Settings& settings) {
  if (settings.tls || !fs::exists(own_certificate_file(settings))) return std::nullopt;
  return tls::Certificate(tls::read_certificates(own_certificate_file(settings)));
}

void make_own_certificate(const Settings& settings, std::vector<std::string> hosts) {
  hosts.insert(hosts.end(), {host_name(), "localhost", "127.0.0.1", "::1"});
  const tls::Identity identity = tls::make_identity(hosts);
  create_private_folder(own_key_file(settings).parent_path());
  write_secret_file(own_key_file(settings), identity.key);
  write_file(own_certificate_file(settings), identity.certificate);
}

tls::Identity server_identity(const Settings& settings) {
  if (settings.tls) return tls::read_identity(settings.tls->certificate(), settings.tls->key());
  if (!fs::exists(own_certificate_file(settings))) {
    refuse(
        "a TCP address needs TLS and users: first run `simserve init --data {}`; on loopback alone, "
        "--insecure-loopback waives them",
        settings.data.string());
  }
  return tls::read_identity(own_certificate_file(settings), own_key_file(settings));
}

}  // namespace sim
