#pragma once

#include <cmath>
#include <cstdint>
#include <string_view>

#include "kernels/core/portable.h"

// The one table of operations: identifier, spelling, number of operands, and value from the operands a, b and c.
// Reference keys hash the spellings, so those never change. Comparisons, `min`, `max` and `sign` pass NaN on rather
// than hide it; `if` drops the branch that it does not take.
// clang-format off
#define SIM_FORMULA_OPERATIONS(ROW)                                  \
  ROW(kAdd,          "+",     2, a + b)                              \
  ROW(kSubtract,     "-",     2, a - b)                              \
  ROW(kMultiply,     "*",     2, a * b)                              \
  ROW(kDivide,       "/",     2, a / b)                              \
  ROW(kPower,        "^",     2, pow(a, b))                          \
  ROW(kSquare,       "^2",    1, a * a)                              \
  ROW(kNegate,       "0-",    1, -a)                                 \
  ROW(kLess,         "<",     2, a < b ? 1 : a >= b ? 0 : a + b)     \
  ROW(kLessEqual,    "<=",    2, a <= b ? 1 : a > b ? 0 : a + b)     \
  ROW(kGreater,      ">",     2, a > b ? 1 : a <= b ? 0 : a + b)     \
  ROW(kGreaterEqual, ">=",    2, a >= b ? 1 : a < b ? 0 : a + b)     \
  ROW(kEqual,        "==",    2, a == b ? 1 : a < b || a > b ? 0 : a + b) \
  ROW(kNotEqual,     "!=",    2, a == b ? 0 : a < b || a > b ? 1 : a + b) \
  ROW(kIf,           "if",    3, a == 0 ? c : a < 0 || a > 0 ? b : a) \
  ROW(kAbs,          "abs",   1, fabs(a))                            \
  ROW(kSign,         "sign",  1, a > 0 ? 1 : a < 0 ? -1 : a)         \
  ROW(kMin,          "min",   2, a <= b ? a : a > b ? b : a + b)     \
  ROW(kMax,          "max",   2, a >= b ? a : a < b ? b : a + b)     \
  ROW(kFloor,        "floor", 1, floor(a))                           \
  ROW(kCeil,         "ceil",  1, ceil(a))                            \
  ROW(kRound,        "round", 1, rint(a))                            \
  ROW(kMod,          "mod",   2, a - b * floor(a / b))               \
  ROW(kSqrt,         "sqrt",  1, sqrt(a))                            \
  ROW(kCbrt,         "cbrt",  1, cbrt(a))                            \
  ROW(kHypot,        "hypot", 2, hypot(a, b))                        \
  ROW(kPow,          "pow",   2, pow(a, b))                          \
  ROW(kExp,          "exp",   1, exp(a))                             \
  ROW(kLog,          "log",   1, log(a))                             \
  ROW(kLog2,         "log2",  1, log2(a))                            \
  ROW(kLog10,        "log10", 1, log10(a))                           \
  ROW(kSin,          "sin",   1, sin(a))                             \
  ROW(kCos,          "cos",   1, cos(a))                             \
  ROW(kTan,          "tan",   1, tan(a))                             \
  ROW(kAsin,         "asin",  1, asin(a))                            \
  ROW(kAcos,         "acos",  1, acos(a))                            \
  ROW(kAtan,         "atan",  1, atan(a))                            \
  ROW(kAtan2,        "atan2", 2, atan2(a, b))                        \
  ROW(kSinh,         "sinh",  1, sinh(a))                            \
  ROW(kCosh,         "cosh",  1, cosh(a))                            \
  ROW(kTanh,         "tanh",  1, tanh(a))                            \
  ROW(kAsinh,        "asinh", 1, asinh(a))                           \
  ROW(kAcosh,        "acosh", 1, acosh(a))                           \
  ROW(kAtanh,        "atanh", 1, atanh(a))                           \
  ROW(kErf,          "erf",   1, erf(a))                             \
  ROW(kErfc,         "erfc",  1, erfc(a))
// clang-format on

namespace sim::formula {

enum class Operation : std::uint8_t {
#define SIM_ROW(identifier, spelling, operands, value) identifier,
  SIM_FORMULA_OPERATIONS(SIM_ROW)
#undef SIM_ROW
};

struct Signature {
  Operation operation;
  std::string_view spelling;
  int operands;
};

/// In the order of Operation.
inline constexpr Signature kSignatures[] = {
#define SIM_ROW(identifier, spelling, operands, value) {Operation::identifier, spelling, operands},
    SIM_FORMULA_OPERATIONS(SIM_ROW)
#undef SIM_ROW
};

constexpr const Signature& signature(Operation operation) { return kSignatures[static_cast<int>(operation)]; }

/// Calls `use(function)`, where `function(a, b, c)` is the operation. A loop inside `use` is free of dispatch.
template <class Use>
SIM_INLINE void with_function(Operation operation, const Use& use) {
  switch (operation) {
#define SIM_ROW(identifier, spelling, operands, value)                                                     \
  case Operation::identifier:                                                                              \
    use([](double a, [[maybe_unused]] double b, [[maybe_unused]] double c) -> double { return (value); }); \
    break;
    SIM_FORMULA_OPERATIONS(SIM_ROW)
#undef SIM_ROW
  }
}

SIM_INLINE double apply(Operation operation, double a, double b, double c) {
  double result = 0;
  with_function(operation, [&](auto function) { result = function(a, b, c); });
  return result;
}

}  // namespace sim::formula
