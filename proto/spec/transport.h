#pragma once

#include "proto/spec/spec.h"

namespace sim::spec {

Spec interpret_transport(const v1::Problem& problem);

/// Fills in the method, the preconditioner and the reduction, and the device if only one will do.
void note_choices(const transport::Problem& model, v1::Problem& problem);

}  // namespace sim::spec
