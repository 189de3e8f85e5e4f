#include "kernels/stencil/cuda_source.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "kernels/device/team.h"
#include "kernels/pointwise/cuda_terms.h"

namespace sim::stencil {
namespace {

constexpr std::int64_t kTilesToFillACard = 512;
constexpr std::size_t kMostTermsToUnroll = 120;

// Most tiles are far from any side. Their copy of the code has no walls, and finds a neighbour by an addition.
constexpr const char* kFrame = R"(using Real = {real};
using Index = {index};
struct Pack {{ Real at[1]; }};
constexpr int lane = 0;
constexpr long long first_cell = 0;
struct Parameters {{
  long long cells[3];
  unsigned long long seed;
  double dials[3];
  const double* arguments;
  Real* arrays[{arrays}];
}};
template <bool kInside, bool kPeriodic>
__device__ __forceinline__ int image(int position, int cells) {{
  while (!kInside && (position < 0 || position >= cells)) {{
    if (kPeriodic) position += position < 0 ? cells : -cells;
    else position = position < 0 ? -1 - position : cells - 1 - (position - cells);
  }}
  return position;
}}
{functions}
template <bool kInside>
__device__ __forceinline__ void run_tile(const Parameters& p, Real* shared, int x0, int y0, int z0) {{
  const int nx = p.cells[0], ny = p.cells[1], nz = p.cells[2];
  const unsigned long long seed = p.seed;
{stages}}}
extern "C" __global__ void __launch_bounds__({threads}) {name}(const __grid_constant__ Parameters p) {{
  __shared__ Real shared[{shared}];
  const int nx = p.cells[0], ny = p.cells[1], nz = p.cells[2];
  const unsigned across = (nx - 1) / {tx} + 1, down = (ny - 1) / {ty} + 1;
  const int x0 = blockIdx.x % across * {tx}, y0 = blockIdx.x / across % down * {ty}, z0 = blockIdx.x / across / down * {tz};
  if (x0 >= {hx} && x0 + {tx} + {hx} <= nx && y0 >= {hy} && y0 + {ty} + {hy} <= ny && z0 >= {hz} && z0 + {tz} + {hz} <= nz)
    run_tile<true>(p, shared, x0, y0, z0);
  else
    run_tile<false>(p, shared, x0, y0, z0);
}}
)";

// A thread past the end does the last cell again, so that no branch keeps the loads of its turns apart.
constexpr const char* kStage = R"({{
  const double* arguments = p.arguments + {first_argument};
{uniform}#pragma unroll(kInside ? {unroll} : 1)
  for (int turn = 0; turn < {turns}; ++turn) {{
  const unsigned index = threadIdx.x % {threads} + turn * {threads}, place = min(index, {count} - 1u);
  const int i = int(place % {wx}) - {hx}, j = int(place / {wx} % {wy}) - {hy}, k = int(place / ({wx} * {wy})) - {hz};
  if (!kInside && (x0 + i >= nx + {hx} || y0 + j >= ny + {hy} || z0 + k >= nz + {hz})) continue;
  const auto x = [&](int step) {{ return image<kInside, {px}>(x0 + i + step, nx); }};
  const auto y = [&](int step) {{ return image<kInside, {py}>(y0 + j + step, ny); }};
  const auto z = [&](int step) {{ return image<kInside, {pz}>(z0 + k + step, nz); }};
  const Index cell = (Index(z(0)) * ny + y(0)) * nx + x(0);
{loads}{body}  if (index < {count}) {{
{stores}  }}
  }}
}}
__syncthreads();
)";

Extent halo_on(const Grid& grid, int reach) {
  const auto along = [&](int axis) { return grid.cells.at(axis) > 1 ? reach : 0; };
  return {along(0), along(1), along(2)};
}

Extent widened(const Extent& tile, const Extent& halo) {
  return {tile[0] + 2 * halo[0], tile[1] + 2 * halo[1], tile[2] + 2 * halo[2]};
}

std::int64_t tiles_in(const Grid& grid, const Extent& tile) {
  const auto along = [&](int axis) { return (grid.cells.at(axis) - 1) / tile.at(axis) + 1; };
  return count_of({along(0), along(1), along(2)});
}

// The largest that fits, and leaves enough of them.
Extent choose_tile(const Grid& grid, const Pass& pass, Precision precision) {
  const auto axes = std::ranges::count_if(grid.cells, [](int cells) { return cells > 1; });
  const std::vector<Extent> choices = axes == 3   ? std::vector<Extent>{{32, 8, 8}, {32, 8, 4}, {16, 4, 4}, {8, 4, 4}}
                                      : axes == 2 ? std::vector<Extent>{{64, 32, 1}, {32, 16, 1}, {16, 12, 1}}
                                                  : std::vector<Extent>{{1024, 1, 1}, {192, 1, 1}};
  Extent tile{};
  for (const Extent& sides : choices) {
    for (int axis = 0, used = 0; axis < 3; ++axis) tile.at(axis) = grid.cells.at(axis) > 1 ? sides.at(used++) : 1;
    const std::int64_t held =
        count_of(widened(tile, halo_on(grid, pass.reach() - 1))) * pass.count_of(Layer::Kind::kHeld);
    const bool small = count_of(tile) <= CudaSource::kBlockThreads;
    if (held * value_bytes(precision) <= kTeamScratchBytes && (small || tiles_in(grid, tile) >= kTilesToFillACard))
      break;
  }
  return tile;
}

