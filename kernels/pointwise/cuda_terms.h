#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "kernels/pointwise/kernel.h"

namespace sim::pointwise {

/// The definitions that the statements of these terms call.
std::string cuda_functions_for(std::span<const Term> terms);

/// A kernel's terms as CUDA statements, which set t0, t1 and so on. They hold only the table of operations' own code,
/// numbers and indices: nothing that a user typed, and no argument's value.
///
/// They use `Real`, `arguments[]`, the parameters, the `cell`, and its values of array and table n as `in<n>.at[lane]`
/// and `tabled<n>.at[lane]`.
struct CudaTerms {
  CudaTerms(const Kernel& kernel, Precision precision);

  /// The declarations, of 8 bytes each: first_cell, seed, and each array, table and dial.
  [[nodiscard]] std::vector<std::string> parameters() const;

  template <class Real>
  [[nodiscard]] std::vector<std::uint64_t> parameter_values(const Bindings<Real>& bindings) const {
    std::vector<std::uint64_t> values = {static_cast<std::uint64_t>(bindings.first_cell), bindings.seed};
    const auto add = [&](const void* address) { values.push_back(std::bit_cast<std::uint64_t>(address)); };
    for (const std::uint32_t id : arrays) add(bindings.arrays[id]);
    for (const std::uint32_t id : tables) add(bindings.tables[id]);
    for (const std::uint32_t id : dials) add(bindings.dials + id);
    return values;
  }

  struct Store {
    std::size_t place;  ///< among the arrays
    int term;
  };

  std::string functions;  ///< that the statements call
  std::string uniform;    ///< the same for all cells
  std::string by_cell;
  std::vector<Store> stores;

  std::vector<double> arguments;
  std::vector<std::uint32_t> arrays;  ///< those that are read come first
  std::size_t arrays_read = 0;
  std::vector<std::uint32_t> tables;
  std::string table_axes;  ///< a letter for each
  std::vector<std::uint32_t> dials;
};

}  // namespace sim::pointwise
