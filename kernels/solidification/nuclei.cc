#include "kernels/solidification/nuclei.h"

#include <cmath>

#include "kernels/formula/program.h"

namespace sim::solidification {
namespace {

enum class Draw : std::uint8_t { kX, kY, kAngle, kWait };

double draw(const Problem& problem, Draw what, std::int64_t index) {
  const std::uint32_t stream = formula::stream_of("solidification.random_nuclei", static_cast<int>(what));
  return formula::RandomStream{problem.seed, stream}.uniform(index);
}

Nucleus random_nucleus(const Problem& problem, std::int64_t index) {
  const Grid& grid = problem.grid;
  return {{grid.origin[0] + grid.length(0) * draw(problem, Draw::kX, index),
           grid.origin[1] + grid.length(1) * draw(problem, Draw::kY, index)},
          problem.random.radius,
          problem.degrees_between_arms() * draw(problem, Draw::kAngle, index)};
}

}  // namespace

std::vector<Nucleus> first_nuclei(const Problem& problem) {
  std::vector<Nucleus> nuclei = problem.nuclei;
  for (int index = 0; index < problem.random.count; ++index) nuclei.push_back(random_nucleus(problem, index));
  return nuclei;
}

Arrivals::Arrivals(const Problem& problem) : problem_(problem), index_(problem.random.count), due_(wait_for_next()) {}

std::optional<Nucleus> Arrivals::take_due(double time) {
  if (due_ > time) return std::nullopt;
  const Nucleus nucleus = random_nucleus(problem_, index_++);
  due_ += wait_for_next();
  return nucleus;
}

void Arrivals::keep(Archive& archive) {
  if (problem_.random.rate == 0) return;
  archive.keep("arrivals.index", index_);
  archive.keep("arrivals.due", due_);
}

double Arrivals::wait_for_next() const {
  if (problem_.random.rate == 0) return HUGE_VAL;
  return -std::log(draw(problem_, Draw::kWait, index_)) / (problem_.random.rate * problem_.area());
}

}  // namespace sim::solidification
