#pragma once

#include <optional>
#include <vector>

#include "kernels/device/replay.h"
#include "kernels/device/tabulate.h"
#include "kernels/elliptic/cycle.h"
#include "kernels/elliptic/geometric/cell_steps.h"
#include "kernels/elliptic/geometric/passes.h"
#include "kernels/elliptic/geometric/tables.h"

namespace sim::elliptic::geometric {

/// V(2,2) cycles for a uniform medium. One cycle gains under two digits, so float32 is enough for it.
template <class Backend, int kAxes>
class VCycle : public Cycle<float> {
 public:
  VCycle(Backend& backend, const Medium& medium, bool full_multigrid)
      : backend_(backend), passes_(backend, medium.grid.cells), full_multigrid_(full_multigrid) {
    const Tables tables = make_tables(medium);
    unit_ = tables.unit;
    std::vector<Level> small;
    links_ = to_device(backend, tables.links);
    for (auto [level, first_links] : tables.levels) {
      for (int axis = 0; axis < 3; ++axis) level.links.at(axis) = links_.get() + first_links.at(axis);
      const std::int64_t size = count_of(level.cells);
      if (small.empty() && !large_.empty()) {
        large_.back().coarse_f = backend.template allocate<float>(size);
        large_.back().coarse_u = backend.template allocate<float>(size);
      }
      if (size <= kSmallCells) {
        small.push_back(level);
      } else {
        large_.push_back({level, backend.template allocate<float>(size), {}, {}});
      }
    }
    small_ = to_device(backend, small);
    small_count_ = static_cast<int>(small.size());
  }

  void apply(const float* residual, float* error, bool from_nothing) override {
    cycle(residual, error, from_nothing, {});
  }

  bool apply_and_correct(const float* residual, float* error, const Correction& correction) override {
    if (!large_.empty()) cycle(residual, error, correction.onto_zero, correction);
    return !large_.empty();
  }

  [[nodiscard]] double unit() const override { return unit_; }
  [[nodiscard]] int sweeps() const override { return kHalfSweeps; }

 private:
  struct LargeLevel {
    Level level;
    BufferOf<Backend, float> smoothed;
    BufferOf<Backend, float> coarse_f;
    BufferOf<Backend, float> coarse_u;
  };

  void cycle(const float* f, float* u, bool from_nothing, const Correction& correction) {
    if (from_nothing && full_multigrid_) return full_cycle(0, f, u, correction);
    v_cycle(0, f, nullptr, u, correction);
  }

  // `guess` may be `u`, or null for zero.
  void v_cycle(std::size_t index, const float* f, const float* guess, float* u, const Correction& correction = {}) {
    if (index == large_.size())
      return backend_.for_each_team(1, SmallCycle<kAxes>::kShape, SmallCycle<kAxes>{small_.get(), small_count_, f, u});
    const LargeLevel& large = large_[index];
    run({Way::kDown, large.level, f, guess, large.smoothed.get(), large.coarse_f.get()});
    if (index == 0) {  // whose passes stay out of the recording, as their arguments change
      const Timer timer("coarse levels");
      replay_.run(backend_, [this] { go_below(0); });
    } else {
      go_below(index);
    }
    run({Way::kUp, large.level, f, large.smoothed.get(), u, large.coarse_u.get(), correction});
  }

  void go_below(std::size_t index) {
    v_cycle(index + 1, large_[index].coarse_f.get(), nullptr, large_[index].coarse_u.get());
  }

  void full_cycle(std::size_t index, const float* f, float* u, const Correction& correction = {}) {
    if (index == large_.size()) return v_cycle(index, f, nullptr, u);
    const auto& [level, smoothed, coarse_f, coarse_u] = large_[index];
    {
      std::optional<Timer> timer;
      if (index == 0) timer.emplace("first guess");
      level.regular() ? backend_.for_each(level.coarse_cells(), RestrictPairs<kAxes>{level, f, coarse_f.get()})
                      : backend_.for_each(level.coarse_cells(), Restrict{level, f, coarse_f.get()});
      full_cycle(index + 1, coarse_f.get(), coarse_u.get());
      level.regular() ? backend_.for_each(level.coarse_cells(), InterpolatePairs<kAxes>{level, coarse_u.get(), u})
                      : backend_.for_each(level.cells, Interpolate<kAxes>{level, coarse_u.get(), u});
    }
    v_cycle(index, f, u, u, correction);
  }

  void run(const Pass& pass) {
    const Timer timer(pass.way == Way::kDown ? "pass down" : "pass up", pass.bytes());
    passes_.run(pass);
  }

  Backend& backend_;
  Passes<Backend, kAxes> passes_;
  bool full_multigrid_;
  double unit_ = 1;
  BufferOf<Backend, Link> links_;
  std::vector<LargeLevel> large_;
  BufferOf<Backend, Level> small_;
  int small_count_ = 0;
  Replay replay_;
};

}  // namespace sim::elliptic::geometric
