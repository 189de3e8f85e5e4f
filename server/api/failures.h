#pragma once

#include <string>

#include "kernels/core/error.h"

namespace sim {

/// An exception as the daemon reports it: trouble with its own files is no fault of the caller's.
Error as_server_error(const std::exception& exception);

/// The same for one that ends a call, which it also logs.
Error end_call(const std::exception& exception, const std::string& peer);

}  // namespace sim
