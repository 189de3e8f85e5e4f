// The problems that need no judge. `simctl toolkit` writes their answers, as nx*ny little-endian floats.

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "proto/toolkit/library.h"

static const double kTolerance = 1e-3;

struct Cell {
  double u, v, f;
};

// exp(-r^2 / spread), as the 1024th power of a short series.
static double spot(double x, double y, double spread) {
  const double exponent = -(x * x + y * y) / spread / 1024;
  double value = 1;
  for (int order = 12; order > 0; --order) value = 1 + value * exponent / order;
  for (int squaring = 0; squaring < 10; ++squaring) value *= value;
  return value < 1e-20 ? 0 : value;  // or a CPU would crawl through denormal numbers from the first step
}

static struct Cell rotating_disc(double x, double y) {
  return (struct Cell){-2 * M_PI * (y - 0.5), 2 * M_PI * (x - 0.5), spot(x - 0.5, y - 0.75, 0.005)};
}

// On 2 by 1, with the stream function 4 x (1 - x) (2 - x) y (1 - y).
static struct Cell two_eddies(double x, double y) {
  return (struct Cell){4 * x * (1 - x) * (2 - x) * (1 - 2 * y), -4 * (2 - 6 * x + 3 * x * x) * y * (1 - y),
                       spot(x - 0.7, y - 0.3, 0.008) - spot(x - 1.4, y - 0.75, 0.005)};
}

// With the stream function 16 (x (1 - x) y (1 - y))^2.
static struct Cell swirl(double x, double y) {
  const double across = x * (1 - x);
  const double along = y * (1 - y);
  return (struct Cell){32 * across * across * along * (1 - 2 * y), -32 * along * along * across * (1 - 2 * x),
                       spot(x - 0.5, y - 0.72, 0.004) + spot(x - 0.35, y - 0.4, 0.001)};
}

static const struct Practice {
  int nx, ny, nt;
  double width, dt;
  struct Cell (*at)(double x, double y);
} kPractice[kGpucapiPracticeProblems] = {{256, 256, 1280, 1, 0.00078125, rotating_disc},
                                         {512, 192, 1000, 2, 0.002, two_eddies},
                                         {1024, 1024, 800, 1, 0.0025, swirl}};

void gpucapi_pose_practice(struct problem* problem) {
  if (problem->prno < 1 || problem->prno > kGpucapiPracticeProblems)
    gpucapi_stop("tk_init", "there is no problem no %d; the practice problems are 1 to %d", problem->prno,
                 kGpucapiPracticeProblems);
  const struct Practice* practice = &kPractice[problem->prno - 1];
  const double dx = practice->width / practice->nx;
  const double dy = 1.0 / practice->ny;
  *problem = (struct problem){problem->prno, practice->nx,        practice->ny, practice->nt, (float)dx,
                              (float)dy,     (float)practice->dt, NULL,         NULL,         NULL};
  gpucapi_map(problem, -1);
  for (int jy = 0, j = 0; jy < problem->ny; ++jy) {
    for (int jx = 0; jx < problem->nx; ++jx, ++j) {
      const struct Cell cell = practice->at((jx + 0.5) * dx, (jy + 0.5) * dy);
      problem->u[j] = (float)cell.u;
      problem->v[j] = (float)cell.v;
      problem->f[j] = (float)cell.f;
    }
  }
}

static FILE* open_answer(const char* function, const struct problem* problem) {
  static const char kAdvice[] = "run the program in the folder that `simctl toolkit` wrote";
  char name[32];
  snprintf(name, sizeof name, "ans%03d.dat", problem->prno);
  FILE* file = fopen(name, "rb");
  if (file == NULL) gpucapi_stop(function, "%s: %s; %s", name, strerror(errno), kAdvice);
  if (fseek(file, 0, SEEK_END) != 0 || ftell(file) != (long)sizeof(float) * problem->nx * problem->ny ||
      fseek(file, 0, SEEK_SET) != 0)
    gpucapi_stop(function, "%s does not hold %d x %d floats; %s", name, problem->nx, problem->ny, kAdvice);
  return file;
}

void gpucapi_expect_practice_answer(const struct problem* problem) { fclose(open_answer("tk_init", problem)); }

static double larger_magnitude(double largest, double value) {
  const double magnitude = value < 0 ? -value : value;
  return magnitude > largest ? magnitude : largest;
}

void gpucapi_check_practice(const struct problem* problem, const float* answer, struct GpucapiVerdict* verdict) {
  FILE* file = open_answer("tk_answer", problem);
  const char* flaw = NULL;
  double error = 0;
  double scale = 0;
  for (int j = 0; j < problem->nx * problem->ny; ++j) {
    float expected = 0;
    if (fread(&expected, sizeof expected, 1, file) != 1) gpucapi_stop("tk_answer", "cannot read the stored answer");
    if (isnan(answer[j])) flaw = "Not a Number";
    if (isinf(answer[j]) && flaw == NULL) flaw = "Infinity";
    error = larger_magnitude(error, (double)answer[j] - expected);
    scale = larger_magnitude(scale, expected);
  }
  fclose(file);
  verdict->passed = flaw == NULL && error / scale <= kTolerance;
  if (flaw != NULL) {
    snprintf(verdict->line, sizeof verdict->line, "CHECK FAILED!! (%s found)", flaw);
  } else {
    snprintf(verdict->line, sizeof verdict->line, "CHECK %s (max rel error = %g)", verdict->passed ? "OK" : "FAILED!!",
             error / scale);
  }
}
