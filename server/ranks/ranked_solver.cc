#include "server/ranks/ranked_solver.h"

#include "kernels/core/version.h"
#include "proto/spec/messages.h"
#include "server/ranks/wire.h"

namespace sim {

RankedSolver::RankedSolver(const v1::Problem& problem, const worker::v1::Launch& launch, v1::Device::Kind device,
                           int threads, ArrayOpener open_array, std::function<void()> tend)
    : calls_(launch, std::move(open_array), std::move(tend)) {
  for (const StoredArray& input : spec::arrays_in(problem)) calls_.offer(input);
  Order order;
  order.set_version(version());
  *order.mutable_problem() = problem;
  *order.mutable_launch() = launch;
  order.set_device(device);
  order.set_threads(threads);
  standing_ = ask(Order::LOAD, std::move(order)).standing();
  calls_.offer(FieldSet());
}

void RankedSolver::advance(Bound bound) {
  Order order;
  order.set_step(bound.step);
  order.set_time(bound.time);
  order.set_to_fork(bound.fork);
  standing_ = ask(Order::ADVANCE, std::move(order)).standing();
}

bool RankedSolver::reached(double time) const {
  Order order;
  order.set_time(time);
  return ask(Order::REACHED, std::move(order)).reached();
}

std::optional<Error> RankedSolver::failure() const {
  const RankCalls::Answer answer = ask(Order::FAILURE);
  return answer.has_failure() ? std::optional(spec::from_message(answer.failure())) : std::nullopt;
}

Observation RankedSolver::observe() { return wire::observation_in(ask(Order::OBSERVE)); }

std::vector<Scalar> RankedSolver::metrics() const { return wire::from_message(ask(Order::METRICS).scalars()); }

FieldSet RankedSolver::fields() { return fetch(Order::FIELDS, Order::READ_FIELD).arrays; }

void RankedSolver::keep(Archive& archive) {
  SavedState& state = archive.state();
  if (!archive.restoring()) {
    SavedState saved = fetch(Order::SAVE, Order::READ_STATE);
    state.numbers.merge(saved.numbers);
    state.arrays.merge(saved.arrays);
    return;
  }
  Order order;
  *order.mutable_state() = wire::to_message(state);
  calls_.offer(std::move(state.arrays));
  standing_ = ask(Order::RESTORE, std::move(order)).standing();
  calls_.offer(FieldSet());
}

Profile RankedSolver::finish_profile() {
  const v1::Profile message = ask(Order::PROFILE).profile();
  Profile profile{{}, std::vector<Profile::Call>(message.trace().shape(0)), message.peak_bytes_per_second()};
  calls_.receive(std::as_writable_bytes(std::span(profile.trace)));
  for (const v1::Profile::Timer& timer : message.timers())
    profile.timers.push_back({timer.name(), timer.depth(), timer.calls(), timer.seconds(), timer.bytes()});
  return profile;
}

RankCalls::Answer RankedSolver::ask(Order::Call call, Order order) const {
  order.set_call(call);
  return calls_.call(std::move(order));
}

SavedState RankedSolver::fetch(Order::Call call, Order::Call read) {
  return wire::from_message(
      ask(call).state(), [&](const std::string& name, const ArrayInfo& info) { return calls_.open(read, name, info); });
}

}  // namespace sim
