#include "kernels/advection/first_order.h"

#include "tests/support/advection_case.h"
#include "tests/support/devices.h"

namespace sim::testing {
namespace {

using advection::FirstOrder;

class FirstOrderSchemes : public OnTarget {
 protected:
  // The error of one step of 0.1 in the flow (u, v), at a cell in the middle of a square of 8.
  static double error_in(FirstOrder scheme, double u, double v, double (*ink)(double x, double y)) {
    AdvectionCase given{.nx = 8, .ny = 16, .dx = 1, .dy = 0.5, .dt = 0.1, .steps = 1};
    given.ink = tabulate(given, [&](double x, double y) { return ink(8 * x, 8 * y); });
    given.u.assign(given.ink.size(), u);
    given.v.assign(given.ink.size(), v);
    const auto solver = make_first_order_solver(problem_of(given), scheme, GetParam().device, arrays_of(given));
    solver->advance({});
    const std::vector<double> after = ink_of(*solver);
    EXPECT_FLOAT_EQ(after[8 + 1], given.ink[8 + 1]) << "the frame";
    return after[8 * 6 + 3] - ink(3.5 - 0.1 * u, 3.25 - 0.1 * v);
  }
};

INSTANTIATE_TEST_SUITE_P(, FirstOrderSchemes, float64_targets(), ::testing::PrintToStringParamName());

TEST_P(FirstOrderSchemes, HaveTheErrorsOfTheirTaylorSeries) {
  for (const auto& [u, v] : {std::pair{3.0, 2.0}, {-3.0, 2.0}, {3.0, -2.0}, {-3.0, -2.0}}) {
    for (const FirstOrder scheme : {FirstOrder::kUpwind, FirstOrder::kBilinear}) {
      EXPECT_NEAR(error_in(scheme, u, v, [](double x, double y) { return 2 * x - y; }), 0, 1e-5);
      EXPECT_NEAR(error_in(scheme, u, v, [](double x, double /*y*/) { return x * x; }), 0.3 * (1 - 0.3), 1e-5);
      EXPECT_NEAR(error_in(scheme, u, v, [](double x, double y) { return x * y; }),
                  scheme == FirstOrder::kBilinear ? 0 : -0.01 * u * v, 1e-5);
    }
  }
}

}  // namespace
}  // namespace sim::testing
