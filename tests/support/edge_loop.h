#pragma once

// Runs a physics on the engine, from and to the user's numbering.

#include <cstdint>
#include <functional>
#include <vector>

#include "kernels/core/stopwatch.h"
#include "kernels/edges/physics.h"
#include "kernels/edges/plan.h"

namespace sim::testing {

struct HostGraph {
  std::vector<std::array<double, 3>> positions;
  std::vector<edges::Ends> edges;
};

template <class Real>
using Five = std::array<Real, 5>;

/// Where a physics finds its values. Those of nodes are by place, unless `node_at` is given.
template <class Real>
struct EdgeArrays {
  using Node = Five<Real>;
  using Edge = Real;
  using Sums = Five<Real>;
  static constexpr const char* kName = "edges";
  static constexpr int kFinishBytes = sizeof(Sums);

  const Node* values;
  const Real* weights;
  Sums* sums;
  const int* node_at;

  [[nodiscard]] SIM_INLINE int row(int place) const { return node_at != nullptr ? node_at[place] : place; }
  [[nodiscard]] SIM_INLINE Node node(int place) const { return values[row(place)]; }
  [[nodiscard]] SIM_INLINE Edge edge(int slot) const { return weights[slot]; }
  SIM_INLINE void finish(int place, const Sums& total) const { sums[row(place)] = total; }
};

/// The yardstick: five values flow down their differences.
struct Diffusion : EdgeArrays<float> {
  static constexpr float kWhenReversed = 1;

  [[nodiscard]] SIM_INLINE static edges::Shares<Sums> shares(const Node& a, const Node& b, Edge weight) {
    edges::Shares<Sums> both{};
    SIM_UNROLL
    for (std::size_t index = 0; index < a.size(); ++index) {
      both.second[index] = weight * (a[index] - b[index]);
      both.first[index] = -both.second[index];
    }
    return both;
  }
};

/// Tells ends, directions and counts apart. It only adds, so no fused arithmetic can change its bits.
struct Probe : EdgeArrays<double> {
  static constexpr double kWhenReversed = -1;

  [[nodiscard]] SIM_INLINE static edges::Shares<Sums> shares(const Node& a, const Node& b, Edge weight) {
    return {{1, weight, b[0], a[1] - b[2], b[3] + weight}, {1, -weight, a[0], b[1] - a[2], a[3] - weight}};
  }
};

template <class P>
struct EdgeJob {
  const HostGraph& graph;
  const std::vector<typename P::Node>& values;
  const std::vector<typename P::Edge>& weights;
  edges::Settings settings{};
  bool in_place = false;  ///< leaves the nodes' values in the user's numbering, and reads and writes them there
  int loops = 2;          ///< in each lap
  int laps = 1;
};

template <class P>
struct EdgeOutcome {
  std::vector<typename P::Sums> sums;
  edges::Report report;
  bool staged;
  std::vector<double> seconds;  ///< a loop, in each lap
};

/// The plain loop.
template <class P>
std::vector<typename P::Sums> sum_serially(const EdgeJob<P>& job) {
  std::vector<typename P::Sums> sums(job.values.size());
  for (std::size_t edge = 0; edge < job.graph.edges.size(); ++edge) {
    const auto [first, second] = job.graph.edges[edge];
    const auto shares = P::shares(job.values[first], job.values[second], job.weights[edge]);
    edges::add_to(sums[first], shares.first);
    edges::add_to(sums[second], shares.second);
  }
  return sums;
}

template <class P>
struct ArrangeWeights {
  const int* visit_at;
  const typename P::Edge* by_edge;
  typename P::Edge* by_slot;

  SIM_INLINE void operator()(std::int64_t slot) const {
    by_slot[slot] = by_edge[visit_at[slot] / 2] * (visit_at[slot] % 2 == 0 ? 1 : P::kWhenReversed);
  }
};

template <class Value>
struct Permute {
  const int* node_at;
  const Value* from;
  Value* to;
  bool back;

  SIM_INLINE void operator()(std::int64_t place) const {
    to[back ? node_at[place] : place] = from[back ? place : node_at[place]];
  }
};

/// Needs the device's loops from kernels/edges/.
template <class Backend, class P>
EdgeOutcome<P> run_edge_job(const EdgeJob<P>& job) {
  using Node = typename P::Node;
  Backend backend;
  const int nodes = static_cast<int>(job.values.size());
  const auto ends = to_device(backend, job.graph.edges);
  const auto given_weights = to_device(backend, job.weights);
  const auto given = to_device(backend, job.values);
  const edges::Graph graph{nodes, static_cast<int>(job.graph.edges.size()), ends.get(), job.graph.positions};
  auto plan = make_plan(backend, graph, job.settings, edges::kFootprintOf<P>, kPrecisionOf<typename P::Edge>);

  Stopwatch watch;
  const auto weights = backend.template allocate<typename P::Edge>(plan.layout.slots + 1);
  const auto values = backend.template allocate<Node>(nodes);
  const auto sums = backend.template allocate<Node>(nodes);
  backend.for_each(plan.layout.slots, ArrangeWeights<P>{plan.visit_at.get(), given_weights.get(), weights.get()});
  backend.for_each(nodes, Permute<Node>{plan.node_at.get(), given.get(), values.get(), false});
  backend.synchronize();
  plan.report.reorder_seconds += watch.lap();

  const P physics{{job.in_place ? given.get() : values.get(), weights.get(), sums.get(),
                   job.in_place ? plan.node_at.get() : nullptr}};
  std::vector<double> seconds(job.laps);
  for (double& each : seconds) {
    for (int loop = 0; loop < job.loops; ++loop) reduce(backend, plan.layout, physics);
    backend.synchronize();
    each = watch.lap() / job.loops;
  }
  backend.for_each(nodes, Permute<Node>{plan.node_at.get(), sums.get(), values.get(), true});
  return {to_host(backend, (job.in_place ? sums : values).get(), nodes), plan.report, plan.layout.halo != nullptr,
          seconds};
}

extern template EdgeOutcome<Diffusion> run_edge_job<CudaBackend>(const EdgeJob<Diffusion>&);
extern template EdgeOutcome<Probe> run_edge_job<CudaBackend>(const EdgeJob<Probe>&);

}  // namespace sim::testing
