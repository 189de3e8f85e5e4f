#pragma once

// The parts of libgpucapi. It is C, and uses not even libm, so that -lgpucapi alone links it.

#include "proto/toolkit/gpucapi.h"
#include "proto/toolkit/wire.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Prints "`function`: " and the message, and exits with status 1.
__attribute__((noreturn, format(printf, 2, 3))) void gpucapi_stop(const char* function, const char* format, ...);

/// For a problem that has its sizes: maps u, v and f from a file, or with -1 from fresh memory.
void gpucapi_map(struct problem* problem, int file);
void gpucapi_unmap(const struct problem* problem);

// practice.c

enum { kGpucapiPracticeProblems = 3 };  // NOLINT(performance-enum-size): C

/// Fills in a problem that has its number.
void gpucapi_pose_practice(struct problem* problem);
/// Stops unless the problem's answer is in the working folder.
void gpucapi_expect_practice_answer(const struct problem* problem);
void gpucapi_check_practice(const struct problem* problem, const float* answer, struct GpucapiVerdict* verdict);

// judged.c

/// Returns the file for the answer.
int gpucapi_pose_judged(int judge, struct problem* problem);
void gpucapi_check_judged(int judge, int answer_file, const struct problem* problem, const float* answer,
                          struct GpucapiVerdict* verdict);

#ifdef __cplusplus
}
#endif
