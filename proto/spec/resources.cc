#include "proto/spec/resources.h"

#include <fmt/ranges.h>

#include <span>

#include "kernels/core/fail.h"
#include "kernels/elliptic/geometric/level.h"
#include "kernels/fft/slabs.h"
#include "proto/spec/in_range.h"
#include "proto/spec/linear_solve.h"

namespace sim::spec {
namespace {

constexpr std::int64_t kProcessBytes = 40 << 20;
constexpr std::int64_t kContextBytes = 600 << 20;

std::string format_blocks(const Extent& blocks, const Grid& grid) {
  return fmt::to_string(fmt::join(std::span(blocks).first(grid.dimensions), " x "));
}

int read_ranks(const v1::Resources& given) {
  const int ranks = given.has_ranks() ? in_range("resources.ranks", given.ranks(), 1, kMaxRanks) : 1;
  if (given.blocks().empty()) return ranks;
  std::int64_t count = 1;
  for (const int blocks : given.blocks()) {
    if (blocks < 1) refuse("resources.blocks: each must be at least 1, not {}", blocks);
    count *= blocks;
    if (count > kMaxRanks) refuse("resources.blocks: they are more than the limit of {} ranks", kMaxRanks);
  }
  if (given.has_ranks() && count != given.ranks())
    refuse("resources.blocks: {} are for {} ranks, not {}", fmt::join(given.blocks(), " x "), count, given.ranks());
  return static_cast<int>(count);
}

Extent read_blocks(const v1::Resources& given, int ranks, const Grid& grid, const CutsAllowed& allowed) {
  const Extent most = most_blocks(grid, allowed);
  if (given.blocks().empty()) {
    if (const std::optional<Extent> blocks = blocks_of_least_surface(grid, ranks, allowed)) return *blocks;
    refuse("resources.ranks: the grid cannot be cut into {} blocks; the most that this method allows are {}", ranks,
           format_blocks(most, grid));
  }
  if (given.blocks_size() != grid.dimensions)
    refuse("resources.blocks: give {} numbers, one for each axis of the grid", grid.dimensions);
  Extent blocks{1, 1, 1};
  std::ranges::copy(given.blocks(), blocks.begin());
  if (!std::ranges::equal(blocks, most, std::less_equal())) {
    refuse("resources.blocks: the grid cannot be cut into {}; the most that this method allows are {}",
           format_blocks(blocks, grid), format_blocks(most, grid));
  }
  return blocks;
}

void expect_divisible(const advection::Problem& /*model*/, int /*ranks*/) {}

void expect_divisible(const phase_field::Problem& model, int ranks) {
  if (model.by_differences) return;
  if (model.grid.dimensions == 1)
    refuse("resources.ranks: a spectral solver needs 2 or 3 axes for several ranks; FINITE_DIFFERENCE does not");
  if (const int most = fft::most_slabs(model.grid); ranks > most) {
    refuse(
        "resources.ranks: a spectral solver can share this grid among at most {}, as each needs a slab of its cells "
        "and one of its modes; FINITE_DIFFERENCE can use more",
        most);
  }
}

void expect_divisible(const poisson::Problem& model, int /*ranks*/) {
  if (model.settings.method == elliptic::Method::kTransform)
    refuse("poisson.method: TRANSFORM, which one rank may choose by default, cannot use several; use MULTIGRID");
  if (model.grid.cell_count() <= elliptic::geometric::kSmallCells)
    refuse("resources.ranks: a grid of up to {} cells is solved on one rank", elliptic::geometric::kSmallCells);
}

}  // namespace

bool wants_ranks(const v1::Problem& problem) { return read_ranks(problem.resources()) > 1; }

void apply_resources(const v1::Problem& problem, Spec& spec) {
  spec.ranks = read_ranks(problem.resources());
  if (spec.ranks == 1) return;
  if (problem.tuning() == v1::Problem::ALWAYS) refuse("tuning: a job of several ranks uses the default kernels");
  const auto cut = [&](auto& model) {
    if constexpr (requires { model.blocks; }) {
      expect_divisible(model, spec.ranks);
      model.blocks = read_blocks(problem.resources(), spec.ranks, model.grid, cuts_allowed(model));
    } else {
      refuse("resources.ranks: {} runs on one device; advection, phase_field and poisson can use several",
             kind_of(problem));
    }
  };
  std::visit(cut, spec.model);
  if (const auto* model = std::get_if<poisson::Problem>(&spec.model))
    expect_numbered(subdomain_of(*model, nullptr).count());
}

std::int64_t memory_of_sharing(std::int64_t bytes_a_rank, int ranks, v1::Device::Kind kind) {
  return ranks * bytes_a_rank + (ranks - 1) * (kind == v1::Device::GPU ? kContextBytes : kProcessBytes);
}

v1::Spread spread_of(const Spec& spec) {
  v1::Spread spread;
  spread.set_ranks(spec.ranks);
  const auto describe = [&](const auto& model) {
    if constexpr (requires { model.blocks; })
      spread.mutable_blocks()->Add(model.blocks.begin(), model.blocks.begin() + model.grid.dimensions);
  };
  std::visit(describe, spec.model);
  return spread;
}

}  // namespace sim::spec
