#include <fmt/ranges.h>
#include <tao/pegtl.hpp>

#include <algorithm>
#include <charconv>
#include <numbers>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "kernels/formula/formula.h"

namespace sim::formula {
namespace {

namespace peg = tao::pegtl;

const Signature* find_signature(std::string_view spelling) {
  const auto* found = std::ranges::find(kSignatures, spelling, &Signature::spelling);
  return found == std::end(kSignatures) ? nullptr : found;
}

bool is_random(std::string_view name) { return name == "uniform" || name == "normal"; }

std::vector<std::string_view> function_names() {
  std::vector<std::string_view> names = {"uniform", "normal"};
  for (const Signature& row : kSignatures) {
    if (std::isalpha(row.spelling.front()) != 0) names.push_back(row.spelling);
  }
  std::ranges::sort(names);
  return names;
}

// Grows the tree as the grammar's rules match. Every string_view points into the text.
class Builder {
 public:
  Builder(std::string_view text, const Names& names) : text_(text), names_(names) {}

  [[noreturn]] void refuse_at(const char* where, std::string_view cause) const {
    const std::size_t offset = where - text_.data();
    if (offset == text_.size()) refuse("column {} (the end): {}", offset + 1, cause);
    refuse("column {} (at {}): {}", offset + 1, quote(shorten(text_.substr(offset), 16)), cause);
  }

  void enter(const char* where) {
    if (++depth_ > kMaxNesting) refuse_at(where, fmt::format("nested deeper than the limit of {}", kMaxNesting));
  }
  void leave() { --depth_; }

  void add_number(std::string_view digits) {
    double value = 0;
    if (std::from_chars(digits.begin(), digits.end(), value).ec != std::errc{}) {
      refuse_at(digits.begin(), "this number is outside the range of float64");
    }
    push({.number = value});
  }

  void add_name(std::string_view name) {
    if (name == "pi") {
      push({.number = std::numbers::pi});
    } else if (names_.contains(name)) {
      push({.kind = Node::Kind::kName, .name = std::string(name)});
    } else if (is_random(name) || find_signature(name) != nullptr) {
      refuse_at(name.begin(), fmt::format("{0} is a function: write {0}(...)", name));
    } else {
      refuse_at(name.begin(), fmt::format("unknown name {}; the names are pi, {}", quote(name),
                                          shorten(fmt::to_string(fmt::join(names_, ", ")), 400)));
    }
  }

  void add_operation(Operation operation) {
    Node node{.kind = Node::Kind::kOperation, .operation = operation};
    for (int i = signature(operation).operands - 1; i >= 0; --i) {
      node.operands.at(i) = pending_.back();
      pending_.pop_back();
    }
    push(std::move(node));
  }

  void open_call(std::string_view name) {
    if (names_.contains(name) || name == "pi") {
      refuse_at(name.begin(), fmt::format("{0} is not a function; to multiply, write {0}*(...)", name));
    }
    if (!is_random(name) && find_signature(name) == nullptr) {
      refuse_at(name.begin(), fmt::format("unknown function {}; the functions are {}", quote(name),
                                          fmt::join(function_names(), ", ")));
    }
    calls_.emplace_back(name, pending_.size());
  }

  void close_call() {
    const auto [name, pending_before] = calls_.back();
    calls_.pop_back();
    const Signature* function = find_signature(name);
    const std::size_t expected = function == nullptr ? 0 : function->operands;
    if (const std::size_t given = pending_.size() - pending_before; given != expected) {
      refuse_at(name.begin(),
                fmt::format("{} takes {}, not {}", name, count_of(static_cast<int>(expected), "argument"), given));
    }
    if (function != nullptr) {
      add_operation(function->operation);
    } else {
      push({.kind = name == "uniform" ? Node::Kind::kUniform : Node::Kind::kNormal, .place = random_calls_++});
    }
  }

  Formula take() { return std::move(formula_); }

 private:
  void push(Node node) {
    pending_.push_back(static_cast<int>(formula_.nodes.size()));
    formula_.nodes.push_back(std::move(node));
  }

