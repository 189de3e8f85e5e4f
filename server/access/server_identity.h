#pragma once

// The server's certificate: the config's, or else its own, in the data folder.

#include <optional>
#include <string>
#include <vector>

#include "proto/tls/certificate.h"
#include "server/config/settings.h"

namespace sim {

/// Where clients that have no token can get the server's own.
fs::path own_certificate_file(const Settings& settings);

/// Its own, if it has made one and the config names no other.
std::optional<tls::Certificate> own_certificate(const Settings& settings);

/// Replaces its own with one that is also valid for this host's name, loopback and `hosts`.
void make_own_certificate(const Settings& settings, std::vector<std::string> hosts);

/// Refuses a server that has none.
tls::Identity server_identity(const Settings& settings);

}  // namespace sim
