#pragma once

// For the tests' entries, in C: the scheme as it is published.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gpucapi.h"

static void weigh(double a, double weights[4]) {
  weights[0] = -a * (1 - a * a) / 6;
  weights[1] = a * (1 + a) * (2 - a) / 2;
  weights[2] = (1 - a * a) * (2 - a) / 2;
  weights[3] = -a * (1 - a) * (2 - a) / 6;
}

static void solve(const struct problem* p) {
  const size_t bytes = sizeof(float) * p->nx * p->ny;
  float* old = malloc(bytes);
  for (int step = 0; step < p->nt; ++step) {
    memcpy(old, p->f, bytes);
    for (int y = 2; y < p->ny - 2; ++y) {
      for (int j = p->nx * y + 2; j < p->nx * (y + 1) - 2; ++j) {
        const int sx = p->u[j] < 0 ? -1 : 1, sy = p->v[j] < 0 ? -1 : 1;
        double wx[4], wy[4], sum = 0;
        weigh(sx * (double)p->u[j] * p->dt / p->dx, wx);
        weigh(sy * (double)p->v[j] * p->dt / p->dy, wy);
        for (int k = 0; k < 16; ++k)
          sum += wx[k % 4] * wy[k / 4] * old[j + (k % 4 - 2) * sx + (k / 4 - 2) * sy * p->nx];
        p->f[j] = (float)sum;
      }
    }
  }
  free(old);
}
