// Each stage adds an increment to a spectrum, so that a steady state and a conserved mean stay as they are.

#include "kernels/phase_field/schemes.h"

#include <cmath>

namespace sim::phase_field {
namespace {

// phi_1(z) = (e^z - 1) / z, and phi_{n+1}(z) = (phi_n(z) - 1 / n!) / z. Those cancel near 0, where a series takes over.
struct Phi {
  explicit Phi(Expr z) {
    constexpr int kLastFactorial = 19;  // 1 / 20! is below rounding
    std::array<Expr, kLastFactorial + 2> series{};
    for (int n = kLastFactorial; n > 0; --n) series.at(n) = 1 / std::tgamma(n + 1) + z * series.at(n + 1);
    const Expr near_zero = magnitude(z) < 1;
    const Expr inverse = 1 / z;
    const Expr closed_first = (apply(pointwise::Operation::kExp, z) - 1) * inverse;
    const Expr closed_second = (closed_first - 1) * inverse;
    first = choose(near_zero, series[1], closed_first);
    second = choose(near_zero, series[2], closed_second);
    third = choose(near_zero, series[3], (closed_second - 0.5) * inverse);
  }

  Expr first;
  Expr second;
  Expr third;
};

class StageBuilder {
 public:
  StageBuilder(const Problem& problem, Plan& plan, Expr length, const Unknown& unknown, const Rate& rate, Array from)
      : problem_(problem), plan_(plan), h_(length), unknown_(unknown), rate_(rate), u_(from) {}

  // The error is the difference from the trapezoidal rule, which costs a second evaluation.
  std::vector<Stage> semi_implicit() {
    const Expr weight = h_ / (1 + h_ * rate_.implicit());
    const Expr increment = weighted_rate(weight, u_);
    if (!problem_.adaptive()) return {result(0, u_, u_ + increment)};
    const Array first = plan_.new_array();
    const Array next = unknown_.state;
    return {leading_to(0, u_, next, u_ + increment, {{first, increment}}),
            result(1, next, next,
                   (weighted_rate(weight, next) - first) / 2 + plan_.coefficient(weight * rate_.implicit()) * first)};
  }

  // Cox and Matthews, 2002. The error is the difference from the first stage.
  std::vector<Stage> etdrk2() {
    const Phi phi(-h_ * rate_.implicit());
    const Array a = plan_.new_array();
    const Array n_u = plan_.new_array();
    const Expr correction = weight(phi.second) * (n(a) - n_u);
    return {leading_to(0, u_, a, relaxed(u_, weight(phi.first), n(u_)), {{n_u, n(u_)}}),
            result(1, a, a + correction, correction)};
  }

  // Cox and Matthews, 2002. The error is the difference from the third stage, which is of second order.
  std::vector<Stage> etdrk4() {
    const Phi phi(-h_ * rate_.implicit());
    const Expr half = weight(Phi(-h_ / 2 * rate_.implicit()).first / 2);
    const Array a = plan_.new_array();
    const Array b = plan_.new_array();
    const Array c = a;
    const Array n_u = plan_.new_array();
    const Array n_middle = plan_.new_array();  // N(a) + N(b) - 2 N(u)
    const Expr next = relaxed(u_, weight(phi.first), n_u) + (weight(2 * phi.second - 4 * phi.third) * n_middle +
                                                             weight(4 * phi.third - phi.second) * (n(c) - n_u));
    return {leading_to(0, u_, a, relaxed(u_, half, n(u_)), {{n_u, n(u_)}}),
            leading_to(0.5, a, b, relaxed(u_, half, n(a)), {{n_middle, n(a) - n_u}}),
            leading_to(0.5, b, c, relaxed(a, half, 2 * n(b) - n_u), {{n_middle, n_middle + (n(b) - n_u)}}),
            result(1, c, next, next - c)};
  }

 private:
  Expr weighted_parts(Expr weight) {
    Expr sum = 0;
    for (const Rate::Part& part : rate_.parts) sum += plan_.coefficient(weight * part.factor) * part.modes;
    return sum;
  }

  Expr weighted_rate(Expr weight, Array at) {
    return weighted_parts(weight) - plan_.coefficient(weight * rate_.decay) * at;
  }
  Expr n(Array at) { return weighted_parts(1) + plan_.coefficient(rate_.added) * at; }
  Expr weight(Expr phi) { return plan_.coefficient(h_ * phi); }
  Expr relaxed(Array from, Expr weight, Expr forcing) {
    return from + weight * (forcing - plan_.coefficient(rate_.implicit()) * from);
  }

  [[nodiscard]] Stage leading_to(double time, Array at, Array next, Expr value,
                                 std::vector<std::pair<Array, Expr>> stores) const {
    stores.insert(stores.end(), {{next, value}, {unknown_.modes, value}});
    return {time, at, {Space::kModes, stores}};
  }

  Stage result(double time, Array at, Expr value, Expr error = 0) {
    const auto* steps = std::get_if<AdaptiveSteps>(&problem_.time);
    if (steps == nullptr) return leading_to(time, at, unknown_.state, value, {});
    // Splitting damps the estimate as much as it slows the field, which must not pass for accuracy.
    const Expr scale = plan_.argument("1 / tolerance", 1 / steps->tolerance) * (1 + rate_.lag(h_));
    const Expr share =
        square(plan_.coefficient(scale * square_root(plan_.parseval_weight(unknown_.field->basis))) * error);
    return leading_to(time, at, unknown_.state, value, {{unknown_.values, share}});
  }

  const Problem& problem_;
  Plan& plan_;
  Expr h_;
  const Unknown& unknown_;
  const Rate& rate_;
  Array u_;
};

}  // namespace

std::vector<Stage> stages_of(const Problem& problem, Plan& plan, Expr length, const Unknown& unknown, const Rate& rate,
                             Array from) {
  StageBuilder builder(problem, plan, length, unknown, rate, from);
  if (problem.scheme == Scheme::kSemiImplicit) return builder.semi_implicit();
  return problem.scheme == Scheme::kEtdrk2 ? builder.etdrk2() : builder.etdrk4();
}

int error_order(Scheme scheme) { return scheme == Scheme::kEtdrk4 ? 3 : 2; }

}  // namespace sim::phase_field
