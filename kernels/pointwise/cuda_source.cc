#include "kernels/pointwise/cuda_source.h"

#include <fmt/ranges.h>

namespace sim::pointwise {
namespace {

// Small kernels wait for memory, so their threads move 16 bytes at once. Large ones need the registers.
constexpr int kPackBytes = 16;
constexpr std::size_t kMostTermsToPack = 160;

constexpr const char* kFrame = R"(using Real = {real};
using Index = {index};
struct alignas({lanes} * sizeof(Real)) Pack {{ Real at[{lanes}]; }};
{functions}
extern "C" __global__ void __launch_bounds__({threads}) {name}(
    long long count, long long nx, long long ny, long long nz, const double* arguments,
    {parameters}) {{
  const Index pack = Index(blockIdx.x) * {threads} + threadIdx.x;
  Index cell = pack * {lanes};
  if (cell >= count) return;
  const Index row = cell / Index(nx);
  int x = cell % Index(nx), y = row % Index(ny), z = row / Index(ny);
{before}#pragma unroll
  for (int lane = 0; lane < {lanes}; ++lane, ++cell) {{
{body}    if (++x == int(nx)) {{ x = 0; if (++y == int(ny)) {{ y = 0; if (++z == int(nz)) z = 0; }} }}
  }}
{after}}}
)";

}  // namespace

CudaSource::CudaSource(const Kernel& kernel, Precision precision, std::int64_t cells) : terms(kernel, precision) {
  if (kernel.terms.size() <= kMostTermsToPack) cells_per_thread = kPackBytes / static_cast<int>(value_bytes(precision));
  std::string before = terms.uniform;
  std::string body;
  for (std::size_t place = 0; place < terms.tables.size(); ++place)
    body += fmt::format("  Pack tabled{0};\n  tabled{0}.at[lane] = table{0}[{1}];\n", place, terms.table_axes[place]);
  body += terms.by_cell;
  std::string after;
  for (std::size_t place = 0; place < terms.arrays_read; ++place)
    before += fmt::format("  const Pack in{0} = reinterpret_cast<const Pack*>(array{0})[pack];\n", place);
  for (const auto& [place, term] : terms.stores) {
    before += fmt::format("  Pack out{};\n", place);
    body += fmt::format("  out{}.at[lane] = t{};\n", place, term);
    after += fmt::format("  reinterpret_cast<Pack*>(array{0})[pack] = out{0};\n", place);
  }
  using fmt::arg;
  text =
      fmt::format(kFrame, arg("real", precision == Precision::kFloat32 ? "float" : "double"),
                  arg("index", cells <= INT32_MAX ? "unsigned" : "unsigned long long"), arg("lanes", cells_per_thread),
                  arg("threads", kBlockThreads), arg("name", kName), arg("functions", terms.functions),
                  arg("parameters", fmt::to_string(fmt::join(terms.parameters(), ", "))), arg("before", before),
                  arg("body", body), arg("after", after));
}

}  // namespace sim::pointwise
