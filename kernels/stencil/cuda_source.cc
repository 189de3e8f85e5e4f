#include "kernels/stencil/cuda_source.h"

#include <fmt/args.h>

#include <algorithm>

#include "kernels/device/team.h"
#include "kernels/pointwise/cuda_terms.h"

namespace sim::stencil {
namespace {

constexpr std::int64_t kTilesToFillACard = 512;
constexpr std::size_t kMostTermsToUnroll = 150;

// Most boxes are far from any side. Their copy of the code has no walls, and finds a neighbour by an addition.
constexpr const char* kFrame = R"(using Real = {real};
using Index = {index};
struct Pack {{ Real at[1]; }};
constexpr int lane = 0;
constexpr long long first_cell = 0;
struct Parameters {{
  long long cells[3], region_first[3], region_sides[3], window_first[3], period[3];
  unsigned long long seed;
  double dials[3];
  const double* arguments;
  Real* arrays[{arrays}];
}};
template <bool kInside, bool kPeriodic, int kFolds>
__device__ __forceinline__ int image(int position, int cells) {{
  if (kInside) return position;
  for (int fold = 0; fold < kFolds; ++fold) {{
    const int below = kPeriodic ? position + cells : -1 - position;
    const int above = kPeriodic ? position - cells : cells - 1 - (position - cells);
    position = position < 0 ? below : position >= cells ? above : position;
  }}
  return min(max(position, 0), cells - 1);
}}
__device__ __forceinline__ long long in_grid(const Parameters& p, int axis, int index) {{
  const int cells = p.period[axis];
  return ((int(p.window_first[axis]) + index) % cells + cells) % cells;
}}
{functions}
template <bool kInside>
__device__ __forceinline__ void run_box(const Parameters& p, Real* shared, int x0, int y0, int z0) {{
  const int nx = p.cells[0], ny = p.cells[1], nz = p.cells[2];
  const unsigned long long seed = p.seed;
  const int i0 = threadIdx.x % {team_x} * {run_x}, j0 = threadIdx.x / {team_x} % {team_y} * {run_y};
  const int k0 = threadIdx.x / ({team_x} * {team_y}) % {team_z} * {run_z};
{stages}}}
extern "C" __global__ void __launch_bounds__({threads}) {name}(const __grid_constant__ Parameters p) {{
  __shared__ Real shared[{shared}];
  const int nx = p.cells[0], ny = p.cells[1], nz = p.cells[2];
  const unsigned across = (int(p.region_sides[0]) - 1) / {tile_x} + 1, down = (int(p.region_sides[1]) - 1) / {tile_y} + 1;
  const int x0 = int(p.region_first[0]) + int(blockIdx.x % across) * {tile_x} - {margin_x};
  const int y0 = int(p.region_first[1]) + int(blockIdx.x / across % down) * {tile_y} - {margin_y};
  const int z0 = int(p.region_first[2]) + int(blockIdx.x / across / down) * {tile_z} - {margin_z};
  const auto within = [](int first, int side, int cells) {{ return side == 1 || (first > 0 && first + side < cells); }};
  if (within(x0, {box_x}, nx) && within(y0, {box_y}, ny) && within(z0, {box_z}, nz))
    run_box<true>(p, shared, x0, y0, z0);
  else
    run_box<false>(p, shared, x0, y0, z0);
}}
)";

// Every stage covers the whole box, though its rim is then of no use: without branches, a thread has all its loads
// under way at once, and keeps the neighbours along its run in registers.
constexpr const char* kStage = R"({{
  const double* arguments = p.arguments + {first_argument};
{uniform}#pragma unroll {unroll}
  for (int turn = 0; turn < {run_x} * {run_y} * {run_z}; ++turn) {{
  const int i = i0, j = j0 + turn % {run_y}, k = k0 + turn / {run_y};
  const auto x = [&](int step) {{ return image<kInside, {periodic_x}, {folds}>(x0 + i + step, nx); }};
  const auto y = [&](int step) {{ return image<kInside, {periodic_y}, {folds}>(y0 + j + step, ny); }};
  const auto z = [&](int step) {{ return image<kInside, {periodic_z}, {folds}>(z0 + k + step, nz); }};
  const Index cell = (Index(z(0)) * ny + y(0)) * nx + x(0);
{first_cell}  const bool in_tile = unsigned(i - {margin_x}) < {tile_x} && unsigned(j - {margin_y}) < {tile_y} &&
      unsigned(k - {margin_z}) < {tile_z} && (kInside || (x0 + i < nx && y0 + j < ny && z0 + k < nz));
{loads}{body}{stores}  }}
}}
__syncthreads();
)";

// Random numbers go by a cell's place in the whole grid.
constexpr const char* kFirstCell = R"(  const long long first_cell =
      (in_grid(p, 2, z(0)) * p.period[1] + in_grid(p, 1, y(0))) * p.period[0] + in_grid(p, 0, x(0)) - cell;
)";

