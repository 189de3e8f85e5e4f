#pragma once

#include "kernels/solver/output_plan.h"

namespace sim {

/// Those of a solver's finite fields that the plan stores, in its precision. Reading one refuses a value that this
/// precision cannot hold.
FieldSet as_stored(FieldSet fields, const OutputPlan& plan);

}  // namespace sim