  std::string_view text_;
  const Names& names_;
  Formula formula_;
  std::vector<int> pending_;  // nodes that are not yet an operand
  std::vector<std::pair<std::string_view, std::size_t>> calls_;
  int depth_ = 0;
  int random_calls_ = 0;
};

// The grammar never backtracks over a rule that has built something: past its first token, a rule matches or refuses.
struct Blank : peg::star<peg::space> {};
template <char... Symbols>
struct Token : peg::seq<peg::string<Symbols...>, Blank> {};

template <class Rule>
struct Nested : Rule {};
template <class Rule>
struct Refusal : peg::success {};
template <class Rule>
struct Required : peg::sor<Rule, Refusal<Rule>> {};
template <Operation, class Symbol, class Operand>
struct Operator : peg::seq<Symbol, Required<Operand>> {};

struct Expression;
struct Unary;
struct Digits : peg::plus<peg::digit> {};
struct Number
    : peg::seq<peg::sor<peg::seq<Digits, peg::opt<peg::one<'.'>, peg::opt<Digits>>>, peg::seq<peg::one<'.'>, Digits>>,
               peg::opt<peg::one<'e', 'E'>, peg::opt<peg::one<'+', '-'>>, Digits>> {};
struct Name : peg::identifier {};
struct FunctionName : peg::seq<peg::identifier, peg::at<Blank, peg::one<'('>>> {};
struct Close : Token<')'> {};
struct Arguments : peg::opt<Expression, peg::star<Token<','>, Required<Expression>>> {};
struct Call : peg::seq<FunctionName, Blank, Token<'('>, Arguments, Required<Close>> {};
struct Group : peg::seq<Token<'('>, Required<Expression>, Required<Close>> {};
struct Primary : peg::seq<peg::sor<Number, Call, Name, Group>, Blank> {};
struct Power : peg::seq<Primary, peg::opt<Operator<Operation::kPower, peg::sor<Token<'^'>, Token<'*', '*'>>, Unary>>> {
};
struct Unary
    : peg::seq<Nested<
          peg::sor<Operator<Operation::kNegate, Token<'-'>, Unary>, peg::seq<Token<'+'>, Required<Unary>>, Power>>> {};
struct Product : peg::seq<Unary, peg::star<peg::sor<Operator<Operation::kMultiply, Token<'*'>, Unary>,
                                                    Operator<Operation::kDivide, Token<'/'>, Unary>>>> {};
struct Sum : peg::seq<Product, peg::star<peg::sor<Operator<Operation::kAdd, Token<'+'>, Product>,
                                                  Operator<Operation::kSubtract, Token<'-'>, Product>>>> {};
struct Comparison
    : peg::sor<Operator<Operation::kLessEqual, Token<'<', '='>, Sum>, Operator<Operation::kLess, Token<'<'>, Sum>,
               Operator<Operation::kGreaterEqual, Token<'>', '='>, Sum>, Operator<Operation::kGreater, Token<'>'>, Sum>,
               Operator<Operation::kEqual, Token<'=', '='>, Sum>,
               Operator<Operation::kNotEqual, Token<'!', '='>, Sum>> {};
struct Unchained : peg::not_at<peg::one<'<', '>', '=', '!'>> {};
struct NoLogic : peg::not_at<peg::sor<peg::one<'&', '|'>, TAO_PEGTL_KEYWORD("and"), TAO_PEGTL_KEYWORD("or")>> {};
struct Expression : peg::seq<Sum, peg::opt<Comparison, Required<Unchained>>, Required<NoLogic>> {};
struct Whole : peg::seq<Blank, Required<Expression>, Required<peg::eof>> {};

template <class Rule>
constexpr std::string_view kComplaint = "expected a number, a name or \"(\"";
template <>
constexpr std::string_view kComplaint<Close> = "expected an operator or \")\"";
template <>
constexpr std::string_view kComplaint<peg::eof> = "expected an operator, such as *";
template <>
constexpr std::string_view kComplaint<Unchained> = "comparisons do not chain: write (a < b) * (b < c)";
template <>
constexpr std::string_view kComplaint<NoLogic> = R"(write (a) * (b) for "and", and max(a, b) for "or")";

template <class Rule>
struct Build : peg::nothing<Rule> {};
template <class Rule>
struct Build<Refusal<Rule>> {
  static void apply(const auto& input, Builder& builder) { builder.refuse_at(input.begin(), kComplaint<Rule>); }
};
template <Operation kOperation, class Symbol, class Operand>
struct Build<Operator<kOperation, Symbol, Operand>> {
  static void apply0(Builder& builder) { builder.add_operation(kOperation); }
};
template <>
struct Build<Number> {
  static void apply(const auto& input, Builder& builder) { builder.add_number(input.string_view()); }
};
template <>
struct Build<Name> {
  static void apply(const auto& input, Builder& builder) { builder.add_name(input.string_view()); }
};
template <>
struct Build<FunctionName> {
  static void apply(const auto& input, Builder& builder) { builder.open_call(input.string_view()); }
};
template <>
struct Build<Call> {
  static void apply0(Builder& builder) { builder.close_call(); }
};

template <class Rule>
struct CountDepth : peg::normal<Rule> {};
template <class Rule>
struct CountDepth<Nested<Rule>> : peg::normal<Nested<Rule>> {
  static void start(const auto& input, Builder& builder) { builder.enter(input.current()); }
  static void success(const auto& /*input*/, Builder& builder) { builder.leave(); }
  static void failure(const auto& /*input*/, Builder& builder) { builder.leave(); }
};

}  // namespace

Formula parse(std::string_view text, const Names& names) {
  if (text.size() > kMaxLength) refuse("{} characters are more than the limit of {}", text.size(), kMaxLength);
  Builder builder(text, names);
  peg::parse<Whole, Build, CountDepth>(peg::memory_input(text, ""), builder);
  return builder.take();
}

void check_name(std::string_view name) {
  if (!peg::parse<peg::seq<peg::identifier, peg::eof>>(peg::memory_input(name, ""))) {
    refuse("{} is not a name: use letters, digits and _, and do not start with a digit", quote(name));
  }
  for (const std::string_view taken : {"x", "y", "z", "t", "pi"}) {
    if (name == taken) refuse("{} already has a meaning in formulas", quote(name));
  }
  if (is_random(name) || find_signature(name) != nullptr) refuse("{} is a function in formulas", quote(name));
}

}  // namespace sim::formula