// A block computes a box: its tile, and the margin in which the held layers are needed too. Each thread has a run of
// cells along the last axis.
struct BlockShape {
  Extent team{1, 1, 1};
  Extent run{1, 1, 1};
  Extent box{1, 1, 1};
  Extent margin{};
  Extent tile{1, 1, 1};

  // Of the lengths for the grid's axes of more than one cell.
  BlockShape(const Grid& grid, int reach, const Extent& threads, int run_length) {
    const auto axes = std::ranges::count_if(grid.cells, [](int cells) { return cells > 1; });
    for (int axis = 0, used = 0; axis < 3; ++axis) {
      if (grid.cells.at(axis) == 1) continue;
      team.at(axis) = threads.at(used++);
      if (used == axes && axes > 1) run.at(axis) = run_length;
      box.at(axis) = team.at(axis) * run.at(axis);
      margin.at(axis) = reach - 1;
      tile.at(axis) = box.at(axis) - 2 * margin.at(axis);
    }
  }

  // Room around each plane, for what the rim reads.
  [[nodiscard]] std::int64_t slack() const {
    if (box[2] > 1) return count_of(box) / box[2];
    return box[1] > 1 ? box[0] : 1;
  }
  [[nodiscard]] std::int64_t shared_values(int planes) const { return planes * (count_of(box) + slack()) + slack(); }

  [[nodiscard]] std::int64_t tiles_in(const Extent& region) const {
    const auto along = [&](int axis) { return (region.at(axis) - 1) / tile.at(axis) + 1; };
    return count_of({along(0), along(1), along(2)});
  }
};

// The largest that fits, and leaves enough tiles or is a short run anyway. The thin rim of a subdomain gets the
// smallest.
BlockShape choose_shape(const Grid& grid, const Extent& region, const Pass& pass, Precision precision) {
  using Choices = std::vector<std::pair<Extent, int>>;
  const auto axes = std::ranges::count_if(grid.cells, [](int cells) { return cells > 1; });
  Choices choices = {{{256, 1, 1}, 1}};
  if (axes == 2) choices = {{{64, 4, 1}, 8}, {{64, 4, 1}, 4}, {{32, 8, 1}, 2}};
  if (axes == 3) choices = {{{32, 8, 1}, 16}, {{32, 8, 1}, 10}, {{16, 16, 1}, 6}, {{8, 8, 1}, 6}};
  constexpr std::int64_t kSmallBox = 1536;
  constexpr int kThin = 16;
  for (int axis = 0; axis < 3; ++axis) {
    if (region.at(axis) < std::min(kThin, grid.cells.at(axis))) choices = {choices.back()};
  }
  for (const auto& [threads, run] : choices) {
    const BlockShape shape(grid, pass.reach(), threads, run);
    const bool fits =
        shape.shared_values(pass.count_of(Layer::Kind::kHeld)) * value_bytes(precision) <= kTeamScratchBytes;
    if (fits && (shape.tiles_in(region) >= kTilesToFillACard || (axes == 3 && count_of(shape.box) <= kSmallBox)))
      return shape;
  }
  return {grid, pass.reach(), choices.back().first, choices.back().second};
}

using Arguments = fmt::dynamic_format_arg_store<fmt::format_context>;

// What both texts may use.
Arguments arguments_for(const Grid& grid, const BlockShape& shape) {
  Arguments arguments;
  for (int axis = 0; axis < 3; ++axis) {
    const auto add = [&](const char* name, int value) {
      arguments.push_back(fmt::arg(fmt::format("{}_{}", name, "xyz"[axis]).c_str(), value));
    };
    add("team", shape.team.at(axis));
    add("run", shape.run.at(axis));
    add("box", shape.box.at(axis));
    add("margin", shape.margin.at(axis));
    add("tile", shape.tile.at(axis));
    add("periodic", static_cast<int>(grid.periodic.at(axis)));
  }
  return arguments;
}

template <class... Named>
std::string fill_in(const char* text, Arguments arguments, const Named&... more) {
  (arguments.push_back(more), ...);
  return fmt::vformat(text, arguments);
}

class StageWriter {
 public:
  StageWriter(const Plan& plan, const Pass& pass, const BlockShape& shape, CudaSource& source)
      : plan_(plan), pass_(pass), shape_(shape), source_(source) {
    int held = 0;
    for (const auto& [id, layer] : pass.layers) {
      if (layer.kind == Layer::Kind::kHeld) places_[id] = held++;
      if (layer.kind != Layer::Kind::kStored && layer.kind != Layer::Kind::kResult) continue;
      places_[id] = static_cast<int>(source.arrays.size());
      source.arrays.push_back(layer);
    }
  }

