#include "proto/spec/verdict.h"

#include <numbers>

#include "kernels/core/process.h"
#include "kernels/field/npy.h"
#include "tests/support/advection_case.h"
#include "tests/support/failures.h"

namespace sim::testing {
namespace {

using ::testing::ElementsAre;

FieldSet ink(const Shape& shape, const std::vector<double>& values) {
  FieldSet fields;
  fields["ink"] = std::make_unique<HostArray<double>>(shape, values);
  return fields;
}

v1::CheckResult check(const std::vector<double>& answer, const std::vector<double>& reference) {
  return spec::judge(ink({2, 2}, answer), ink({2, 2}, reference), 0.25).check;
}

TEST(Verdict, DividesTheLargestErrorByTheLargestValue) {
  const v1::CheckResult result = check({0.375, -4, 3.5, 0}, {0, -4, 3, 0});
  EXPECT_EQ(result.message(), "CHECK OK (max rel error = 0.125)");
  EXPECT_DOUBLE_EQ(result.rel_l2_error(), 0.625 / 5);
  EXPECT_THAT(result.worst_cell(), ElementsAre(1, 0));
  EXPECT_EQ(result.answer_value(), 3.5);
  EXPECT_EQ(result.reference_value(), 3);
  EXPECT_EQ(check({0, 0, 0, 5}, {0, 0, 0, 4}).message(), "CHECK OK (max rel error = 0.25)");
  EXPECT_EQ(check({0, 0, 0, 4}, {0, 0, 0, 3}).message(), "CHECK FAILED!! (max rel error = 0.333333)");
}

TEST(Verdict, IsAbsoluteAgainstZerosAndHoldsAtAnyScale) {
  EXPECT_EQ(check({0, 0.5, 0, 0}, {0, 0, 0, 0}).max_rel_error(), 0.5);
  for (const double scale : {1e-300, 1e300})
    EXPECT_NEAR(check({3 * scale, 5 * scale, 0, 0}, {3 * scale, 4 * scale, 0, 0}).rel_l2_error(), 0.2, 1e-15);
}

TEST(Verdict, ReportsTheWorstField) {
  FieldSet answer = ink({1}, {1});
  FieldSet reference = ink({1}, {1});
  answer["mass"] = std::make_unique<HostArray<float>>(Shape{1}, std::vector<float>{3});
  reference["mass"] = std::make_unique<HostArray<double>>(Shape{1}, std::vector<double>{2});
  const spec::Judgement judgement = spec::judge(answer, reference, 1e-3);
  EXPECT_EQ(judgement.verdict, v1::Job::MISMATCH);
  EXPECT_EQ(judgement.check.field(), "mass");
  EXPECT_THAT(failure_of([&] { spec::judge(ink({1}, {1}), reference, 1); }), mentions("has a field \"mass\""));
}

TEST(Verdict, RefusesAReferenceThatCannotJudge) {
  EXPECT_THAT(failure_of([] { check({0, 0, 0, 0}, {0, std::nan(""), 0, 0}); }),
              mentions("the reference: NaN at index (0, 1)"));
  EXPECT_THAT(failure_of([] { spec::judge(ink({1, 2}, {0, 0}), ink({2, 1}, {0, 0}), 1); }), mentions("transposed"));
  EXPECT_THAT(failure_of([] { spec::judge(ink({0}, {}), ink({0}, {}), 1); }), mentions("empty"));
  EXPECT_THAT(failure_of([] { spec::judge(ink({1}, {0}), {}, 1); }), mentions("no fields"));
}

// examples/rotating-disc.txtpb, and the reference that is shipped for it.
class RotatingDisc : public ::testing::Test {
 protected:
  static constexpr int kSide = 256;

