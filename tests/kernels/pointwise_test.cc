#include <fmt/format.h>

#include <random>

#include "kernels/formula/random.h"
#include "kernels/pointwise/calculus.h"
#include "kernels/pointwise/cuda_source.h"
#include "kernels/spectral/machine.h"
#include "tests/support/devices.h"
#include "tests/support/failures.h"
#include "tests/support/values.h"

#ifdef SIM_WITH_CUDA
#include "kernels/device/cuda_compiler.h"
#include "kernels/device/cuda_library.h"
#endif

namespace sim::testing {
namespace {

using pointwise::Expr;
using pointwise::Term;
using spectral::Array;
using spectral::Assign;
using spectral::Space;

constexpr std::uint64_t kSeed = 0x1234'5678'9abc;
const Grid kGrid{3, {37, 5, 3}, {0.1, 0.2, 1.1}, {0.0213, 0.1371, 0.11}, {}};  // x and y within (0, 1), z above 1

// A formula for each operation, of the variables x and y.
std::vector<std::string> every_operation() {
  std::vector<std::string> all = {"-(x*y)", "if(x < y, x*y, x/y)", "acosh(z + x*y)", "x^-3 * y^7", "2^x", "(x - y)^2"};
  for (const formula::Signature& row : formula::kSignatures) {
    if (std::isalpha(row.spelling.front()) == 0) {
      if (row.operands == 2) all.push_back(fmt::format("(x*z) {} (y*x + 0.1)", row.spelling));
    } else if (row.operands < 3 && row.spelling != "acosh") {
      all.push_back(fmt::format("{}(x*y{})", row.spelling, row.operands == 2 ? ", x - 0.43*y + 0.5" : ""));
    }
  }
  return all;
}

formula::Formula parse_in_space(const std::string& text) { return formula::parse(text, {"x", "y", "z"}); }

// By the interpreter of input fields, on a grid moved along x.
std::vector<double> plainly(const std::string& text, double shift = 0) {
  Grid grid = kGrid;
  grid.origin[0] += shift;
  return all_values(*open_input({"", "", parse_in_space(text)}, grid, {}));
}

Expr expression(spectral::Plan& plan, const std::string& text) {
  return pointwise::translate(parse_in_space(text),
                              [&](const formula::Node& leaf) { return plan.coordinate(leaf.name[0] - 'x'); });
}

class Pointwise : public OnTarget {
 protected:
  std::vector<std::vector<double>> compute(const std::vector<Expr>& values) {
    Assign all{Space::kCells, {}};
    for (const Expr& value : values) all.stores.emplace_back(plan.new_array(), value);
    const auto machine = make_machine(plan, GetParam());
    machine->set_dials(dials);
    machine->run_once({all});
    std::vector<std::vector<double>> results;
    results.reserve(values.size());
    for (const auto& store : all.stores) results.push_back(all_values(*machine->open(store.first)));
    return results;
  }

  spectral::Plan plan{kGrid, kSeed, GetParam().device};
  spectral::Dial step = plan.new_dial();
  std::vector<double> dials = {7};
};

TEST_P(Pointwise, GivesEachOperationsValueAndDerivative) {
  constexpr double kShift = 1e-6;
  const std::vector<std::string> texts = every_operation();
  std::vector<Expr> values;
  for (const std::string& text : texts) {
    values.push_back(expression(plan, text));
    values.push_back(derivative(values.back(), plan.coordinate(0)));
  }
  const auto results = compute(values);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    EXPECT_LT(relative_error(results[2 * i], plainly(texts[i])), by_precision(2e-6, 1e-14)) << texts[i];
    std::vector<double> slope = plainly(texts[i], kShift);
    std::ranges::transform(slope, plainly(texts[i], -kShift), slope.begin(),
                           [](double a, double b) { return (a - b) / (2 * kShift); });
    EXPECT_LT(relative_error(results[2 * i + 1], slope), by_precision(3e-6, 1e-8)) << texts[i];
  }
}

TEST_P(Pointwise, DerivativesStayFiniteWhereTheFormulaIsGuarded) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"if(x > 0.5, (x - 0.5) * log(x - 0.5), 0)", "if(x > 0.5, log(x - 0.5) + 1, 0)"},
      {"sqrt(max(0, x - 0.5))^3", "1.5 * sqrt(max(0, x - 0.5))"},
      {"max(0, x - 0.5)^1.5", "1.5 * sqrt(max(0, x - 0.5))"},
      {"(x - 2)^(y*0 + 3)", "3 * (x - 2)^2"}};
  std::vector<Expr> slopes;
  slopes.reserve(cases.size());
  for (const auto& [text, slope] : cases) slopes.push_back(derivative(expression(plan, text), plan.coordinate(0)));
  for (std::size_t i = 0; const std::vector<double>& result : compute(slopes)) {
    EXPECT_LT(relative_error(result, plainly(cases[i++].second)), by_precision(1e-4, 1e-13)) << i;
  }
}