  std::string write(const pointwise::Kernel& kernel, Precision precision) {
    const pointwise::CudaTerms terms(kernel, precision);
    std::string dials;
    for (std::size_t place = 0; place < terms.dials.size(); ++place)
      dials += fmt::format("  const double* dial{} = &p.dials[{}];\n", place, terms.dials[place]);
    const auto tap_at = [&](std::size_t place) { return Tap::of(static_cast<int>(terms.arrays[place])); };
    std::string loads;
    for (std::size_t place = 0; place < terms.arrays_read; ++place)
      loads += fmt::format("  const Pack in{} = {{{}}};\n", place, value_at(tap_at(place)));
    std::string stores;
    for (const auto& [place, term] : terms.stores)
      stores += fmt::format("  {} = t{};\n", value_at(tap_at(place)), term);

    const std::size_t first_argument = source_.arguments.size();
    source_.arguments.insert(source_.arguments.end(), terms.arguments.begin(), terms.arguments.end());
    const bool is_thin = std::ranges::count(grid_.cells, 2) > 0;  // so that a halo may pass both ends
    using fmt::arg;
    return fill_in(kStage, arguments_for(grid_, shape_), arg("first_cell", plan_.domain().is_split() ? kFirstCell : ""),
                   arg("first_argument", first_argument), arg("uniform", dials + terms.uniform),
                   arg("folds", is_thin ? 2 : 1),
                   arg("unroll", kernel.terms.size() <= kMostTermsToUnroll ? count_of(shape_.run) : 1),
                   arg("loads", loads), arg("body", terms.by_cell), arg("stores", stores));
  }

 private:
  [[nodiscard]] int offset(Tap tap, int axis) const { return grid_.cells.at(axis) > 1 ? tap.offset(axis) : 0; }

  [[nodiscard]] std::string stored_at(Tap tap, const Extent& extent) const {
    std::string index = "Index(0)";
    for (const int axis : {2, 1, 0}) {
      if (extent.at(axis) > 1) index = fmt::format("({0}) * n{1} + {1}({2})", index, "xyz"[axis], offset(tap, axis));
    }
    return fmt::format("__ldg(p.arrays[{}] + ({}))", places_.at(tap.layer), index);
  }

  [[nodiscard]] std::string value_at(Tap tap) const {
    const Layer& layer = pass_.layers.at(tap.layer);
    switch (layer.kind) {
      case Layer::Kind::kStored: return stored_at(tap, plan_.stored()[layer.index].domain.held().sides);
      case Layer::Kind::kWall:
        return fmt::format("Real({0} && {1}(0) == {2} * (n{1} - 1))",
                           grid_.cells.at(layer.index / 2) > 1 ? "!kInside" : "true", "xyz"[layer.index / 2],
                           layer.index % 2);
      case Layer::Kind::kResult: return fmt::format("if (in_tile) p.arrays[{}][cell]", places_.at(tap.layer));
      case Layer::Kind::kHeld: break;
    }
    const std::int64_t start = shape_.shared_values(places_.at(tap.layer)) +
                               index_in(shape_.box, offset(tap, 0), offset(tap, 1), offset(tap, 2));
    return fmt::format("shared[(k * {} + j) * {} + i + {}]", shape_.box[1], shape_.box[0], start);
  }

  const Plan& plan_;
  Grid grid_ = plan_.domain().grid();
  const Pass& pass_;
  const BlockShape& shape_;
  CudaSource& source_;
  std::map<int, int> places_;  // by layer: among the arrays, or the planes in shared memory
};

}  // namespace

CudaSource::CudaSource(const Plan& plan, const Pass& pass, const Cuboid& region, Precision precision) {
  const Grid grid = plan.domain().grid();
  const Window window = plan.domain().window();
  for (const Extent& three : {grid.cells, region.first, region.sides, window.held.first, window.period})
    sizes.insert(sizes.end(), three.begin(), three.end());
  const BlockShape shape = choose_shape(grid, region.sides, pass, precision);
  blocks = static_cast<unsigned>(shape.tiles_in(region.sides));
  threads = static_cast<int>(count_of(shape.team));
  StageWriter writer(plan, pass, shape, *this);
  std::string stages;
  std::vector<pointwise::Term> all_terms;
  for (const pointwise::Kernel& kernel : pass.stages) {
    stages += writer.write(kernel, precision);
    all_terms.insert(all_terms.end(), kernel.terms.begin(), kernel.terms.end());
  }
  using fmt::arg;
  text = fill_in(kFrame, arguments_for(grid, shape), arg("real", precision == Precision::kFloat32 ? "float" : "double"),
                 arg("index", grid.cell_count() <= INT32_MAX ? "int" : "long long"), arg("arrays", arrays.size()),
                 arg("functions", pointwise::cuda_functions_for(all_terms)), arg("stages", stages),
                 arg("threads", threads), arg("name", kName),
                 arg("shared", shape.shared_values(pass.count_of(Layer::Kind::kHeld))));
}

}  // namespace sim::stencil
