#include "kernels/pointwise/cuda_source.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <set>

namespace sim::pointwise {
namespace {

// Small kernels wait for memory, so their threads move 16 bytes at once. Large ones need the registers.
constexpr int kPackBytes = 16;
constexpr std::size_t kMostTermsToPack = 160;

// formula::RandomStream, whose headers are not at hand at run time. A test holds the two together.
// Inlined, the noise of a few hundred fields would take a minute to compile.
constexpr const char* kRandom = R"(
__device__ __noinline__ uint4 draw(unsigned long long seed, unsigned stream, unsigned step, long long cell) {
  uint4 bits = make_uint4(cell, cell >> 32, step, stream);
  uint2 key = make_uint2(seed, seed >> 32);
  for (int round = 0; round < 10; ++round, key.x += 0x9E3779B9u, key.y += 0xBB67AE85u) {
    bits = make_uint4(__umulhi(0xCD9E8D57u, bits.z) ^ bits.y ^ key.x, 0xCD9E8D57u * bits.z,
                      __umulhi(0xD2511F53u, bits.x) ^ bits.w ^ key.y, 0xD2511F53u * bits.x);
  }
  return bits;
}
__device__ double unit(unsigned long long high, unsigned low) { return ((high << 20 | low >> 12) + 0.5) * 0x1p-52; }
__device__ Real uniform(uint4 bits) { return unit(bits.x, bits.y); }
__device__ __noinline__ Real normal(uint4 bits) {
  return sqrt(Real(-2 * log(unit(bits.x, bits.y)))) * cospi(Real(2 * unit(bits.z, bits.w)));
}
)";

constexpr const char* kFrame = R"(using Real = {real};
using Index = {index};
struct alignas({lanes} * sizeof(Real)) Pack {{ Real at[{lanes}]; }};
{functions}
extern "C" __global__ void __launch_bounds__({threads}) {name}(
    long long count, long long nx, long long ny, long long nz, long long first_cell, unsigned long long seed,
    const double* arguments{parameters}) {{
  const Index pack = Index(blockIdx.x) * {threads} + threadIdx.x;
  const Index cell = pack * {lanes};
  if (cell >= count) return;
  const Index row = cell / Index(nx);
  int x = cell % Index(nx), y = row % Index(ny), z = row / Index(ny);
{before}#pragma unroll
  for (int lane = 0; lane < {lanes}; ++lane) {{
{body}    if (++x == int(nx)) {{ x = 0; if (++y == int(ny)) {{ y = 0; if (++z == int(nz)) z = 0; }} }}
  }}
{after}}}
)";

// Where `id` is in `ids`, which gains it if it is new.
std::ptrdiff_t place_of(std::uint32_t id, std::vector<std::uint32_t>& ids) {
  if (std::ranges::count(ids, id) == 0) ids.push_back(id);
  return std::ranges::find(ids, id) - ids.begin();
}

const char* type_of(const Term& term) { return term.by_cell ? "Real" : "double"; }

std::string value_of(const Term& term, CudaSource& source) {
  switch (term.kind) {
    case Term::Kind::kNumber:
      return fmt::format("__longlong_as_double({:#x}ull)", std::bit_cast<std::uint64_t>(term.value));
    case Term::Kind::kArgument:
      source.arguments.push_back(term.value);
      return fmt::format("arguments[{}]", source.arguments.size() - 1);
    case Term::Kind::kDial: return fmt::format("*dial{}", place_of(term.id, source.dials));
    case Term::Kind::kTable: return fmt::format("table{}[{}]", place_of(term.id, source.tables), "xyz"[term.axis]);
    case Term::Kind::kArray: return fmt::format("in{}.at[lane]", place_of(term.id, source.arrays));
    case Term::Kind::kUniform:
    case Term::Kind::kNormal:
      return fmt::format("{}(draw(seed, {}u, t{}, first_cell + cell + lane))",
                         term.kind == Term::Kind::kUniform ? "uniform" : "normal", term.id, term.operands[0]);
    case Term::Kind::kOperation: break;
  }
  return fmt::format("operation{}<{}>(t{})", static_cast<int>(term.operation), type_of(term),
                     fmt::join(term.children(), ", t"));
}

std::string functions_for(const Kernel& kernel) {
  std::set<Operation> used;
  for (const Term& term : kernel.terms) {
    if (term.kind == Term::Kind::kOperation) used.insert(term.operation);
  }
  std::string text = std::ranges::any_of(kernel.terms, &Term::random) ? kRandom : "";
  for (const Operation operation : used) {
    text += fmt::format("template <class T> __device__ T operation{}(T a, T b = 0, T c = 0) {{ return {}; }}\n",
                        static_cast<int>(operation), signature(operation).value);
  }
  return text;
}

}  // namespace

CudaSource::CudaSource(const Kernel& kernel, Precision precision, std::int64_t cells) {
  kernel.check_range(precision);
  if (kernel.terms.size() <= kMostTermsToPack) cells_per_thread = kPackBytes / static_cast<int>(value_bytes(precision));
  std::string before;
  std::string body;
  std::string after;
  for (std::size_t index = 0; const Term& term : kernel.terms) {
    (term.by_cell ? body : before) +=
        fmt::format("  const {} t{} = {};\n", type_of(term), index++, value_of(term, *this));
  }
  for (std::size_t place = 0; place < arrays.size(); ++place) {
    before += fmt::format("  const Pack in{0} = array{0}[pack];\n", place);
  }
  for (const auto& [array, term] : kernel.stores) {
    const std::ptrdiff_t place = place_of(array, arrays);
    before += fmt::format("  Pack out{};\n", place);
    body += fmt::format("  out{}.at[lane] = t{};\n", place, term);
    after += fmt::format("  array{0}[pack] = out{0};\n", place);
  }
  std::string parameters;
  for (std::size_t place = 0; place < arrays.size(); ++place) parameters += fmt::format(", Pack* array{}", place);
  for (std::size_t place = 0; place < tables.size(); ++place) parameters += fmt::format(", const Real* table{}", place);
  for (std::size_t place = 0; place < dials.size(); ++place) parameters += fmt::format(", const double* dial{}", place);

  using fmt::arg;
  text =
      fmt::format(kFrame, arg("real", precision == Precision::kFloat32 ? "float" : "double"),
                  arg("index", cells <= INT32_MAX ? "unsigned" : "unsigned long long"), arg("lanes", cells_per_thread),
                  arg("threads", kBlockThreads), arg("name", kName), arg("functions", functions_for(kernel)),
                  arg("parameters", parameters), arg("before", before), arg("body", body), arg("after", after));
}

}  // namespace sim::pointwise
