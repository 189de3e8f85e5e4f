#include "kernels/pointwise/cpu_program.h"

#include <algorithm>
#include <map>
#include <set>

namespace sim::pointwise {
namespace {

using Form = CpuInstruction::Form;

// An instruction over terms, before they have places.
struct Step {
  Form form;
  int term;
  std::vector<int> operands;
};

// The form in which an operation takes in a product as its second operand.
Form joined_form(Operation operation) {
  if (operation == Operation::kAdd) return Form::kAddProduct;
  if (operation == Operation::kSubtract) return Form::kSubtractProduct;
  return operation == Operation::kMultiply ? Form::kMultiplyProduct : Form::kTerm;
}

// Each term that varies by cell is a step, but for arrays, and for products that join the one step that uses them.
std::vector<Step> steps_of(const Kernel& kernel) {
  std::vector<int> uses(kernel.terms.size());
  for (const Term& term : kernel.terms) {
    for (const int child : term.children()) ++uses[child];
  }
  for (const Kernel::Store& store : kernel.stores) ++uses[store.term];

  std::vector<Step> steps;
  std::set<int> can_join;
  for (int index = 0; index < std::ssize(kernel.terms); ++index) {
    const Term& term = kernel.terms[index];
    if (!term.by_cell || term.kind == Term::Kind::kArray) continue;
    Step& step = steps.emplace_back(Step{Form::kTerm, index, {}});
    if (term.kind != Term::Kind::kOperation) continue;
    step.operands.assign(term.children().begin(), term.children().end());
    const Form form = joined_form(term.operation);
    const bool commutes = form == Form::kAddProduct || form == Form::kMultiplyProduct;
    if (commutes && !can_join.contains(step.operands[1])) std::swap(step.operands[0], step.operands[1]);
    if (form != Form::kTerm && can_join.contains(step.operands[1])) {
      const std::span<const int> factors = kernel.terms[step.operands[1]].children();
      uses[step.operands[1]] = 0;
      step = {form, index, {step.operands[0], factors.front(), factors.back()}};
    } else if (uses[index] == 1 && (term.operation == Operation::kMultiply || term.operation == Operation::kSquare)) {
      can_join.insert(index);
    }
  }
  std::erase_if(steps, [&](const Step& step) { return uses[step.term] == 0; });
  return steps;
}

class Layout {
 public:
  Layout(const Kernel& kernel, CpuProgram& program) : kernel_(kernel), program_(program), steps_(steps_of(kernel)) {
    for (int time = 0; time < std::ssize(steps_); ++time) {
      for (const int operand : steps_[time].operands) last_use_[operand] = time;
    }
    for (const auto& [array, term] : kernel.stores) stored_to_.emplace(term, array);
    for (int index = 0; index < std::ssize(kernel.terms); ++index) {
      if (kernel.terms[index].kind == Term::Kind::kArray) reader_of_[static_cast<int>(kernel.terms[index].id)] = index;
    }
  }

  void run() {
    // An array that is stored as it is may be overwritten first.
    for (const auto& [array, term] : reader_of_) {
      places_[term] = {true, array};
      if (!stored_to_.contains(term)) continue;
      places_[term] = {false, program_.slot_count++};
      copy({true, array}, places_[term]);
    }
    for (int time = 0; time < std::ssize(steps_); ++time) add(steps_[time], time);
    for (const auto& [array, term] : kernel_.stores) {
      if (place_of(term) != Place{true, array}) copy(place_of(term), {true, array});
    }
  }

 private:
  void copy(Place from, Place to) { program_.instructions.push_back({Form::kCopy, 0, to, {from, from, from}}); }

  Place place_of(int term) {
    const auto [entry, is_shared] = places_.try_emplace(term, Place{false, program_.slot_count});
    if (is_shared) program_.shared_terms_and_slots.emplace_back(term, program_.slot_count++);
    return entry->second;
  }

  void add(const Step& step, int time) {
    CpuInstruction instruction{step.form, step.term, {}, {}};
    std::ranges::transform(step.operands, instruction.operands.begin(), [&](int term) { return place_of(term); });
    for (const int operand : std::set(step.operands.begin(), step.operands.end())) {
      const bool done = last_use_[operand] == time && kernel_.terms[operand].by_cell && !stored_to_.contains(operand);
      if (done && !places_[operand].in_array) free_slots_.push_back(places_[operand].index);
    }
    instruction.result = places_[step.term] = place_for(step.term, time);
    program_.instructions.push_back(instruction);
  }

  // A result goes straight to its array, if nothing will read the old values.
  Place place_for(int term, int time) {
    if (const auto store = stored_to_.find(term); store != stored_to_.end()) {
      const auto reader = reader_of_.find(store->second);
      if (reader == reader_of_.end() || last_use_[reader->second] <= time) return {true, store->second};
    }
    if (free_slots_.empty()) return {false, program_.slot_count++};
    const int slot = free_slots_.back();
    free_slots_.pop_back();
    return {false, slot};
  }

  const Kernel& kernel_;
  CpuProgram& program_;
  std::vector<Step> steps_;
  std::vector<int> last_use_ = std::vector(kernel_.terms.size(), -1);  // by term: an index of steps_
  std::map<int, int> stored_to_;                                       // by term: its first array
  std::map<int, int> reader_of_;                                       // by array: its term
  std::map<int, Place> places_;                                        // by term
  std::vector<int> free_slots_;
};

}  // namespace

CpuProgram::CpuProgram(const Kernel& kernel) { Layout(kernel, *this).run(); }

}  // namespace sim::pointwise
