#pragma once

#include "proto/spec/spec.h"

namespace sim::spec {

Spec interpret_solidification(const v1::Problem& problem);

}  // namespace sim::spec
