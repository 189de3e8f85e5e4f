#include "kernels/spectral/line_source.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "kernels/core/embed.h"

namespace sim::spectral {

SIM_EMBED(line_transform_text, SIM_SPECTRAL_FOLDER "/line_transform.cuh")
SIM_EMBED(line_kernel_text, SIM_SPECTRAL_FOLDER "/line_kernel.cuh")

namespace {

// A thread applies the formula to each of its values in turn, and a long one, copied that often, would outgrow the
// cache.
constexpr std::size_t kMostTermsToInline = 64;

constexpr const char* kFrame = R"(using Real = {real};
using Index = {index};
constexpr int kCells[3] = {{{cells}}};
constexpr int kAxis = {axis}, kLength = kCells[kAxis], kPoints = {points}, kLines = {lines};
constexpr bool kRows = kAxis == 0;
{transform}{kernel}{formula}
extern "C" __global__ void __launch_bounds__({threads}, {at_once}) {name}(
    const __grid_constant__ Route route, const __grid_constant__ Formula formula) {{
  run_{kind}(route, formula);
}}
)";

constexpr const char* kNoFormula = R"(
struct Formula {
  struct Inputs {};
  __device__ Inputs load(Site) const { return {}; }
  __device__ void prefetch(Site) const {}
  __device__ auto function() const { return [](Pair carried, Inputs, Site) { return carried; }; }
};)";

constexpr const char* kFormula = R"({functions}
struct Formula {{
  {parameters};
  double arguments[{arguments} + 1];
  struct Inputs {{ {inputs}}};
  __device__ Inputs load(Site site) const {{ return {{{loads}}}; }}
  __device__ void prefetch(Site site) const {{ {prefetches}}}
  __device__ auto function() const {{
{uniform}  return [=, this](Pair carried, Inputs inputs, Site site) __attribute__(({inlining})) {{
{before}#pragma unroll
  for (int lane = 0; lane < 2; ++lane) {{
  const Index cell = site.cell(lane);
{body}  }}
{after}  }};
  }}
}};)";

bool is_long(const pointwise::Kernel& kernel) {
  // The table of operations ends with the transcendental ones.
  const auto calls = [](const pointwise::Term& term) {
    return term.by_cell && (term.random() || term.operation == formula::Operation::kPower ||
                            term.operation > formula::Operation::kSqrt);
  };
  return kernel.terms.size() > kMostTermsToInline || std::ranges::any_of(kernel.terms, calls);
}

std::string formula_text(const pointwise::CudaTerms& terms, std::uint32_t carried, bool inlined) {
  std::string inputs;
  std::string loads;
  std::string prefetches;
  std::string before;
  for (std::size_t place = 0; place < terms.arrays_read; ++place) {
    const bool in_registers = terms.arrays[place] == carried;
    before +=
        fmt::format("  const Pair in{} = {};\n", place, in_registers ? "carried" : fmt::format("inputs.in{}", place));
    if (in_registers) continue;
    inputs += fmt::format("Pair in{}; ", place);
    loads += fmt::format("site.load(array{}), ", place);
    prefetches += fmt::format("site.prefetch(array{}); ", place);
  }
  for (std::size_t place = 0; place < terms.tables.size(); ++place) {
    before += fmt::format("  const Pair tabled{0} = inputs.tabled{0};\n", place);
    inputs += fmt::format("Pair tabled{}; ", place);
    loads += fmt::format("site.along_{}(table{}), ", terms.table_axes[place], place);
  }
  std::string body = terms.by_cell;
  std::string after;
  std::string result;
  for (const auto& [place, term] : terms.stores) {
    before += fmt::format("  Pair out{};\n", place);
    body += fmt::format("  out{}.at[lane] = t{};\n", place, term);
    if (terms.arrays[place] == carried) {
      result = fmt::format("  return out{};\n", place);
    } else {
      after += fmt::format("  site.store(array{0}, out{0});\n", place);
    }
  }
  using fmt::arg;
  return fmt::format(kFormula, arg("functions", terms.functions),
                     arg("parameters", fmt::to_string(fmt::join(terms.parameters(), "; "))),
                     arg("arguments", terms.arguments.size()), arg("inputs", inputs), arg("loads", loads),
                     arg("prefetches", prefetches), arg("inlining", inlined ? "always_inline" : "noinline"),
                     arg("uniform", terms.uniform), arg("before", before), arg("body", body),
                     arg("after", after + result));
}

std::string frame(const LineShape& shape, const std::string& formula) {
  using fmt::arg;
  return fmt::format(kFrame, arg("real", shape.precision == Precision::kFloat32 ? "float" : "double"),
                     arg("index", count_of(shape.cells) < INT32_MAX ? "int" : "long long"),
                     arg("cells", fmt::to_string(fmt::join(shape.cells, ", "))), arg("axis", shape.axis),
                     arg("points", shape.points), arg("lines", shape.lines), arg("transform", line_transform_text()),
                     arg("kernel", line_kernel_text()), arg("formula", formula), arg("threads", shape.threads()),
                     arg("at_once", shape.blocks_at_once()), arg("name", LineSource::kName),
                     arg("kind", shape.axis == 0 ? "rows" : "columns"));
}

}  // namespace

LineSource::LineSource(const LineShape& shape) : text(frame(shape, kNoFormula)) {}

LineSource::LineSource(const LineShape& shape, const pointwise::Kernel& kernel, int carried) {
  text = frame(shape, formula_text(terms.emplace(kernel, shape.precision), carried, !is_long(kernel)));
}

}  // namespace sim::spectral
