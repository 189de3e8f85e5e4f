#pragma once

// Problems of atoms that a test lays out, and the plain loop over all their pairs.

#include <array>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "proto/spec/messages.h"
#include "tests/support/job_case.h"

namespace sim::testing {

struct AtomCase {
  std::array<double, 3> box;
  std::vector<double> position;
  std::vector<double> velocity{};
  std::vector<double> ids{};

  [[nodiscard]] JobCase job(Target target, const std::string& text, const Changes& changes = {}) const {
    v1::Problem problem = problem_from(text, changes);
    v1::Atoms::Arrays& arrays = *problem.mutable_molecular_dynamics()->mutable_atoms()->mutable_arrays();
    arrays.mutable_box()->Assign(box.begin(), box.end());
    const std::int64_t count = std::ssize(position) / 3;
    const auto stored = [](const char* name, Shape shape) {
      return spec::to_message(StoredArray{name, {.shape = std::move(shape)}});
    };
    *arrays.mutable_position()->mutable_array() = stored("position", {count, 3});
    if (!velocity.empty()) *arrays.mutable_velocity()->mutable_array() = stored("velocity", {count, 3});
    if (!ids.empty()) *arrays.mutable_ids() = stored("ids", {count});
    const std::map<std::string, std::vector<double>> values = {
        {"position", position}, {"velocity", velocity}, {"ids", ids}};
    return {target, problem, [&](const StoredArray& array) {
              return std::make_unique<HostArray<double>>(array.info.shape, values.at(array.digest));
            }};
  }

  /// Calls `visit(first, second, from second to first, distance)` on each pair that is closer than `radius`.
  template <class Visit>
  void for_each_pair(double radius, const Visit& visit) const {
    for (std::size_t first = 0; first < position.size() / 3; ++first) {
      for (std::size_t second = 0; second < first; ++second) {
        std::array<double, 3> apart{};
        for (std::size_t axis = 0; axis < 3; ++axis) {
          apart[axis] = position[3 * first + axis] - position[3 * second + axis];
          apart[axis] -= box[axis] * std::rint(apart[axis] / box[axis]);
        }
        const double squared = apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2];
        if (squared < radius * radius) visit(first, second, apart, std::sqrt(squared));
      }
    }
  }
};

/// In reduced units.
struct AllPairs {
  AllPairs(const AtomCase& atoms, double cutoff, bool force_shifted) : force(atoms.position.size()) {
    const auto energy_at = [](double r) { return 4 * (std::pow(r, -12) - std::pow(r, -6)); };
    const auto force_at = [](double r) { return 48 * std::pow(r, -13) - 24 * std::pow(r, -7); };
    atoms.for_each_pair(cutoff, [&](std::size_t first, std::size_t second, const auto& apart, double r) {
      const double push = force_at(r) - (force_shifted ? force_at(cutoff) : 0);
      energy += energy_at(r) - (force_shifted ? energy_at(cutoff) - (r - cutoff) * force_at(cutoff) : 0);
      virial += r * push;
      for (std::size_t axis = 0; axis < 3; ++axis) {
        force[3 * first + axis] += push * apart[axis] / r;
        force[3 * second + axis] -= push * apart[axis] / r;
      }
    });
  }

  std::vector<double> force;
  double energy = 0;
  double virial = 0;
};

}  // namespace sim::testing
