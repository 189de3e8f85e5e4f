#include "server/ranks/wire.h"

#include "proto/spec/messages.h"

namespace sim::wire {

Scalars to_message(const std::vector<Scalar>& scalars) {
  Scalars messages;
  for (const auto& [name, value] : scalars) {
    worker::v1::RankReport::Scalar& message = *messages.Add();
    message.set_name(name);
    message.set_value(value);
  }
  return messages;
}

std::vector<Scalar> from_message(const Scalars& scalars) {
  std::vector<Scalar> values;
  values.reserve(scalars.size());
  for (const auto& scalar : scalars) values.push_back({scalar.name(), scalar.value()});
  return values;
}

Answer to_message(const Observation& observation) {
  Answer answer;
  for (const auto& [name, shape, summary] : observation.fields) {
    worker::v1::RankReport::FieldSummary& message = *answer.add_summaries();
    message.set_name(name);
    message.mutable_shape()->Add(shape.begin(), shape.end());
    message.set_min(summary.min);
    message.set_max(summary.max);
    message.set_sum(summary.sum);
    message.set_first_non_finite(summary.first_non_finite);
  }
  *answer.mutable_scalars() = to_message(observation.series);
  answer.mutable_warnings()->Add(observation.warnings.begin(), observation.warnings.end());
  return answer;
}

Observation observation_in(const Answer& answer) {
  Observation observation{{}, from_message(answer.scalars()), {answer.warnings().begin(), answer.warnings().end()}};
  for (const auto& field : answer.summaries()) {
    observation.fields.push_back({field.name(),
                                  {field.shape().begin(), field.shape().end()},
                                  {field.min(), field.max(), field.sum(), field.first_non_finite()}});
  }
  return observation;
}

worker::v1::RankState to_message(const SavedState& state) {
  worker::v1::RankState message;
  message.mutable_numbers()->insert(state.numbers.begin(), state.numbers.end());
  for (const auto& [name, array] : state.arrays)
    (*message.mutable_arrays())[name] = spec::to_message(StoredArray{"", array->info()});
  return message;
}

SavedState from_message(const worker::v1::RankState& state, const NamedOpener& open) {
  SavedState saved{{state.numbers().begin(), state.numbers().end()}, {}};
  for (const auto& [name, array] : state.arrays()) saved.arrays[name] = open(name, spec::from_message(array).info);
  return saved;
}

worker::v1::RankReport::Standing standing_of(const Solver& solver) {
  worker::v1::RankReport::Standing standing;
  standing.set_step(solver.now().step);
  standing.set_time(solver.now().time);
  standing.set_finished(solver.finished());
  standing.set_at_fork(solver.at_fork());
  standing.set_fraction_done(solver.fraction_done());
  standing.set_steps_per_pass(solver.steps_per_pass());
  standing.set_updates_per_step(solver.updates_per_step());
  standing.set_effort_per_update(solver.effort_per_update());
  standing.set_next_look(solver.next_look());
  standing.set_blow_up_advice(solver.blow_up_advice());
  return standing;
}

}  // namespace sim::wire
