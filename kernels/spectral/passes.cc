#include "kernels/spectral/passes.h"

#include <algorithm>
#include <set>

namespace sim::spectral {
namespace {

using fft::Direction;

// A larger formula is bound by its arithmetic, and would crowd the transform out of the registers.
constexpr std::size_t kMostTermsToFuse = 200;

// Along x, cells lie between an inverse and a forward leg. Along the other axes, modes lie between the opposite two.
Direction first_direction(int axis) { return axis == 0 ? Direction::kInverse : Direction::kForward; }

Pass pass_of(const Leg& leg) {
  if (leg.direction == first_direction(leg.axis)) return {.first = leg, .carried = leg.to, .axis = leg.axis};
  return {.second = leg, .carried = leg.from, .axis = leg.axis};
}

std::vector<Pass> unfused(const Action& action, int dimensions) {
  std::vector<Pass> passes;
  if (const auto* forward = std::get_if<Forward>(&action)) {
    for (int axis = 0; axis < dimensions; ++axis) {
      const Array from = axis == 0 ? forward->values : forward->modes;
      passes.push_back(pass_of({axis, Direction::kForward, from.id(), forward->modes.id()}));
    }
  } else if (const auto* inverse = std::get_if<Inverse>(&action)) {
    for (int axis = dimensions - 1; axis >= 0; --axis) {
      const Array to = axis == 0 ? inverse->values : inverse->modes;
      passes.push_back(pass_of({axis, Direction::kInverse, inverse->modes.id(), to.id()}));
    }
  } else {
    passes.push_back({.action = &action});
  }
  return passes;
}

class Fuser {
 public:
  Fuser(const std::vector<Pass>& passes, Plan& plan) : plan_(plan) {
    for (const Pass& pass : passes) slots_.push_back({pass, arrays_of(pass)});
  }

  std::vector<Pass> fuse() {
    for (int place = 0; place < std::ssize(slots_); ++place) {
      if (const auto* assign = std::get_if<Assign>(slots_[place].pass.action)) fuse_at(place, *assign);
    }
    std::vector<Pass> passes;
    for (const auto& [pass, arrays] : slots_) {
      if (pass.action != nullptr || pass.carried) passes.push_back(pass);
    }
    return passes;
  }

 private:
  struct Slot {
    Pass pass;
    std::set<int> arrays;  // all that it reads or writes
  };

  [[nodiscard]] std::set<int> arrays_of(const Pass& pass) const {
    if (const std::optional<Leg> leg = pass.first ? pass.first : pass.second) return {leg->from, leg->to};
    if (const auto* assign = std::get_if<Assign>(pass.action)) return plan_.kernel_of(*assign).arrays();
    if (const auto* symmetry = std::get_if<MakeHermitian>(pass.action)) return {symmetry->modes.id()};
    if (const auto* slope = std::get_if<Differentiate>(pass.action)) return {slope->from.id(), slope->to.id()};
    if (const auto* extremes = std::get_if<Extremes>(pass.action)) return {extremes->cells.id()};
    return {};
  }

  // The nearest slot on one side that uses the array.
  Slot* user_of(int array, int place, int side) {
    for (place += side; place >= 0 && place < std::ssize(slots_); place += side) {
      if (slots_[place].arrays.contains(array)) return &slots_[place];
    }
    return nullptr;
  }

  // The leg on one side that fills or empties the array, if nothing in between keeps it from moving here.
  Slot* leg_for(int array, int axis, int place, int side) {
    Slot* const slot = user_of(array, place, side);
    if (slot == nullptr || slot->pass.action != nullptr || slot->pass.carried != array || slot->pass.axis != axis)
      return nullptr;
    if (!(side < 0 ? slot->pass.first : slot->pass.second)) return nullptr;
    for (const int other : slot->arrays) {
      // Rows of cells and of modes differ in length, so blocks that used an array as both would race.
      if (other != array && (slots_[place].arrays.contains(other) || user_of(other, place, side) != slot))
        return nullptr;
    }
    return slot;
  }

  void fuse_at(int place, const Assign& assign) {
    if (plan_.kernel_of(assign).terms.size() > kMostTermsToFuse) return;
    Slot& own = slots_[place];
    own.pass.axis = assign.space == Space::kCells ? 0 : plan_.grid().dimensions - 1;
    std::array<Slot*, 2> best{};
    for (const auto& [array, value] : assign.stores) {
      const std::array legs = {leg_for(array.id(), own.pass.axis, place, -1),
                               leg_for(array.id(), own.pass.axis, place, 1)};
      if (std::ranges::count(legs, nullptr) >= std::ranges::count(best, nullptr)) continue;
      best = legs;
      own.pass.carried = array.id();
    }
    if (best[0] != nullptr) own.pass.first = best[0]->pass.first;
    if (best[1] != nullptr) own.pass.second = best[1]->pass.second;
    for (Slot* const taken : best) {
      if (taken != nullptr) own.arrays.merge(std::exchange(*taken, {}).arrays);
    }
  }

  Plan& plan_;
  std::vector<Slot> slots_;
};

}  // namespace

Passes::Passes(const Routine& routine, Plan& plan) : dimensions(plan.grid().dimensions) {
  std::vector<Pass> turn;
  bool leading = true;
  for (const Action& action : routine) {
    leading = leading && std::holds_alternative<Inverse>(action);
    for (const Pass& pass : unfused(action, dimensions)) (leading && pass.axis > 0 ? opening : turn).push_back(pass);
  }
  for (Pass pass : opening) {
    if (pass.second) pass.second->of_next_run = true;
    turn.push_back(pass);
  }
  middle = Fuser(turn, plan).fuse();
  for (Pass pass : middle) {
    if (pass.second && pass.second->of_next_run) pass.second.reset();
    if (pass.first || pass.action != nullptr || pass.second) closing.push_back(pass);
  }
}

std::vector<Pass> Passes::of(const Action& action) const {
  const auto fused = std::ranges::find(middle, &action, &Pass::action);
  if (fused == middle.end()) return unfused(action, dimensions);
  return {{.action = &action, .carried = fused->carried, .axis = fused->axis}};
}

}  // namespace sim::spectral
