#pragma once

#include "proto/spec/spec.h"

namespace sim::spec {

Spec interpret_molecular(const v1::Problem& problem);

}  // namespace sim::spec
