#pragma once

#include <string>

#include "server/access/caller.h"
#include "server/daemon/parts.h"
#include "server/web/http_server.h"

namespace sim::web {

/// The JSON of the call that the request's path names, whose query has that call's fields. Throws kNotFound if there
/// is no such call.
std::string answer_query(const Parts& parts, const Caller& caller, const Request& request);

}  // namespace sim::web