class StageWriter {
 public:
  StageWriter(const Plan& plan, const Pass& pass, CudaSource& source) : plan_(plan), pass_(pass), source_(source) {
    int held = 0;
    for (const auto& [id, layer] : pass.layers) {
      if (layer.kind == Layer::Kind::kHeld) places_[id] = held++;
      if (layer.kind != Layer::Kind::kStored && layer.kind != Layer::Kind::kResult) continue;
      places_[id] = static_cast<int>(source.arrays.size());
      source.arrays.push_back(layer);
    }
  }

  [[nodiscard]] std::int64_t shared_values() const { return count_of(plane_) * pass_.count_of(Layer::Kind::kHeld); }

  std::string write(const pointwise::Kernel& kernel, Precision precision, int reach) {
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
    const Extent halo = halo_on(plan_.grid(), reach);
    const Extent box = widened(source_.tile, halo);
    const auto turns = divide_up<std::int64_t>(count_of(box), CudaSource::kBlockThreads);
    const std::array<bool, 3>& periodic = plan_.grid().periodic;
    using fmt::arg;
    return fmt::format(kStage, arg("first_argument", first_argument), arg("uniform", dials + terms.uniform),
                       arg("unroll", kernel.terms.size() <= kMostTermsToUnroll ? turns : 1), arg("turns", turns),
                       arg("threads", CudaSource::kBlockThreads), arg("count", count_of(box)), arg("wx", box[0]),
                       arg("wy", box[1]), arg("hx", halo[0]), arg("hy", halo[1]), arg("hz", halo[2]),
                       arg("px", periodic[0]), arg("py", periodic[1]), arg("pz", periodic[2]), arg("loads", loads),
                       arg("body", terms.by_cell), arg("stores", stores));
  }

 private:
  [[nodiscard]] int offset(Tap tap, int axis) const { return plan_.grid().cells.at(axis) > 1 ? tap.offset(axis) : 0; }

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
      case Layer::Kind::kStored: return stored_at(tap, plan_.stored()[layer.index].grid.cells);
      case Layer::Kind::kWall:
        return fmt::format("Real({0} && {1}(0) == {2} * (n{1} - 1))",
                           plan_.grid().cells.at(layer.index / 2) > 1 ? "!kInside" : "true", "xyz"[layer.index / 2],
                           layer.index % 2);
      case Layer::Kind::kResult: return fmt::format("p.arrays[{}][cell]", places_.at(tap.layer));
      case Layer::Kind::kHeld: break;
    }
    const std::int64_t start =
        places_.at(tap.layer) * count_of(plane_) +
        index_in(plane_, halo_[0] + offset(tap, 0), halo_[1] + offset(tap, 1), halo_[2] + offset(tap, 2));
    return fmt::format("shared[(k * {} + j) * {} + i + {}]", plane_[1], plane_[0], start);
  }

  const Plan& plan_;
  const Pass& pass_;
  CudaSource& source_;
  Extent halo_ = halo_on(plan_.grid(), pass_.reach() - 1);
  Extent plane_ = widened(source_.tile, halo_);
  std::map<int, int> places_;  // by layer: among the arrays, or the planes in shared memory
};

}  // namespace

CudaSource::CudaSource(const Plan& plan, const Pass& pass, Precision precision)
    : tile(choose_tile(plan.grid(), pass, precision)), tiles(tiles_in(plan.grid(), tile)) {
  StageWriter writer(plan, pass, *this);
  std::string stages;
  std::vector<pointwise::Term> all_terms;
  for (int reach = pass.reach(); const pointwise::Kernel& kernel : pass.stages) {
    stages += writer.write(kernel, precision, --reach);
    all_terms.insert(all_terms.end(), kernel.terms.begin(), kernel.terms.end());
  }
  const Extent halo = halo_on(plan.grid(), pass.reach());
  using fmt::arg;
  text = fmt::format(
      kFrame, arg("real", precision == Precision::kFloat32 ? "float" : "double"),
      arg("index", plan.grid().cell_count() <= INT32_MAX ? "int" : "long long"), arg("arrays", arrays.size()),
      arg("functions", pointwise::cuda_functions_for(all_terms)), arg("stages", stages), arg("threads", kBlockThreads),
      arg("name", kName), arg("shared", std::max<std::int64_t>(writer.shared_values(), 1)), arg("tx", tile[0]),
      arg("ty", tile[1]), arg("tz", tile[2]), arg("hx", halo[0]), arg("hy", halo[1]), arg("hz", halo[2]));
}

}  // namespace sim::stencil
