#pragma once

#include <math.h>  // NOLINT(modernize-deprecated-headers): it makes `exp(a)` float32 for a float

#include <cstdint>
#include <string_view>

#include "kernels/core/portable.h"

// The one table of operations: identifier, spelling, number of operands, value and differential.
// The value is C++ and CUDA over the operands a, b and c. The differential is a formula that may also use their
// differentials da, db and dc, and the result r; its `if(da, ...)` keeps an infinite slope from spoiling a constant.
// Reference keys hash the spellings, so those never change. Comparisons, `min`, `max` and `sign` pass NaN on rather
// than hide it; `if` drops the branch that it does not take. "^2", "0-" and "?" are not in the grammar.
// clang-format off
#define SIM_FORMULA_OPERATIONS(ROW) \
  ROW(kAdd,          "+",     2, a + b,                                  "da + db") \
  ROW(kSubtract,     "-",     2, a - b,                                  "da - db") \
  ROW(kMultiply,     "*",     2, a * b,                                  "da*b + a*db") \
  ROW(kDivide,       "/",     2, a / b,                                  "(da - r*db) / b") \
  ROW(kPower,        "^",     2, pow(a, b),                              "if(da, b*a^(b-1)*da, 0) + if(db, r*log(a)*db, 0)") \
  ROW(kSquare,       "^2",    1, a * a,                                  "2*a*da") \
  ROW(kNegate,       "0-",    1, -a,                                     "-da") \
  ROW(kIsFinite,     "?",     1, fabs(a) * 0 == 0 ? 1 : 0,               "0") \
  ROW(kLess,         "<",     2, a < b ? 1 : a >= b ? 0 : a + b,         "0") \
  ROW(kLessEqual,    "<=",    2, a <= b ? 1 : a > b ? 0 : a + b,         "0") \
  ROW(kGreater,      ">",     2, a > b ? 1 : a <= b ? 0 : a + b,         "0") \
  ROW(kGreaterEqual, ">=",    2, a >= b ? 1 : a < b ? 0 : a + b,         "0") \
  ROW(kEqual,        "==",    2, a == b ? 1 : a < b || a > b ? 0 : a + b, "0") \
  ROW(kNotEqual,     "!=",    2, a == b ? 0 : a < b || a > b ? 1 : a + b, "0") \
  ROW(kIf,           "if",    3, a == 0 ? c : a < 0 || a > 0 ? b : a,    "if(a, db, dc)") \
  ROW(kAbs,          "abs",   1, fabs(a),                                "sign(a)*da") \
  ROW(kSign,         "sign",  1, a > 0 ? 1 : a < 0 ? -1 : a,             "0") \
  ROW(kMin,          "min",   2, a <= b ? a : a > b ? b : a + b,         "if(a <= b, da, db)") \
  ROW(kMax,          "max",   2, a >= b ? a : a < b ? b : a + b,         "if(a >= b, da, db)") \
  ROW(kFloor,        "floor", 1, floor(a),                               "0") \
  ROW(kCeil,         "ceil",  1, ceil(a),                                "0") \
  ROW(kRound,        "round", 1, rint(a),                                "0") \
  ROW(kMod,          "mod",   2, a - b * floor(a / b),                   "da - db*floor(a/b)") \
  ROW(kSqrt,         "sqrt",  1, sqrt(a),                                "if(da, da / (2*r), 0)") \
  ROW(kCbrt,         "cbrt",  1, cbrt(a),                                "if(da, da / (3*r^2), 0)") \
  ROW(kHypot,        "hypot", 2, hypot(a, b),                            "if(r, (a*da + b*db) / r, 0)") \
  ROW(kPow,          "pow",   2, pow(a, b),                              "if(da, b*a^(b-1)*da, 0) + if(db, r*log(a)*db, 0)") \
  ROW(kExp,          "exp",   1, exp(a),                                 "r*da") \
  ROW(kLog,          "log",   1, log(a),                                 "da / a") \
  ROW(kLog2,         "log2",  1, log2(a),                                "da / (a*log(2))") \
  ROW(kLog10,        "log10", 1, log10(a),                               "da / (a*log(10))") \
  ROW(kSin,          "sin",   1, sin(a),                                 "cos(a)*da") \
  ROW(kCos,          "cos",   1, cos(a),                                 "-sin(a)*da") \
  ROW(kTan,          "tan",   1, tan(a),                                 "(1 + r^2)*da") \
  ROW(kAsin,         "asin",  1, asin(a),                                "if(da, da / sqrt(1 - a^2), 0)") \
  ROW(kAcos,         "acos",  1, acos(a),                                "if(da, -da / sqrt(1 - a^2), 0)") \
  ROW(kAtan,         "atan",  1, atan(a),                                "da / (1 + a^2)") \
  ROW(kAtan2,        "atan2", 2, atan2(a, b),                            "(b*da - a*db) / (a^2 + b^2)") \
  ROW(kSinh,         "sinh",  1, sinh(a),                                "cosh(a)*da") \
  ROW(kCosh,         "cosh",  1, cosh(a),                                "sinh(a)*da") \
  ROW(kTanh,         "tanh",  1, tanh(a),                                "(1 - r^2)*da") \
  ROW(kAsinh,        "asinh", 1, asinh(a),                               "da / hypot(a, 1)") \
  ROW(kAcosh,        "acosh", 1, acosh(a),                               "if(da, da / sqrt(a^2 - 1), 0)") \
  ROW(kAtanh,        "atanh", 1, atanh(a),                               "da / (1 - a^2)") \
  ROW(kErf,          "erf",   1, erf(a),                                 "2/sqrt(pi) * exp(-a^2)*da") \
  ROW(kErfc,         "erfc",  1, erfc(a),                                "-2/sqrt(pi) * exp(-a^2)*da")
// clang-format on

namespace sim::formula {

enum class Operation : std::uint8_t {
#define SIM_ROW(identifier, spelling, operands, value, differential) identifier,
  SIM_FORMULA_OPERATIONS(SIM_ROW)
#undef SIM_ROW
};

struct Signature {
  Operation operation;
  std::string_view spelling;
  int operands;
  std::string_view value;
  std::string_view differential;
};

/// In the order of Operation.
inline constexpr Signature kSignatures[] = {
#define SIM_ROW(identifier, spelling, operands, value, differential) \
  {Operation::identifier, spelling, operands, #value, differential},
    SIM_FORMULA_OPERATIONS(SIM_ROW)
#undef SIM_ROW
};

constexpr const Signature& signature(Operation operation) { return kSignatures[static_cast<int>(operation)]; }

/// Calls `use(function)`, where `function(a, b, c)` is the operation. A loop inside `use` is free of dispatch.
template <class Real = double, class Use>
SIM_INLINE void with_function(Operation operation, const Use& use) {
  switch (operation) {
#define SIM_ROW(identifier, spelling, operands, value, differential)                               \
  case Operation::identifier:                                                                      \
    use([](Real a, [[maybe_unused]] Real b, [[maybe_unused]] Real c) -> Real { return (value); }); \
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
