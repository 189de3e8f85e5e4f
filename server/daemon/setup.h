#pragma once

#include <string>
#include <vector>

#include "server/config/settings.h"

namespace sim {

/// Gives a data folder a certificate, unless it or the config has one, and an admin with a new token. Returns what to
/// tell the operator. Refuses `hosts` for a certificate that exists, and a folder that a daemon is using.
std::string set_up_server(const Settings& settings, const std::string& admin, const std::vector<std::string>& hosts);

}  // namespace sim
