#pragma once

#include <optional>
#include <vector>

#include "kernels/device/replay.h"
#include "kernels/device/tabulate.h"
#include "kernels/elliptic/cycle.h"
#include "kernels/elliptic/geometric/cell_steps.h"
#include "kernels/elliptic/geometric/passes.h"
#include "kernels/elliptic/geometric/shares.h"

namespace sim::elliptic::geometric {

/// V(2,2) cycles for a uniform medium. One cycle gains under two digits, so float32 is enough for it.
template <class Backend, int kAxes>
class VCycle : public Cycle<float> {
 public:
  VCycle(Backend& backend, const Medium& medium, const Subdomain& domain, bool full_multigrid)
      : backend_(backend), passes_(backend, domain.held().sides), full_multigrid_(full_multigrid) {
    auto [tables, crossings] = shares_of(make_tables(medium), domain);
    unit_ = tables.unit;
    crossings_ = std::move(crossings);
    std::vector<Level> small;
    links_ = to_device(backend, tables.links);
    for (auto [level, first_links] : tables.levels) {
      for (int axis = 0; axis < 3; ++axis) level.links.at(axis) = links_.get() + first_links.at(axis);
      const std::int64_t size = count_of(level.cells);
      if (small.empty() && !large_.empty()) {
        large_.back().coarse_f = allocate(size);
        large_.back().coarse_u = allocate(size);
      }
      if (is_split(large_.size())) {
        large_.push_back({level, allocate(size), {}, {}, allocate(count_of(level.coarse_cells()))});
      } else if (size > kSmallCells) {
        large_.push_back({level, allocate(size), {}, {}, {}});
      } else {
        small.push_back(level);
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
    BufferOf<Backend, float> coarse_u;  // these two are null if this rank is idle on the next level
    BufferOf<Backend, float> handed;    // stands in for them in the passes of a level that is split
  };

  [[nodiscard]] bool is_split(std::size_t index) const { return index < crossings_.size(); }

  BufferOf<Backend, float> allocate(std::int64_t size) {
    auto buffer = backend_.template allocate<float>(size);
    if (is_split(0)) backend_.for_each(size, Fill<float>{0, buffer.get()});
    return buffer;
  }

  // `write` fills a coarse array of the level.
  template <class Write>
  void hand_down(std::size_t index, const Write& write) {
    const LargeLevel& large = large_[index];
    write((is_split(index) ? large.handed : large.coarse_f).get());
    if (is_split(index)) crossings_[index].down.run(large.handed.get(), large.coarse_f.get());
  }

  // Returns the next level's answer, as a coarse array of this one.
  float* hand_up(std::size_t index) {
    const LargeLevel& large = large_[index];
    if (!is_split(index)) return large.coarse_u.get();
    crossings_[index].up.run(large.coarse_u.get(), large.handed.get());
    return large.handed.get();
  }

  void cycle(const float* f, float* u, bool from_nothing, const Correction& correction) {
    if (from_nothing && full_multigrid_) return full_cycle(0, f, u, correction);
    v_cycle(0, f, nullptr, u, correction);
  }

  // `guess` may be `u`, or null for zero.
  void v_cycle(std::size_t index, const float* f, const float* guess, float* u, const Correction& correction = {}) {
    if (f == nullptr) return;
    if (index == large_.size())
      return backend_.for_each_team(1, SmallCycle<kAxes>::kShape, SmallCycle<kAxes>{small_.get(), small_count_, f, u});
    const LargeLevel& large = large_[index];
    hand_down(index, [&](float* coarse) { run({Way::kDown, large.level, f, guess, large.smoothed.get(), coarse}); });
    if (is_split(index) && crossings_[index].odd_ring) crossings_[index].halo.run(large.smoothed.get());
    // The first level's passes stay out of the recording, as their arguments change, and so do exchanges.
    if (index == crossings_.size()) {
      const Timer timer("coarse levels");
      replay_.run(backend_, [this] { go_below(crossings_.size()); });
    } else {
      go_below(index);
    }
    run({Way::kUp, large.level, f, large.smoothed.get(), u, hand_up(index), correction});
  }

  void go_below(std::size_t index) {
    v_cycle(index + 1, large_[index].coarse_f.get(), nullptr, large_[index].coarse_u.get());
  }

  void full_cycle(std::size_t index, const float* f, float* u, const Correction& correction = {}) {
    if (index == large_.size()) return v_cycle(index, f, nullptr, u);
    const Level& level = large_[index].level;
    {
      std::optional<Timer> timer;
      if (index == 0) timer.emplace("first guess");
      hand_down(index, [&](float* coarse) {
        level.regular() ? backend_.for_each(level.coarse_cells(), RestrictPairs<kAxes>{level, f, coarse})
                        : backend_.for_each(level.coarse_cells(), Restrict{level, f, coarse});
      });
      full_cycle(index + 1, large_[index].coarse_f.get(), large_[index].coarse_u.get());
      const float* coarse = hand_up(index);
      level.regular() ? backend_.for_each(level.coarse_cells(), InterpolatePairs<kAxes>{level, coarse, u})
                      : backend_.for_each(level.cells, Interpolate<kAxes>{level, coarse, u});
      if (is_split(index)) crossings_[index].halo.run(u);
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
  std::vector<Crossing> crossings_;
  std::vector<LargeLevel> large_;
  BufferOf<Backend, Level> small_;
  int small_count_ = 0;
  Replay replay_;
};

}  // namespace sim::elliptic::geometric
