#pragma once

#include <functional>

#include "kernels/core/file.h"
#include "sim/config/v1/logins.pb.h"

namespace sim::client {

using config::v1::Logins;

/// From $XDG_CONFIG_HOME/simserve, or ~/.config/simserve. Empty if there is no such file.
Logins read_logins();

/// Commands that do this at once take turns. Only the user may read the file.
void change_logins(const std::function<void(Logins&)>& change);

}  // namespace sim::client
