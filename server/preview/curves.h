#pragma once

#include <span>
#include <string>

#include "kernels/field/array.h"
#include "sim/v1/preview.pb.h"

namespace sim {

using Curves = google::protobuf::RepeatedPtrField<v1::Preview::Curve>;

/// The solver's columns of a series, against the time or else the step. It leaves out values that are not finite.
Curves plot_series(std::span<const std::string> columns, ArraySource& rows, bool against_time);

/// Without its names. The values lie at x = `first`, `first` + `spacing`, and so on.
v1::Preview::Curve plot_values(ArraySource& values, double first, double spacing);

}  // namespace sim
