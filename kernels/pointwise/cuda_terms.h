#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/pointwise/kernel.h"

namespace sim::pointwise {

/// A kernel's terms as CUDA statements, which set t0, t1 and so on. They hold only the table of operations' own code,
/// numbers and indices: nothing that a user typed, and no argument's value.
///
/// They use `Real`, the parameters, and for the cell: `x`, `y`, `z`, `cell`, and array n's value as `in<n>.at[lane]`.
struct CudaTerms {
  CudaTerms(const Kernel& kernel, Precision precision);

  /// The declarations, of 8 bytes each: first_cell, seed, the address of the arguments, and each array, table and dial.
  [[nodiscard]] std::vector<std::string> parameters() const;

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
  std::vector<std::uint32_t> dials;
};

}  // namespace sim::pointwise
