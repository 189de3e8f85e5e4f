#pragma once

#include <string>

#include "client/history.h"

namespace sim::client {

/// An SVG picture of both norms by step, with a line for each array. There must be a row.
std::string plot_divergence(const Divergence& divergence, double tolerance);

}  // namespace sim::client
