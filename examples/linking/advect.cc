// Turns a disc of ink once, without a daemon, and writes ink.npy. `advect gpu` does so on the first GPU.

#include <iostream>

#include "kernels/advection/problem.h"
#include "kernels/field/npy.h"

namespace {

sim::InputField from_formula(const char* name, const char* text) {
  return {name, name, sim::formula::parse(text, {"x", "y"})};
}

}  // namespace

int main(int argc, char** argv) try {
  const sim::advection::Problem problem{
      .grid = {.dimensions = 2, .cells = {256, 256, 1}, .spacing = {1.0 / 256, 1.0 / 256}},
      .time = sim::FixedSteps::counted(0.00078125, 1280),
      .ink = from_formula("ink", "exp(-((x-0.5)^2 + (y-0.75)^2) / 0.005)"),
      .u = from_formula("u", "-2*pi*(y-0.5)"),
      .v = from_formula("v", "2*pi*(x-0.5)")};
  const bool on_gpu = argc > 1 && std::string_view(argv[1]) == "gpu";
  const sim::Target target{on_gpu ? sim::DeviceKind::kGpu : sim::DeviceKind::kCpu, sim::Precision::kFloat32};

  const std::unique_ptr<sim::Solver> solver = sim::advection::make_solver(problem, target, /*open_array=*/{});
  while (!solver->finished()) solver->advance({});
  sim::write_npy("ink.npy", *solver->fields().at("ink"));
  std::cout << "t = " << solver->now().time << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
