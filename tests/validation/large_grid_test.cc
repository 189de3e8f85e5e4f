// More than 2^32 cells, in 70 GB of each device's memory.

#include "tests/support/advection_case.h"
#include "tests/support/devices.h"

namespace sim::testing {
namespace {

class LargeGrid : public OnTarget {};

INSTANTIATE_TEST_SUITE_P(On, LargeGrid,
                         ::testing::Values(Target{DeviceKind::kCpu, Precision::kFloat32},
                                           Target{DeviceKind::kGpu, Precision::kFloat32}),
                         ::testing::PrintToStringParamName());

TEST_P(LargeGrid, ShiftsExactlyAtCourantNumberOne) {
  constexpr std::int64_t kNx = 66'000;
  constexpr std::int64_t kNy = 65'200;
  constexpr std::int64_t kSteps = 9;
  const auto input = [](const char* text) { return InputField{text, text, formula::parse(text, {"x", "y"})}; };
  const Grid grid{2, {kNx, kNy, 1}, {-0.5, -0.5, 0}, {1, 1, 0}, {true, true, false}};
  const advection::Problem problem{grid, FixedSteps::counted(1, kSteps), input("x + 200*y"), input("1"), input("-1")};
  const std::int64_t room = GetParam().device == DeviceKind::kGpu ? free_gpu_bytes() : free_host_bytes();
  if (memory_bytes_of(problem, GetParam().precision) > room) GTEST_SKIP() << "only " << room << " bytes are free";

  const auto solver = make_solver(problem, GetParam(), {});
  solver->advance({});
  const FieldSet fields = solver->fields();
  std::vector<double> row(kNx);
  for (const std::int64_t y :
       {std::int64_t{0}, (std::int64_t{1} << 31) / kNx, (std::int64_t{1} << 32) / kNx, kNy - 20, kNy - 1}) {
    read_values(*fields.at("ink"), y * kNx, std::span(row));
    for (std::int64_t x = 0; x < kNx; ++x)
      ASSERT_EQ(row[x], (x + kNx - kSteps) % kNx + 200 * ((y + kSteps) % kNy)) << x << ", " << y;
  }
  EXPECT_NEAR(solver->observe().series.at(0).value, (kNx - 1) / 2.0 + 100 * (kNy - 1), 1e-4);
}

}  // namespace
}  // namespace sim::testing
