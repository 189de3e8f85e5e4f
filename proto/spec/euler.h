#pragma once

#include "proto/spec/spec.h"

namespace sim::spec {

Spec interpret_euler(const v1::Problem& problem);

}  // namespace sim::spec
