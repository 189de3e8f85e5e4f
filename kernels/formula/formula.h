#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/formula/operations.h"

namespace sim::formula {

constexpr std::size_t kMaxLength = 65536;
constexpr int kMaxNesting = 100;

struct Node {
  enum class Kind : std::uint8_t { kNumber, kName, kUniform, kNormal, kOperation };

  Kind kind = Kind::kNumber;
  double number = 0;              ///< kNumber
  std::string name{};             ///< kName
  int place = 0;                  ///< kUniform, kNormal: how many random calls come before it in the text
  Operation operation{};          ///< kOperation
  std::array<int, 3> operands{};  ///< kOperation: indices of earlier nodes

  [[nodiscard]] bool random() const { return kind == Kind::kUniform || kind == Kind::kNormal; }
  [[nodiscard]] std::span<const int> children() const {
    return std::span(operands).first(kind == Kind::kOperation ? signature(operation).operands : 0);
  }
};

/// An expression tree in postfix order: a node follows its operands, and the root is last. A pass over it is a loop.
struct Formula {
  std::vector<Node> nodes;

  static Formula constant(double value) { return {{Node{.number = value}}}; }
  static Formula named(const std::string& name) { return {{Node{.kind = Node::Kind::kName, .name = name}}}; }

  [[nodiscard]] bool uses(std::string_view name) const;
  [[nodiscard]] bool random() const;
};

using Names = std::set<std::string, std::less<>>;
using Values = std::map<std::string, double, std::less<>>;

/// Parses a formula over `names` and `pi`. Refuses anything else, giving the column.
Formula parse(std::string_view text, const Names& names);

/// Refuses a name that a formula could not spell, or that the language has taken.
void check_name(std::string_view name);

/// The formula with `values` in place of their names, and each part that is then constant reduced to a number.
Formula bind(const Formula& formula, const Values& values);

/// The formula with `replacement` wherever it has `name`.
Formula replace(const Formula& formula, std::string_view name, const Formula& replacement);

}  // namespace sim::formula
