// The sample: ./main [-cpu] [-bmp] N solves problem N.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "gpucapi.h"

// In gpu.cu.
bool gpu_start();
void gpu_advance(const problem& p, int steps);

namespace {

// The cubic through four values in the order of the flow, a fraction `a` of a cell upwind of `here`.
float cubic(float far, float near, float here, float down, float a) {
  const float third = (far - 3 * near + 3 * here - down) * (1.0F / 6);
  const float second = (near - 2 * here + down) * 0.5F;
  const float first = (-far + 6 * near - 3 * here - 2 * down) * (1.0F / 6);
  return ((third * a + second) * a + first) * a + here;
}

// A frame two cells wide keeps its values.
void cpu_step(const problem& p, const float* f, float* next) {
  const float dt_over_dx = p.dt / p.dx;
  const float dt_over_dy = p.dt / p.dy;
  for (long jy = 2; jy < p.ny - 2; ++jy) {
    for (long j = p.nx * jy + 2; j < p.nx * (jy + 1) - 2; ++j) {
      const long sx = p.u[j] >= 0 ? 1 : -1;
      const long sy = p.v[j] >= 0 ? p.nx : -p.nx;
      const float ax = std::abs(p.u[j]) * dt_over_dx;
      float rows[4];
      for (int row = 0; row < 4; ++row) {
        const float* at = f + j + (row - 2) * sy;
        rows[row] = cubic(at[-2 * sx], at[-sx], at[0], at[sx], ax);
      }
      const float value = cubic(rows[0], rows[1], rows[2], rows[3], std::abs(p.v[j]) * dt_over_dy);
      next[j] = std::abs(value) < 1e-20F ? 0 : value;  // a CPU is very slow with denormal numbers
    }
  }
}

void cpu_advance(const problem& p, int steps) {
  std::vector<float> now(p.f, p.f + static_cast<long>(p.nx) * p.ny);
  std::vector<float> next = now;
  for (int step = 0; step < steps; ++step) {
    cpu_step(p, now.data(), next.data());
    now.swap(next);
  }
  std::copy(now.begin(), now.end(), p.f);
}

void draw(const problem& p, int step) {
  char name[32];
  char palette[] = "Seismic.pal";
  std::snprintf(name, sizeof name, "f%d_%05d.bmp", p.prno, step);
  tk_bmp_r8(p.nx, p.ny, p.f, std::max(512 / std::max(p.nx, p.ny), 1), 1, -1, name, palette);
}

using Advance = void (*)(const problem&, int);

Advance fastest() {
#ifdef WITH_GPU
  if (gpu_start()) return gpu_advance;
#else
  std::fputs("main: built without nvcc, so using the CPU\n", stderr);
#endif
  return cpu_advance;
}

}  // namespace

int main(int argc, char** argv) {
  bool cpu = false;
  bool pictures = false;
  int number = 0;
  for (const std::string& word : std::vector<std::string>(argv + 1, argv + argc)) {
    if (word == "-cpu") {
      cpu = true;
    } else if (word == "-bmp") {
      pictures = true;
    } else if (number = std::atoi(word.c_str()); number <= 0) {
      break;
    }
  }
  if (number <= 0) {
    std::fputs("Usage: ./main [-cpu] [-bmp] N\n  -cpu  do not use the GPU\n  -bmp  draw 9 pictures on the way\n",
               stderr);
    return 2;
  }

  const Advance advance = cpu ? cpu_advance : fastest();  // the GPU may be woken before the clock starts
  problem p;
  tk_init(number, &p);
  const int stride = pictures ? (p.nt + 7) / 8 : p.nt;
  if (pictures) draw(p, 0);
  for (int step = 0; step < p.nt; step += stride) {
    advance(p, std::min(stride, p.nt - step));
    if (pictures) draw(p, std::min(step + stride, p.nt));
  }
  const int failed = tk_answer(number, p.f);
  tk_finalize(number, &p);
  return failed;
}
