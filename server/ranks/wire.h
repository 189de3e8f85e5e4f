#pragma once

// Between a solver's types and the messages that carry them from the ranks to their worker.

#include <functional>

#include "kernels/solver/solver.h"
#include "sim/worker/v1/ranks.pb.h"

namespace sim::wire {

using Answer = worker::v1::RankReport::Answer;
using Scalars = google::protobuf::RepeatedPtrField<worker::v1::RankReport::Scalar>;
using NamedOpener = std::function<std::unique_ptr<ArraySource>(const std::string& name, const ArrayInfo& info)>;

Scalars to_message(const std::vector<Scalar>& scalars);
std::vector<Scalar> from_message(const Scalars& scalars);

Answer to_message(const Observation& observation);
Observation observation_in(const Answer& answer);

worker::v1::RankState to_message(const SavedState& state);
SavedState from_message(const worker::v1::RankState& state, const NamedOpener& open);

worker::v1::RankReport::Standing standing_of(const Solver& solver);

}  // namespace sim::wire
