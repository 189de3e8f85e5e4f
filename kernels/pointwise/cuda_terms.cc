#include "kernels/pointwise/cuda_terms.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <set>

namespace sim::pointwise {
namespace {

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

// Where `id` is in `ids`, which gains it if it is new.
std::size_t place_of(std::uint32_t id, std::vector<std::uint32_t>& ids) {
  if (std::ranges::count(ids, id) == 0) ids.push_back(id);
  return std::ranges::find(ids, id) - ids.begin();
}

const char* type_of(const Term& term) { return term.by_cell ? "Real" : "double"; }

std::string value_of(const Term& term, CudaTerms& source) {
  switch (term.kind) {
    case Term::Kind::kNumber:
      return fmt::format("__longlong_as_double({:#x}ull)", std::bit_cast<std::uint64_t>(term.value));
    case Term::Kind::kArgument:
      source.arguments.push_back(term.value);
      return fmt::format("arguments[{}]", source.arguments.size() - 1);
    case Term::Kind::kDial: return fmt::format("*dial{}", place_of(term.id, source.dials));
    case Term::Kind::kTable: {
      const std::size_t place = place_of(term.id, source.tables);
      if (place == source.table_axes.size()) source.table_axes += "xyz"[term.axis];
      return fmt::format("tabled{}.at[lane]", place);
    }
    case Term::Kind::kArray: return fmt::format("in{}.at[lane]", place_of(term.id, source.arrays));
    case Term::Kind::kUniform:
    case Term::Kind::kNormal:
      return fmt::format("{}(draw(seed, {}u, t{}, first_cell + cell))",
                         term.kind == Term::Kind::kUniform ? "uniform" : "normal", term.id, term.operands[0]);
    case Term::Kind::kOperation: break;
  }
  return fmt::format("operation{}<{}>(t{})", static_cast<int>(term.operation), type_of(term),
                     fmt::join(term.children(), ", t"));
}

}  // namespace

std::string cuda_functions_for(std::span<const Term> terms) {
  std::set<Operation> used;
  for (const Term& term : terms) {
    if (term.kind == Term::Kind::kOperation) used.insert(term.operation);
  }
  std::string text = std::ranges::any_of(terms, &Term::random) ? kRandom : "";
  for (const Operation operation : used) {
    text += fmt::format("template <class T> __device__ T operation{}(T a, T b = 0, T c = 0) {{ return {}; }}\n",
                        static_cast<int>(operation), signature(operation).value);
  }
  return text;
}

CudaTerms::CudaTerms(const Kernel& kernel, Precision precision) : functions(cuda_functions_for(kernel.terms)) {
  kernel.check_range(precision);
  for (std::size_t index = 0; const Term& term : kernel.terms) {
    (term.by_cell ? by_cell : uniform) +=
        fmt::format("  const {} t{} = {};\n", type_of(term), index++, value_of(term, *this));
  }
  arrays_read = arrays.size();
  for (const auto& [array, term] : kernel.stores) stores.push_back({place_of(array, arrays), term});
}

std::vector<std::string> CudaTerms::parameters() const {
  std::vector<std::string> all = {"long long first_cell", "unsigned long long seed"};
  for (std::size_t place = 0; place < arrays.size(); ++place) all.push_back(fmt::format("Real* array{}", place));
  for (std::size_t place = 0; place < tables.size(); ++place) all.push_back(fmt::format("const Real* table{}", place));
  for (std::size_t place = 0; place < dials.size(); ++place) all.push_back(fmt::format("const double* dial{}", place));
  return all;
}

}  // namespace sim::pointwise
