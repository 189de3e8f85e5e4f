#include "client/contest/toolkit.h"

#include <algorithm>

#include "kernels/advection/stepper.h"
#include "kernels/core/embed.h"
#include "kernels/core/fail.h"
#include "kernels/device/cpu_backend.h"
#include "proto/toolkit/embedded.h"
#include "proto/toolkit/library.h"

namespace sim::client {

SIM_EMBED(sample_makefile, SIM_SAMPLE_FOLDER "/Makefile")
SIM_EMBED(sample_main, SIM_SAMPLE_FOLDER "/main.cc")
SIM_EMBED(sample_kernel, SIM_SAMPLE_FOLDER "/gpu.cu")
SIM_EMBED(sample_palette, SIM_SAMPLE_FOLDER "/Seismic.pal")

namespace {

// In float64, from the floats that a program gets.
std::vector<float> practice_answer(int number) {
  problem posed{};
  posed.prno = number;
  gpucapi_pose_practice(&posed);
  const std::int64_t cells = std::int64_t{posed.nx} * posed.ny;
  std::vector<double> u(posed.u, posed.u + cells);
  std::vector<double> v(posed.v, posed.v + cells);
  std::vector<double> ink(posed.f, posed.f + cells);
  std::vector<double> next = ink;
  gpucapi_unmap(&posed);

  const auto moving = advection::Region::moving_part_of({.dimensions = 2, .cells = {posed.nx, posed.ny, 1}});
  for (std::int64_t cell = 0; cell < cells; ++cell) {
    if (!moving.contains(cell)) u[cell] = v[cell] = 0;
  }
  CpuBackend backend;
  advection::Stepper<CpuBackend, double> stepper(backend, moving);
  for (int step = 0; step < posed.nt; step += stepper.steps_per_pass()) {
    stepper.run({moving, ink.data(), u.data(), v.data(), next.data(), double{posed.dt} / posed.dx,
                 double{posed.dt} / posed.dy, std::min(stepper.steps_per_pass(), posed.nt - step)});
    ink.swap(next);
  }
  return {ink.begin(), ink.end()};
}

bool differs(const fs::path& file, std::string_view contents) {
  return fs::exists(file) &&
         (size_or_zero(file) != std::ssize(contents) || read_file(file, std::ssize(contents)) != contents);
}

}  // namespace

WrittenToolkit write_toolkit(const fs::path& folder, bool replace) {
  fs::create_directories(folder);
  WrittenToolkit result;
  const auto put = [&](const std::string& name, std::string_view contents) {
    write_file(folder / name, contents);
    result.written.push_back(name);
  };
  for (const auto& [name, contents] : toolkit::Files{{"Makefile", sample_makefile()},
                                                     {"main.cc", sample_main()},
                                                     {"gpu.cu", sample_kernel()},
                                                     {"Seismic.pal", sample_palette()}})
    !replace&& differs(folder / name, contents) ? result.kept.push_back(name) : put(name, contents);
  for (const auto& [name, contents] : toolkit::library_files()) put(name, contents);
  for (int number = 1; number <= kGpucapiPracticeProblems; ++number) {
    const std::vector<float> answer = practice_answer(number);
    put(fmt::format("ans{:03}.dat", number),
        {reinterpret_cast<const char*>(answer.data()), sizeof(float) * answer.size()});
  }
  return result;
}

}  // namespace sim::client
