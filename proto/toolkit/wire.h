#pragma once

// Between libgpucapi and the judge, as the packets of a Unix socket. The judge trusts nothing that it is sent.
//
//   tk_init    sends kGpucapiInit.    The judge starts the clock, and sends GpucapiInputs with two files in memory:
//                                     u, v and f one after the other, and room for the answer.
//   tk_answer  fills the second file, and sends kGpucapiAnswer. The judge seals that file against writing, stops the
//                                     clock, and sends GpucapiVerdict.

/// Holds the socket's descriptor, in a judged run.
#define GPUCAPI_JUDGE_VARIABLE "GPUCAPI_JUDGE"

enum { kGpucapiInit = 1, kGpucapiAnswer = 2 };  // NOLINT(performance-enum-size): C

struct GpucapiRequest {
  int kind;
  int prno;
};

/// If another problem was asked for, it has only the right `prno`, and no files.
struct GpucapiInputs {
  int prno, nx, ny, nt;
  float dx, dy, dt;
};

struct GpucapiVerdict {
  double seconds;
  int passed;
  char line[100];
};
