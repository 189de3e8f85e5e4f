#include "server/runner/tuner.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/core/fail.h"
#include "kernels/core/pulse.h"
#include "kernels/core/stopwatch.h"
#include "kernels/field/digests.h"

namespace sim {
namespace {

constexpr double kLapSeconds = 0.01;
constexpr std::size_t kTimedLaps = 3;
constexpr std::size_t kLikeliestVariants = 6;
constexpr double kLeastGain = 0.02;  // over the default; less could be noise

// The steps at which the clock is read: laps double until they are long enough to time.
std::vector<std::int64_t> plan_stops(Solver& solver) {
  std::vector<std::int64_t> stops;
  std::int64_t lap = solver.steps_per_pass();
  for (std::size_t long_laps = 0; long_laps < kTimedLaps && !solver.finished();) {
    const Stopwatch watch;
    solver.advance({.step = solver.now().step + lap});
    stops.push_back(solver.now().step);
    if (long_laps > 0 || (stops.size() > 1 && watch.seconds() >= kLapSeconds)) {
      ++long_laps;
    } else {
      lap *= 2;
    }
  }
  return stops;
}

struct Outcome {
  double seconds = std::numeric_limits<double>::infinity();  // a step, in the best of the last laps
  std::string digests;
};

Outcome run_to(const std::vector<std::int64_t>& stops, Solver& solver) {
  Outcome outcome;
  for (std::size_t lap = 0; lap < stops.size() && !solver.finished(); ++lap) {
    const std::int64_t first = solver.now().step;
    const Stopwatch watch;
    solver.advance({.step = stops[lap]});
    show_life();
    if (lap + kTimedLaps >= stops.size())
      outcome.seconds = std::min(outcome.seconds, watch.seconds() / static_cast<double>(solver.now().step - first));
  }
  for (const auto& [name, field] : solver.fields()) outcome.digests += digest_of(*field);
  return outcome;
}

bool is_about_the_problem(const Error& error) {
  return error.reason() == Reason::kInvalidInput || error.reason() == Reason::kBlowUp;
}

// Times whichever variant `make` uses now.
KernelChoice::Trial try_variant(const std::string& name, const Tuner::MakeSolver& make,
                                const std::vector<std::int64_t>& stops, const Outcome& by_default) try {
  const Outcome outcome = run_to(stops, *make());
  return {name, outcome.seconds, outcome.digests == by_default.digests ? "" : "it gives other bits than the default"};
} catch (const Error& error) {
  if (!is_about_the_problem(error) && error.reason() != Reason::kOutOfMemory) throw;
  return {name, 0, error.what()};
}

const std::string& fastest(const std::vector<KernelChoice::Trial>& trials) {
  const KernelChoice::Trial* best = &trials.front();
  for (const KernelChoice::Trial& trial : trials) {
    if (trial.rejection.empty() && trial.seconds < std::min(best->seconds, (1 - kLeastGain) * trials.front().seconds))
      best = &trial;
  }
  return best->variant;
}

// Such as "4096x2048": each side to the nearest power of two.
std::string size_class_of(const Extent& cells) {
  std::string text;
  for (const int side : std::span(cells).first(cells[2] > 1 ? 3 : 2))
    text += fmt::format("{}{}", text.empty() ? "" : "x", std::int64_t{1} << std::lround(std::log2(side)));
  return text;
}

}  // namespace

std::size_t Tuner::choose(const Variants& variants) {
  const KernelChoice by_default{variants.kernel, variants.precision, size_class_of(variants.cells),
                                variants.names.at(0)};
  const auto same_key = [&](const KernelChoice& other) {
    return other.kernel == by_default.kernel && other.precision == by_default.precision &&
           other.size_class == by_default.size_class;
  };
  auto kernel = std::ranges::find_if(kernels_, same_key, &Kernel::choice);
  if (kernel == kernels_.end()) {
    kernel = kernels_.insert(kernel, {by_default, variants.names});
    const auto known = std::ranges::find_if(remembered_, same_key);
    if (known != remembered_.end() && std::ranges::count(variants.names, known->variant) > 0) {
      kernel->choice.variant = known->variant;
      kernel->choice.source = KernelChoice::Source::kRemembered;
    }
  }
  const auto name = std::ranges::find(variants.names, kernel->choice.variant);
  return name == variants.names.end() ? 0 : name - variants.names.begin();
}

bool Tuner::has_untuned() const {
  return std::ranges::any_of(kernels_, [](const Kernel& kernel) {
    return kernel.choice.source == KernelChoice::Source::kDefault && kernel.names.size() > 1;
  });
}

void Tuner::tune(const MakeSolver& make, Effort effort, const std::function<bool()>& cancelled) {
  if (kernels_.empty()) return;
  const std::vector<Kernel> before = kernels_;
  try {
    const std::vector<std::int64_t> stops = plan_stops(*make());
    for (std::size_t index = 0; index < before.size() && !stops.empty(); ++index) {
      std::span<const std::string> names = before[index].names;
      if (effort == Effort::kLikeliest) {
        if (before[index].choice.source != KernelChoice::Source::kDefault) continue;
        names = names.first(std::min(names.size(), kLikeliestVariants));
      }
      kernels_[index].choice.variant = names.front();
      const Outcome by_default = run_to(stops, *make());
      std::vector<KernelChoice::Trial> trials = {{names.front(), by_default.seconds}};
      for (const std::string& name : names.subspan(1)) {
        if (cancelled()) fail(Reason::kCancelled, "cancelled while tuning");
        kernels_[index].choice.variant = name;
        trials.push_back(try_variant(name, make, stops, by_default));
      }
      KernelChoice& choice = kernels_[index].choice;
      choice.variant = fastest(trials);
      choice.source = KernelChoice::Source::kTuned;
      choice.trials = std::move(trials);
    }
  } catch (const Error& error) {
    kernels_ = before;
    if (!is_about_the_problem(error)) throw;
  }
}

std::vector<KernelChoice> Tuner::choices() const {
  std::vector<KernelChoice> all(kernels_.size());
  std::ranges::transform(kernels_, all.begin(), &Kernel::choice);
  return all;
}

}  // namespace sim
