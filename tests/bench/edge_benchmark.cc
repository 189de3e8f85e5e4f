// Times the engine of edge reductions, and prints a line of JSON for each case. edges.py runs it.

#include <fmt/format.h>
#include <omp.h>
#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include <numeric>
#include <random>

#include "kernels/core/fail.h"
#include "kernels/device/devices.h"
#include "kernels/edges/cpu_loops.h"
#include "kernels/euler/setup.h"
#include "proto/spec/reduction.h"
#include "proto/spec/spec.h"
#include "tests/support/edge_loop.h"
#include "tests/support/problems.h"

namespace sim::testing {
namespace {

struct EdgeOptions {
  std::string work;
  int side = 128;
  int steps = 1000;
  bool cpu = false;
  bool float32 = false;
  bool shuffled = false;
  std::vector<std::string> cases;

  [[nodiscard]] Target target() const {
    return {cpu ? DeviceKind::kCpu : DeviceKind::kGpu, float32 ? Precision::kFloat32 : Precision::kFloat64};
  }
};

// The text of a sim.v1.Reduction, and then any of these marks.
class EdgeCase : public Tuning {
 public:
  explicit EdgeCase(std::string text) : text_(std::move(text)) { omp_set_num_threads(has("serial") ? 1 : threads_); }
  EdgeCase(const EdgeCase&) = delete;
  EdgeCase& operator=(const EdgeCase&) = delete;
  ~EdgeCase() override { omp_set_num_threads(threads_); }

  [[nodiscard]] bool has(const std::string& mark) const { return text_.find("#" + mark) != std::string::npos; }
  std::size_t choose(const Variants& /*variants*/) override { return has("direct") ? 1 : 0; }

  [[nodiscard]] edges::Settings settings() const {
    v1::Reduction message;
    client::parse_text(text_, message);
    return spec::read_reduction(message, mesh::kMaxCount);
  }

  void print(const std::vector<Scalar>& metrics, nlohmann::json more) const {
    more["case"] = text_;
    for (const Scalar& metric : metrics) more[metric.name] = metric.value;
    fmt::print("{}\n", more.dump());
    std::fflush(stdout);
  }

