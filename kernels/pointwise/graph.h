#pragma once

// Arithmetic on whole arrays, cell by cell, written once as expressions. Either device runs it (see kernel.h).

#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "kernels/formula/operations.h"

namespace sim::pointwise {

using formula::Operation;

constexpr int kMaxTerms = 100'000;

struct Term {
  enum class Kind : std::uint8_t {
    kNumber,    ///< part of the code
    kArgument,  ///< a constant that is not part of the code, so that changing it compiles nothing
    kDial,      ///< a number that may change between runs
    kTable,     ///< a value for each position along one axis
    kArray,
    kUniform,  ///< random; its operand is the step
    kNormal,
    kOperation,
  };

  Kind kind = Kind::kNumber;
  Operation operation{};
  std::array<int, 3> operands{};  ///< indices of earlier terms
  std::uint32_t id = 0;           ///< of the dial, table, array or random stream
  int axis = 0;                   ///< kTable
  double value = 0;               ///< kNumber, kArgument

  // What its value depends on.
  bool by_cell = false;
  bool by_dial = false;

  [[nodiscard]] bool constant() const { return !by_cell && !by_dial; }
  [[nodiscard]] bool random() const { return kind == Kind::kUniform || kind == Kind::kNormal; }
  [[nodiscard]] std::span<const int> children() const {
    return std::span(operands).first(kind == Kind::kOperation ? signature(operation).operands
                                                              : static_cast<int>(random()));
  }
};

class Graph;

/// A term of a graph, or a plain number. Borrows the graph.
class Expr {
 public:
  Expr(double number = 0) : number_(number) {}  // NOLINT(google-explicit-constructor): numbers mix with expressions
  Expr(Graph& graph, int index) : graph_(&graph), index_(index) {}

  /// Null for a plain number.
  [[nodiscard]] Graph* graph() const { return graph_; }
  [[nodiscard]] Term term() const;
  /// Whether it is this number whatever the arguments.
  [[nodiscard]] bool is(double number) const { return graph_ == nullptr && number_ == number; }
  /// Whether both are spelt alike.
  [[nodiscard]] bool same_as(const Expr& other) const {
    return graph_ == other.graph_ && index_ == other.index_ && number_ == other.number_;
  }

 private:
  friend class Graph;

  Graph* graph_ = nullptr;
  int index_ = 0;
  double number_ = 0;
};

/// Holds each distinct term once. Refuses more than kMaxTerms.
class Graph {
 public:
  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  /// Arguments of different names stay apart even where their values agree, so that the code does not depend on them.
  Expr argument(const std::string& name, double value);
  Expr dial(int id);
  Expr table(int id, int axis);
  Expr array(int id);
  /// `kind` is kUniform or kNormal.
  Expr random(Term::Kind kind, std::uint32_t stream, Expr step);
  /// The operation just as given, or an argument if all its operands are constant. apply() also simplifies.
  Expr operation(Operation operation, const std::array<Expr, 3>& operands);

  [[nodiscard]] const Term& term(int index) const { return terms_[index]; }
  [[nodiscard]] Expr at(int index);
  [[nodiscard]] int index_of(Expr expr);

  /// The indices of the terms that the roots need, each after its operands.
  [[nodiscard]] std::vector<int> needed_by(std::span<const Expr> roots);

 private:
  using Key = std::tuple<Term::Kind, Operation, std::array<int, 3>, std::uint32_t, std::uint64_t, std::string>;

  int add(const Term& term, const std::string& name = "");

  std::vector<Term> terms_;
  std::map<Key, int> indices_;
};

/// Whether float32 holds the number to its full precision.
inline bool fits_float32(double value) { return !std::isnormal(value) || std::isnormal(static_cast<float>(value)); }

/// An operation, with constants folded, identities such as 1*a and 0*a removed, and small whole powers multiplied out.
Expr apply(Operation operation, Expr a, Expr b = 0, Expr c = 0);

inline Expr operator+(Expr a, Expr b) { return apply(Operation::kAdd, a, b); }
inline Expr operator-(Expr a, Expr b) { return apply(Operation::kSubtract, a, b); }
inline Expr operator*(Expr a, Expr b) { return apply(Operation::kMultiply, a, b); }
inline Expr operator/(Expr a, Expr b) { return apply(Operation::kDivide, a, b); }
inline Expr operator<(Expr a, Expr b) { return apply(Operation::kLess, a, b); }
inline Expr operator-(Expr a) { return apply(Operation::kNegate, a); }
inline Expr& operator+=(Expr& a, Expr b) { return a = a + b; }
inline Expr& operator*=(Expr& a, Expr b) { return a = a * b; }

inline Expr square(Expr a) { return apply(Operation::kSquare, a); }
inline Expr square_root(Expr a) { return apply(Operation::kSqrt, a); }
inline Expr magnitude(Expr a) { return apply(Operation::kAbs, a); }
inline Expr is_finite(Expr a) { return apply(Operation::kIsFinite, a); }
inline Expr positive_part(Expr a) { return apply(Operation::kMax, a, 0); }
inline Expr choose(Expr condition, Expr then, Expr otherwise) {
  return apply(Operation::kIf, condition, then, otherwise);
}

}  // namespace sim::pointwise