TEST_P(Pointwise, SimplifyingChangesNoRandomFormula) {
  std::mt19937 random(1);
  const auto pick = [&](const auto& choices) { return choices.at(random() % choices.size()); };
  const std::function<std::string(int)> grow = [&](int depth) -> std::string {
    if (depth == 0) return pick(std::array{"x", "y", "z", "x", "0", "1", "-1", "2", "0.3"});
    const char* form =
        pick(std::array{"({}+{})", "({}-{})", "({}*{})", "({}*-{})", "(-({})/4+{})", "(({})^3-{})", "if({0},{1},{0})"});
    const std::string left = grow(depth - 1);
    return fmt::format(fmt::runtime(form), left, grow(depth / 2));
  };
  std::vector<std::string> texts;
  std::vector<Expr> values;
  while (texts.size() < 100) values.push_back(expression(plan, texts.emplace_back("9 + z*" + grow(3))));
  for (std::size_t i = 0; const std::vector<double>& result : compute(values)) {
    EXPECT_LT(relative_error(result, plainly(texts[i])), by_precision(2e-5, 1e-13)) << texts[i];
    ++i;
  }
}

TEST_P(Pointwise, DrawsTheRandomNumbersOfInputFields) {
  const auto results = compute({plan.graph().random(Term::Kind::kUniform, 0xfedc'ba98, step),
                                plan.graph().random(Term::Kind::kNormal, 5, step + 1)});
  for (int cell = 0; cell < kGrid.cell_count(); ++cell) {
    const double uniform = formula::RandomStream{kSeed, 0xfedc'ba98, 7}.uniform(cell);
    ASSERT_EQ(results[0][cell], by_precision<double>(static_cast<float>(uniform), uniform));
    ASSERT_NEAR(results[1][cell], (formula::RandomStream{kSeed, 5, 8}.normal(cell)), by_precision(3e-6, 1e-14));
  }
}

TEST_P(Pointwise, KeepsTheTimeInFloat64) {
  dials = {1e9 + 0.25};
  EXPECT_EQ(compute({step - 1e9}).front().back(), 0.25);
}

TEST_P(Pointwise, StoresAtOnceAndRepeats) {
  const Array a = plan.new_array();
  const Array b = plan.new_array();
  const auto machine = make_machine(plan, GetParam());
  machine->set_dials(dials);
  machine->run_once({Assign{Space::kCells, {{a, 0}, {b, 1}}}});
  const auto fibonacci = machine->prepare({Assign{Space::kCells, {{b, a + b}, {a, b}}}, spectral::Count{step}});
  fibonacci(19);
  fibonacci(1);
  machine->run_once({Assign{Space::kCells, {{b, step}}}});
  EXPECT_THAT(all_values(*machine->open(a)), ::testing::Each(6765));
  EXPECT_THAT(all_values(*machine->open(b)), ::testing::Each(27));
}

INSTANTIATE_TEST_SUITE_P(, Pointwise, all_targets(), ::testing::PrintToStringParamName());

std::string source_of(pointwise::Graph& graph, Expr value, Precision precision = Precision::kFloat32) {
  const pointwise::Assignment assignment{0, value};
  return pointwise::CudaSource({graph, {&assignment, 1}}, precision, 1).text;
}

TEST(CudaSource, HasNeitherTheNamesNorTheValuesOfArguments) {
  std::set<std::string> sources;
  for (const auto& [name, value] : {std::pair{"rho", 5.0}, {"rho", 1.0}, {"rho", 0.0}, {"asm", 2.0}}) {
    pointwise::Graph graph;
    const Expr c = graph.array(0);
    sources.insert(
        source_of(graph, derivative(graph.argument(name, value) * square(c) * (graph.argument("b", 2) - c), c)));
  }
  EXPECT_EQ(sources.size(), 1);
}

#ifdef SIM_WITH_CUDA
TEST(CudaSource, CompilesForTheOldestCardWithoutAGpu) {
  spectral::Plan plan(kGrid, 0, DeviceKind::kGpu);
  Expr sum = plan.graph().random(Term::Kind::kNormal, 1, plan.new_dial()) * plan.new_array() + HUGE_VAL;
  for (const std::string& text : every_operation()) sum += expression(plan, text);
  for (const Precision precision : {Precision::kFloat32, Precision::kFloat64}) {
    const std::string failure = failure_of([&] { compile_cuda(source_of(plan.graph(), sum, precision), 75); });
    if (failure.starts_with("NO_SUCH_DEVICE")) GTEST_SKIP() << failure;
    EXPECT_EQ(failure, "no error");
  }
}

TEST(CudaLibrary, SaysWhatToDoWhenItIsMissing) {
  EXPECT_THAT(failure_of([] { CudaLibrary("absent", 13); }),
              mentions("NO_SUCH_DEVICE", "libabsent.so.13", "--device cpu"));
}
#endif

TEST(Graph, RefusesToGrowWithoutBound) {
  pointwise::Graph graph;
  Expr value = graph.array(0);
  EXPECT_THAT(failure_of([&] {
                while (true) value = square(value);
              }),
              mentions("INVALID_INPUT", "limit of 100000"));
}

}  // namespace
}  // namespace sim::testing
