#pragma once

#include "proto/spec/spec.h"

namespace sim::spec {

Spec interpret_flow(const v1::Problem& problem);

}  // namespace sim::spec
