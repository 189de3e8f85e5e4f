// One rank of a job of any size, alone: it counts the messages that it would send, and times all that it computes and
// packs. Nothing arrives, so its fields mean nothing.

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "kernels/core/stopwatch.h"
#include "kernels/device/devices.h"
#include "kernels/ranks/ranks.h"
#include "proto/spec/resources.h"
#include "tests/support/job_case.h"

namespace sim::testing {
namespace {

class NoRoute final : public Route {
 public:
  void start(std::span<const Message> /*sends*/, std::span<const Message> /*receives*/) override {}
  void finish() override {}
};

// All other ranks seem to have this one's numbers.
class NoNetwork final : public Network {
 public:
  NoNetwork(int rank, int count) : rank_(rank), count_(count) {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int count() const override { return count_; }
  [[nodiscard]] std::unique_ptr<Route> open_route() override { return std::make_unique<NoRoute>(); }
  void broadcast(std::span<std::byte> /*bytes*/) override {}
  void gather_all(std::span<const std::byte> own, std::span<std::byte> all) override {
    for (; !all.empty(); all = all.subspan(own.size())) copy_bytes(own, all.first(own.size()));
  }

 private:
  int rank_;
  int count_;
};

// Its buffers hold zeros, and a GPU's are not staged.
class LoneCarrier final : public Carrier {
 public:
  explicit LoneCarrier(std::unique_ptr<Carrier> real) : real_(std::move(real)) {}

  Memory allocate(std::int64_t bytes) override {
    Memory memory = real_->allocate(bytes);
    const std::vector<std::byte> zeros(std::min<std::int64_t>(bytes, 1 << 26));
    for (std::int64_t done = 0; done < bytes; done += std::ssize(zeros))
      upload(std::span(zeros).first(std::min(std::ssize(zeros), bytes - done)), memory.get() + done);
    return memory;
  }
  void upload(std::span<const std::byte> from, std::byte* to) override { real_->upload(from, to); }
  void download(const std::byte* from, std::span<std::byte> to) override { real_->download(from, to); }
  Copies prepare(std::vector<Move> moves) override { return real_->prepare(std::move(moves)); }
  Copies prepare(std::vector<int> places) override { return real_->prepare(std::move(places)); }
  std::unique_ptr<Route> open_route() override { return std::make_unique<NoRoute>(); }

 private:
  std::unique_ptr<Carrier> real_;
};

nlohmann::json measure(const v1::Problem& problem, DeviceKind device, int rank, std::int64_t steps) {
  const spec::Spec spec = spec::interpret(problem);
  NoNetwork network(rank, spec.ranks);
  Ranks ranks(network,
              std::make_unique<LoneCarrier>(device == DeviceKind::kGpu ? make_gpu_carrier(network, GpuLink::kStaged)
                                                                       : make_cpu_carrier(network)));
  const JobCase job({device, spec.precision, spec.ranks > 1 ? &ranks : nullptr}, problem, {});
  job.solver->advance({.step = steps});
  const Tally before = ranks.tally();
  const Stopwatch watch;
  job.solver->advance({.step = 2 * steps});
  const double seconds = watch.seconds();
  if (job.solver->now().step != 2 * steps) throw Error(Reason::kInternal, "the run has ended too soon");
  const auto [messages, bytes, reductions] = ranks.tally() - before;
  const auto a_step = [=](auto total) { return static_cast<double>(total) / static_cast<double>(steps); };
  const v1::Spread spread = spec::spread_of(spec);
  return {{"seconds", a_step(seconds)},
          {"messages", a_step(messages)},
          {"bytes", a_step(bytes)},
          {"reductions", a_step(reductions)},
          {"memory_bytes", spec.memory_bytes()},
          {"blocks", std::vector(spread.blocks().begin(), spread.blocks().end())},
          {"device", device == DeviceKind::kGpu ? survey_gpus().gpus.at(0).name : describe_cpu().name}};
}

}  // namespace
}  // namespace sim::testing

int main(int argc, char** argv) try {
  std::string text;
  sim::testing::Changes changes;
  int rank = 0;
  std::int64_t steps = 24;
  bool on_cpu = false;
  CLI::App app("Runs one rank of a problem alone, and prints its figures for a step as JSON.");
  app.add_option("problem", text, "The problem's text")->required();
  app.add_option("--set", changes, "Change the problem, as simctl does")->allow_extra_args(false);
  app.add_option("--rank", rank, "Which rank to be");
  app.add_option("--steps", steps, "To warm up with, and then as many to time");
  app.add_flag("--cpu", on_cpu, "In place of the GPU");
  CLI11_PARSE(app, argc, argv);
  const sim::DeviceKind device = on_cpu ? sim::DeviceKind::kCpu : sim::DeviceKind::kGpu;
  std::puts(sim::testing::measure(sim::testing::problem_from(text, changes), device, rank, steps).dump().c_str());
  return 0;
} catch (const std::exception& exception) {
  std::fprintf(stderr, "rank_benchmark: %s\n", exception.what());
  return 1;
}