 private:
  std::string text_;
  int threads_ = omp_get_max_threads();
  Install<Tuning> install_{&Instruments::tuning, this};
};

// Periodic, with three edges along the axes and three diagonals from each node.
HostGraph yardstick_graph(int side, bool shuffled) {
  const Grid grid{.cells = {side, side, side}};
  std::vector<int> names(grid.cell_count());
  std::iota(names.begin(), names.end(), 0);
  if (shuffled) std::ranges::shuffle(names, std::mt19937(side));
  HostGraph graph{std::vector<std::array<double, 3>>(names.size()), {}};
  constexpr std::array<Extent, 6> kMoves{{{0, 0, 1}, {0, 1, 0}, {1, 0, 0}, {0, 1, 1}, {1, 1, 0}, {1, 0, 1}}};
  for (std::int64_t node = 0; node < grid.cell_count(); ++node) {
    const auto [x, y, z] = grid.position(node);
    graph.positions[names[node]] = {1.0 * x, 1.0 * y, 1.0 * z};
    for (const auto [dx, dy, dz] : kMoves) {
      const std::int64_t other =
          index_in(grid.cells, (x + side - dx) % side, (y + side - dy) % side, (z + side - dz) % side);
      graph.edges.push_back({names[node], names[other]});
    }
  }
  return graph;
}

void expect_close(const std::vector<Five<float>>& sums, const std::vector<Five<float>>& expected) {
  for (std::size_t node = 0; node < sums.size(); ++node) {
    for (std::size_t index = 0; index < sums[node].size(); ++index) {
      if (!(std::abs(sums[node][index] - expected[node][index]) < 1e-5))
        fail(Reason::kInternal, "node {} differs from the serial loop", node);
    }
  }
}

void time_yardstick(const EdgeOptions& options) {
  const HostGraph graph = yardstick_graph(options.side, options.shuffled);
  std::mt19937 random(options.side);
  const auto draw = [&] { return std::uniform_real_distribution<float>()(random); };
  std::vector<Five<float>> values(graph.positions.size());
  std::vector<float> weights(graph.edges.size());
  for (Five<float>& row : values) std::ranges::generate(row, draw);
  std::ranges::generate(weights, draw);
  const std::vector<Five<float>> expected = sum_serially<Diffusion>({graph, values, weights});
  for (const std::string& text : options.cases) {
    const EdgeCase one(text);
    const EdgeJob<Diffusion> job{graph, values, weights, one.settings(), one.has("in_place"), 10, 6};
    auto outcome = dispatch(options.target(), [&]<class Backend, class Real>() { return run_edge_job<Backend>(job); });
    expect_close(outcome.sums, expected);
    std::sort(outcome.seconds.begin() + 1, outcome.seconds.end());  // the first warms up
    one.print(outcome.report.metrics(), {{"seconds", outcome.seconds[3]}, {"staged", outcome.staged}});
  }
}

// Mach 0.5 over a bump in a duct of tetrahedra, by steps so short that it neither converges nor stagnates.
void time_euler(const EdgeOptions& options) {
  const int blocks = options.side - 1;
  const spec::Spec spec = spec::interpret(problem_from(
      R"txt(mesh { box { element: TETRAHEDRON distortion: 0.1 z: "z + 0.05*(1-z)*exp(-40*((x-0.5)^2 + (y-0.5)^2))" } }
            euler { mach: 0.5 wall: "z_low" far_field: ["x_low", "x_high", "z_high"] tolerance: 1e-300 cfl: 0.2 })txt",
      {fmt::format("mesh.box.cells=[{0},{0},{0}]", blocks)}));
  auto problem = std::get<euler::Problem>(spec.model);
  const euler::Setup setup = prepare(problem, options.target().precision, {});
  for (const std::string& text : options.cases) {
    const EdgeCase one(text);
    problem.reduction = one.settings();
    const std::int64_t free_before = options.cpu ? 0 : free_gpu_bytes();
    const std::unique_ptr<Solver> solver = make_solver_from(problem, options.target(), setup);
    const std::int64_t held = options.cpu ? 0 : free_before - free_gpu_bytes();
    const int warm_up = options.cpu ? 1 : 2 * euler::kStepsABatch;
    solver->advance({.step = warm_up});
    const Stopwatch watch;
    solver->advance({.step = warm_up + options.steps});
    const double seconds = watch.seconds();
    if (solver->now().step != warm_up + options.steps) fail(Reason::kInternal, "the run ended early");
    one.print(solver->metrics(), {{"seconds", seconds / options.steps},
                                  {"steps", options.steps},
                                  {"gpu_bytes", held},
                                  {"estimated_bytes", memory_bytes_of(problem, options.target().precision)},
                                  {"residual", solver->observe().series.at(0).value}});
  }
}

}  // namespace
}  // namespace sim::testing

int main(int count, char** arguments) try {
  sim::testing::EdgeOptions options;
  CLI::App app("Times the engine of edge reductions");
  app.add_option("work", options.work)->required()->check(CLI::IsMember({"yardstick", "euler"}));
  app.add_option("cases", options.cases, "The text of a reduction, and any of #serial, #direct and #in_place")
      ->required();
  app.add_option("--side", options.side, "Nodes along each axis");
  app.add_option("--steps", options.steps, "For euler");
  app.add_flag("--float32", options.float32, "For euler");
  app.add_flag("--shuffled", options.shuffled, "For the yardstick");
  app.add_flag("--cpu", options.cpu);
  CLI11_PARSE(app, count, arguments);
  options.work == "euler" ? time_euler(options) : time_yardstick(options);
  return 0;
} catch (const std::exception& exception) {
  std::fprintf(stderr, "edge_benchmark: %s\n", exception.what());
  return 1;
}
