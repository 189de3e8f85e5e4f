#include "server/ranks/rank_service.h"

#include <sys/resource.h>

#include "kernels/core/fail.h"
#include "kernels/core/version.h"
#include "kernels/device/profiler.h"
#include "proto/spec/messages.h"
#include "proto/spec/spec.h"
#include "server/ranks/wire.h"
#include "server/ranks/worker_line.h"

namespace sim {
namespace {

using Order = worker::v1::RankOrder;

std::int64_t peak_host_bytes() {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;  // NOLINT(cppcoreguidelines-pro-type-union-access): glibc's
}

class RankService final : public StageLog {
 public:
  RankService(Network& network, NodePlace place, const std::string& socket)
      : network_(network), place_(place), line_(network, socket) {}

  void run() try {
    for (Order order = line_.next_order(); order.call() != Order::END; order = line_.next_order()) {
      const Install stages(&Instruments::stages, order.with_stages() ? this : nullptr);
      obey(order);
    }
  } catch (const std::exception& exception) {
    line_.give_up(as_error(exception));
  }

  void add(const std::string& name, ArraySource& values) override {
    worker::v1::RankReport report;
    report.mutable_stage()->set_name(name);
    *report.mutable_stage()->mutable_values() = spec::to_message(StoredArray{"", values.info()});
    line_.report(report);
    const Tally before = ranks_->tally();
    for (Order order = line_.next_order(); order.call() == Order::READ_STAGE; order = line_.next_order())
      send_piece(values, order.piece());
    for_stages_ += ranks_->tally() - before;
  }

 private:
  void obey(const Order& order) {
    wire::Answer answer;
    switch (order.call()) {
      case Order::LOAD:
        load(order);
        send_standing();
        return;
      case Order::ADVANCE:
        advance({order.step(), order.time(), order.to_fork()});
        send_standing();
        return;
      case Order::RESTORE:
        restore(order.state());
        send_standing();
        return;
      case Order::READ_FIELD: send_piece(*fields_.arrays.at(order.piece().name()), order.piece()); return;
      case Order::READ_STATE: send_piece(*saved_.arrays.at(order.piece().name()), order.piece()); return;
      case Order::PROFILE: send_profile(); return;
      case Order::REACHED: answer.set_reached(solver_->reached(order.time())); break;
      case Order::FAILURE:
        if (const std::optional<Error> failure = solver_->failure())
          *answer.mutable_failure() = spec::to_message(*failure);
        break;
      case Order::OBSERVE: answer = wire::to_message(observe()); break;
      case Order::METRICS: *answer.mutable_scalars() = wire::to_message(metrics()); break;
      case Order::FIELDS: *answer.mutable_state() = wire::to_message(fields_ = {{}, solver_->fields()}); break;
      case Order::SAVE: *answer.mutable_state() = wire::to_message(saved_ = save()); break;
      default: fail(Reason::kInternal, "simrank does not know the worker's order");
    }
    send(std::move(answer));
  }

  void load(const Order& order) {
    if (order.version() != version())
      fail(Reason::kNoSuchDevice, "simrank is version {}, and the worker {}; build it again", version(),
           order.version());
    if (network_.count() != order.launch().ranks()) {
      fail(Reason::kNoSuchDevice,
           "simrank finds {} ranks, not {}: it was built for another MPI than the launcher's, or srun needs another "
           "SLURM_MPI_TYPE",
           network_.count(), order.launch().ranks());
    }
    auto [carrier, link] = take_place(network_, place_, order);
    link_ = link;
    ranks_ = std::make_unique<Ranks>(network_, std::move(carrier));
    const bool on_gpu = order.device() == v1::Device::GPU;
    if (order.problem().profile() && network_.rank() == 0) {
      profiler_ = std::make_unique<Profiler>(on_gpu ? make_gpu_timeline() : nullptr);
      timers_.emplace(&Instruments::timers, profiler_.get());
    }
    const Timer timer("load");
    const spec::Spec spec = spec::interpret(order.problem());
    const Target target{on_gpu ? DeviceKind::kGpu : DeviceKind::kCpu, spec.precision, ranks_.get()};
    const ArrayOpener open = [this](const StoredArray& array) { return line_.open(array.digest, array.info); };
    solver_ = std::visit([&](const auto& model) { return make_solver(model, target, open); }, spec.model);
  }

  void advance(Bound bound) {
    const Timer timer("compute");
    const Tally before = ranks_->tally() - for_stages_;
    steps_ -= solver_->now().step;
    solver_->advance(bound);
    steps_ += solver_->now().step;
    in_steps_ += ranks_->tally() - for_stages_ - before;
  }

  Observation observe() {
    const Timer timer("observe");
    return solver_->observe();
  }

  // The ranks' own are of the one that has the most.
  std::vector<Scalar> metrics() {
    std::vector<Scalar> all = solver_->metrics();
    const auto most = [&](std::int64_t own) { return static_cast<double>(ranks_->most(own)); };
    const auto steps = static_cast<double>(std::max<std::int64_t>(steps_, 1));
    all.insert(all.end(), {{"messages_per_step", most(in_steps_.messages) / steps},
                           {"message_bytes_per_step", most(in_steps_.bytes) / steps},
                           {"reductions_per_step", most(in_steps_.reductions) / steps},
                           {"rank_host_bytes", most(peak_host_bytes())}});
    return all;
  }

  SavedState save() {
    Archive archive;
    solver_->keep(archive);
    return std::move(archive).saved();
  }

  void restore(const worker::v1::RankState& state) {
    Archive archive(wire::from_message(state, std::bind_front(&WorkerLine::open, &line_)));
    solver_->keep(archive);
  }

  void send(wire::Answer answer, std::span<const std::byte> bytes = {}) {
    worker::v1::RankReport report;
    *report.mutable_answer() = std::move(answer);
    line_.report(report, bytes);
  }

  void send_standing() {
    wire::Answer answer;
    *answer.mutable_standing() = wire::standing_of(*solver_);
    answer.mutable_standing()->set_link(link_);
    send(std::move(answer));
  }

  void send_piece(ArraySource& array, const worker::v1::Piece& piece) {
    const Timer timer("collect");
    piece_.resize(piece.bytes());
    array.read(piece.offset(), piece_);
    send({}, piece_);
  }

  void send_profile() {
    timers_.reset();
    const Profile profile = profiler_ ? profiler_->finish() : Profile();
    wire::Answer answer;
    *answer.mutable_profile() = spec::to_message(profile);
    answer.mutable_profile()->mutable_trace()->add_shape(static_cast<int>(profile.trace.size()));
    send(std::move(answer), std::as_bytes(std::span(profile.trace)));
  }

  Network& network_;
  NodePlace place_;
  WorkerLine line_;
  std::unique_ptr<Ranks> ranks_;
  v1::Spread::Link link_{};
  std::unique_ptr<Profiler> profiler_;
  std::optional<Install<Timers>> timers_;
  std::unique_ptr<Solver> solver_;
  SavedState fields_;
  SavedState saved_;
  std::vector<std::byte> piece_;
  std::int64_t steps_ = 0;
  Tally in_steps_;
  Tally for_stages_;
};

}  // namespace

void serve_worker(Network& network, NodePlace place, const std::string& socket) {
  RankService(network, place, socket).run();
}

}  // namespace sim