  RotatingDisc() {
    disc_.ink = tabulate(
        disc_, [](double x, double y) { return std::exp(-(std::pow(x - 0.5, 2) + std::pow(y - 0.75, 2)) / 0.005); });
    disc_.u = tabulate(disc_, [](double, double y) { return -2 * std::numbers::pi * (y - 0.5); });
    disc_.v = tabulate(disc_, [](double x, double) { return 2 * std::numbers::pi * (x - 0.5); });
  }

  [[nodiscard]] spec::Judgement judge(const std::vector<double>& answer,
                                      double tolerance = spec::kDefaultTolerance) const {
    return spec::judge(ink({kSide, kSide}, answer), reference_, tolerance);
  }

  [[nodiscard]] std::vector<double> right_answer_but(int cell, double value) const {
    std::vector<double> answer = all_values(*reference_.at("ink"));
    answer.at(cell) = value;
    return answer;
  }

  // The same scheme with linear interpolation.
  [[nodiscard]] std::vector<double> first_order_answer() const {
    std::vector<double> f = disc_.ink;
    for (int step = 0; step < disc_.steps; ++step) {
      const std::vector<double> old = f;
      for (int y = 2; y < kSide - 2; ++y) {
        for (int cell = y * kSide + 2; cell < (y + 1) * kSide - 2; ++cell) {
          const double a = std::abs(disc_.u[cell]) * disc_.dt / disc_.dx;
          const double b = std::abs(disc_.v[cell]) * disc_.dt / disc_.dy;
          const auto along_x = [&](int at) { return std::lerp(old[at], old[disc_.u[cell] < 0 ? at + 1 : at - 1], a); };
          f[cell] = std::lerp(along_x(cell), along_x(disc_.v[cell] < 0 ? cell + kSide : cell - kSide), b);
        }
      }
    }
    return f;
  }

  AdvectionCase disc_{.nx = kSide, .ny = kSide, .dx = 1.0 / kSide, .dy = 1.0 / kSide, .dt = 1.0 / 1280, .steps = 1280};
  FieldSet reference_ = open_npy_folder(share_folder() / "simserve/examples/references/example-rotating-disc");
};

TEST_F(RotatingDisc, ReferenceIsThePlainLoopsAnswer) {
  const std::vector<double> plain = plain_answer(disc_);
  EXPECT_EQ(judge(plain, 1e-12).verdict, v1::Job::PASSED);
  EXPECT_NEAR(relative_error(plain, disc_.ink), 0.057, 0.0005);
}

TEST_F(RotatingDisc, FailsNaNAndInfinity) {
  std::vector<double> answer = right_answer_but(300, -std::numeric_limits<double>::infinity());
  EXPECT_EQ(judge(answer).check.message(), "CHECK FAILED!! (Infinity found)");
  EXPECT_EQ(judge(answer, 1e300).verdict, v1::Job::MISMATCH);
  answer.back() = std::nan("");
  EXPECT_EQ(judge(answer).check.message(), "CHECK FAILED!! (Not a Number found)");
  EXPECT_THAT(judge(answer).check.worst_cell(), ElementsAre(255, 255));
  EXPECT_EQ(judge(answer, 1e300).verdict, v1::Job::MISMATCH);
}

TEST_F(RotatingDisc, FailsOneWrongFrameCell) {
  const spec::Judgement judgement = judge(right_answer_but(7 * kSide, 0.002));
  EXPECT_EQ(judgement.verdict, v1::Job::MISMATCH);
  EXPECT_THAT(judgement.check.worst_cell(), ElementsAre(7, 0));
}

TEST_F(RotatingDisc, FailsTheUnchangedInput) { EXPECT_EQ(judge(disc_.ink).verdict, v1::Job::MISMATCH); }

TEST_F(RotatingDisc, FailsAFirstOrderAnswer) {
  const spec::Judgement judgement = judge(first_order_answer());
  EXPECT_EQ(judgement.verdict, v1::Job::MISMATCH);
  EXPECT_NEAR(judgement.check.max_rel_error(), 0.5, 0.2);  // smeared, but in the right place
}

}  // namespace
}  // namespace sim::testing
