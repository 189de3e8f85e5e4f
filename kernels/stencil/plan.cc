#include "kernels/stencil/plan.h"

#include <algorithm>

namespace sim::stencil {
namespace {

using pointwise::Term;

// More would make the tiles so small that most of the work were halo. A single value may still need more.
constexpr std::size_t kMostHeldInAPass = 3;

}  // namespace

int Pass::count_of(Layer::Kind kind) const {
  return static_cast<int>(std::ranges::count_if(layers, [=](const auto& entry) { return entry.second.kind == kind; }));
}

Expr Plan::state(const InputField& start) {
  ++states_;
  return constant(start, grid());
}

Expr Plan::constant(const InputField& values, const Grid& grid) {
  stored_.push_back({values, domain_.on(grid)});
  return add({Layer::Kind::kStored, static_cast<int>(stored_.size()) - 1});
}

Expr Plan::coordinate(int axis) {
  if (axis >= grid().dimensions) return 0;
  Grid line = grid();
  line.cells = {1, 1, 1};
  line.cells.at(axis) = grid().cells.at(axis);
  const std::string name = {"xyz"[axis]};
  return constant({name, name, formula::Formula::named(name)}, line);
}

Expr Plan::at_wall(int side) {
  if (!walls_.contains(side)) walls_[side] = add({Layer::Kind::kWall, side});
  return walls_[side];
}

Expr Plan::hold(Expr value) {
  const Term term = value.term();
  const bool is_layer = term.kind == Term::Kind::kArray && Tap::of(static_cast<int>(term.id)).side == Tap::kOwn;
  if (!term.by_cell || is_layer) return value;
  const auto [entry, is_new] = held_.try_emplace(graph_.index_of(value));
  if (is_new) {
    int deepest = 0;
    for (const int layer : layers_read_by(value)) deepest = std::max(deepest, layers_[layer].depth);
    entry->second = add({Layer::Kind::kHeld, 0, value, deepest + 1});
  }
  return entry->second;
}

Expr Plan::beside(Expr value, int side) {
  if (!value.term().by_cell) return value;
  return graph_.array(Tap{Tap::of(static_cast<int>(hold(value).term().id)).layer, side}.id());
}

std::vector<Pass> Plan::passes_for(std::span<const Expr> values) {
  std::vector<Pass> passes;
  std::set<int> held;
  int first = 0;
  for (int next = 0; next < std::ssize(values); ++next) {
    const std::set<int> own = held_for(values[next]);
    std::set<int> joined = held;
    joined.insert(own.begin(), own.end());
    if (joined.size() > std::max({kMostHeldInAPass, held.size(), own.size()})) {
      passes.push_back(pass_for(held, values.subspan(first, next - first), first));
      first = next;
      joined = own;
    }
    held = std::move(joined);
  }
  passes.push_back(pass_for(held, values.subspan(first), first));
  return passes;
}

std::int64_t Plan::values_stored() const {
  const std::int64_t messages = 2 * (domain_.count() - domain_.own().count());
  std::int64_t values = states_ * (domain_.count() + messages);
  for (const Stored& array : stored_) values += array.domain.count();
  return values;
}

Expr Plan::add(const Layer& layer) {
  layers_.push_back(layer);
  return graph_.array(Tap{static_cast<int>(layers_.size()) - 1}.id());
}

std::set<int> Plan::layers_read_by(Expr value) {
  std::set<int> layers;
  for (const int index : graph_.needed_by({&value, 1})) {
    if (const Term& term = graph_.term(index); term.kind == Term::Kind::kArray)
      layers.insert(Tap::of(static_cast<int>(term.id)).layer);
  }
  return layers;
}

std::set<int> Plan::held_for(Expr value) {
  std::set<int> held;
  for (std::vector<Expr> left = {value}; !left.empty();) {
    const std::set<int> read = layers_read_by(left.back());
    left.pop_back();
    for (const int layer : read) {
      if (layers_[layer].kind == Layer::Kind::kHeld && held.insert(layer).second) left.push_back(layers_[layer].value);
    }
  }
  return held;
}

Pass Plan::pass_for(const std::set<int>& held, std::span<const Expr> values, int first_result) {
  std::map<int, std::vector<pointwise::Assignment>> by_depth;
  for (const int layer : held) by_depth[layers_[layer].depth].push_back({Tap{layer}.id(), layers_[layer].value});
  std::vector<pointwise::Assignment>& last = by_depth[static_cast<int>(by_depth.size()) + 1];
  for (const Expr& value : values)
    last.push_back({static_cast<int>(add({Layer::Kind::kResult, first_result++}).term().id), value});

  Pass pass;
  for (const auto& [depth, assignments] : by_depth) {
    for (const int id : pass.stages.emplace_back(graph_, assignments).arrays())
      pass.layers.emplace(Tap::of(id).layer, layers_[Tap::of(id).layer]);
  }
  return pass;
}

}  // namespace sim::stencil
