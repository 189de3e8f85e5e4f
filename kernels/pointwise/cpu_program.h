#pragma once

// A kernel laid out for the CPU's interpreter, which computes each instruction for a stretch of cells at a time.

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/pointwise/kernel.h"

namespace sim::pointwise {

/// Where the values of a stretch are: in an array, or in one of a thread's slots.
struct Place {
  bool in_array = false;
  int index = 0;

  bool operator==(const Place&) const = default;
};

struct CpuInstruction {
  enum class Form : std::uint8_t {
    kTerm,  ///< its term's operation, table or random numbers
    kCopy,
    kAddProduct,       ///< a + b*c
    kSubtractProduct,  ///< a - b*c
    kMultiplyProduct,  ///< a * (b*c)
  };

  Form form = Form::kTerm;
  int term = 0;
  Place result;
  std::array<Place, 3> operands{};
};

struct CpuProgram {
  explicit CpuProgram(const Kernel& kernel);

  std::vector<CpuInstruction> instructions;
  /// Terms that are the same in all cells, and the slots that they fill for good.
  std::vector<std::pair<int, int>> shared_terms_and_slots;
  int slot_count = 0;
};

}  // namespace sim::pointwise
