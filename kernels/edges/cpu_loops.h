#pragma once

// The strategies on the CPU's threads.

#include <atomic>

#include "kernels/device/cpu_backend.h"
#include "kernels/device/workers.h"
#include "kernels/edges/layout.h"
#include "kernels/edges/physics.h"

namespace sim::edges {
namespace cpu {

struct Run {
  int first;
  int end;

  Run(std::int64_t from, std::int64_t to) : first(static_cast<int>(from)), end(static_cast<int>(to)) {}
};

template <class P>
SIM_SIMD_CLONES void gather(const Layout& layout, const P physics, Run nodes) {
  for (int node = nodes.first; node < nodes.end; ++node) {
    const typename P::Node own = physics.node(node);
    typename P::Sums sums{};
    for (int slot = layout.slot_starts[node]; slot < layout.slot_starts[node + 1]; ++slot)
      add_to(sums, physics.shares(own, physics.node(layout.others[slot]), physics.edge(slot)).first);
    physics.finish(node, sums);
  }
}

/// Leaves out a second end that is not among the `owned`.
template <class P>
SIM_SIMD_CLONES void scatter(const Ends* ends, const P physics, Run slots, Run owned, typename P::Sums* sums) {
  for (int slot = slots.first; slot < slots.end; ++slot) {
    const auto [first, second] = ends[slot];
    const auto shares = physics.shares(physics.node(first), physics.node(second), physics.edge(slot));
    add_to(sums[first], shares.first);
    if (second >= owned.first && second < owned.end) add_to(sums[second], shares.second);
  }
}

template <class P>
void scatter_atomically(const Ends* ends, const P physics, Run slots, typename P::Sums* sums) {
  for (int slot = slots.first; slot < slots.end; ++slot) {
    const auto [first, second] = ends[slot];
    const auto shares = physics.shares(physics.node(first), physics.node(second), physics.edge(slot));
    for (std::size_t index = 0; index < shares.first.size(); ++index) {
      std::atomic_ref(sums[first][index]).fetch_add(shares.first[index], std::memory_order_relaxed);
      std::atomic_ref(sums[second][index]).fetch_add(shares.second[index], std::memory_order_relaxed);
    }
  }
}

template <class P>
SIM_SIMD_CLONES void merge_and_finish(const Layout& layout, const P physics, Run nodes, typename P::Sums* sums) {
  for (int node = nodes.first; node < nodes.end; ++node) {
    typename P::Sums total = std::exchange(sums[node], {});
    for (std::int64_t copy = 1; copy < layout.copies; ++copy)
      add_to(total, std::exchange(sums[copy * layout.nodes + node], {}));
    physics.finish(node, total);
  }
}

template <class Work>
void share_out(int tasks, std::int64_t slots, const Work& work) {
  Workers(tasks, slots).run([&](int /*worker*/, std::int64_t first, std::int64_t end) { work(Run(first, end)); });
}

/// The strategies other than GATHER.
template <class P>
void reduce_by_edge(const Layout& layout, const P& physics) {
  auto* sums = reinterpret_cast<typename P::Sums*>(layout.sums);
  if (layout.strategy == Strategy::kPartitioned) {
    share_out(layout.parts, layout.slots, [&](Run parts) {
      for (int part = parts.first; part < parts.end; ++part) {
        const Run owned(layout.part_starts[part], layout.part_starts[part + 1]);
        scatter(layout.ends, physics, {layout.slot_starts[part], layout.slot_starts[part + 1]}, owned, sums);
        merge_and_finish(layout, physics, owned, sums);
      }
    });
    return;
  }
  if (layout.strategy == Strategy::kAtomic) {
    share_out(layout.slots, layout.slots, [&](Run slots) { scatter_atomically(layout.ends, physics, slots, sums); });
  } else {
    share_out(layout.copies, layout.slots, [&](Run copies) {
      for (std::int64_t copy = copies.first; copy < copies.end; ++copy) {
        const Run slots(layout.slots * copy / layout.copies, layout.slots * (copy + 1) / layout.copies);
        scatter(layout.ends, physics, slots, {0, layout.nodes}, sums + copy * layout.nodes);
      }
    });
  }
  share_out(layout.nodes, layout.slots, [&](Run nodes) { merge_and_finish(layout, physics, nodes, sums); });
}

}  // namespace cpu

template <Physics P>
void reduce(CpuBackend& backend, const Layout& layout, const P& physics) {
  const Timer timer(P::kName, layout.bytes_moved<P>());
  backend.count_launch();
  if (layout.strategy == Strategy::kGather) {
    cpu::share_out(layout.nodes, layout.slots, [&](cpu::Run nodes) { cpu::gather(layout, physics, nodes); });
  } else {
    cpu::reduce_by_edge(layout, physics);
  }
}

}  // namespace sim::edges
