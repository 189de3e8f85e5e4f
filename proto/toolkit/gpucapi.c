// The order of the three calls, and what they print.

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "proto/toolkit/library.h"

enum Stage { kFresh, kPosed, kAnswered, kEnded };

static enum Stage stage = kFresh;
static struct problem posed;
static pid_t poser;
static int judge = -1;
static int answer_file = -1;
static double start_seconds;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static size_t cells_of(const struct problem* problem) { return (size_t)problem->nx * (size_t)problem->ny; }

void gpucapi_stop(const char* function, const char* format, ...) {
  va_list values;
  fflush(stdout);
  fprintf(stderr, "%s: ", function);
  va_start(values, format);
  vfprintf(stderr, format, values);
  va_end(values);
  fputc('\n', stderr);
  stage = kEnded;
  exit(1);
}

void gpucapi_map(struct problem* problem, int file) {
  const size_t cells = cells_of(problem);
  const int kind = file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
  problem->u = mmap(NULL, 3 * cells * sizeof(float), PROT_READ | PROT_WRITE, kind | MAP_POPULATE, file, 0);
  if (problem->u == MAP_FAILED) gpucapi_stop("tk_init", "there is no memory for u, v and f: %s", strerror(errno));
  problem->v = problem->u + cells;
  problem->f = problem->v + cells;
}

void gpucapi_unmap(const struct problem* problem) { munmap(problem->u, 3 * cells_of(problem) * sizeof(float)); }

static void remark_on_missing_calls(void) {
  if (stage == kEnded || getpid() != poser) return;
  fflush(stdout);
  fprintf(stderr, "gpucapi: the program ended without calling %s\n", stage == kPosed ? "tk_answer" : "tk_finalize");
}

static void expect_open(const char* function, int prno) {
  if (stage == kFresh) gpucapi_stop(function, "call tk_init first");
  if (stage == kEnded) gpucapi_stop(function, "tk_finalize has been called already");
  if (prno != posed.prno) gpucapi_stop(function, "the problem no is %d, but tk_init was given %d", prno, posed.prno);
}

int tk_init(int prno, struct problem* pp) {
  const char* descriptor = getenv(GPUCAPI_JUDGE_VARIABLE);
  if (stage != kFresh) gpucapi_stop("tk_init", "it may be called only once");
  if (pp == NULL) gpucapi_stop("tk_init", "pp is NULL");
  posed.prno = prno;
  if (descriptor == NULL) {
    gpucapi_pose_practice(&posed);
    gpucapi_expect_practice_answer(&posed);
  }
  printf("tk_init: toolkit version %s is initialized. problem no is %d\n", SIM_VERSION, prno);
  fflush(stdout);
  poser = getpid();
  atexit(remark_on_missing_calls);
  if (descriptor != NULL) {
    judge = atoi(descriptor);
    answer_file = gpucapi_pose_judged(judge, &posed);
  }
  *pp = posed;
  stage = kPosed;
  start_seconds = now();
  return 0;
}

int tk_answer(int prno, float* ans) {
  struct GpucapiVerdict verdict = {.seconds = now() - start_seconds};
  expect_open("tk_answer", prno);
  if (stage == kAnswered) gpucapi_stop("tk_answer", "it may be called only once");
  if (ans == NULL) gpucapi_stop("tk_answer", "ans is NULL");
  stage = kAnswered;
  if (judge < 0) {
    gpucapi_check_practice(&posed, ans, &verdict);
  } else {
    gpucapi_check_judged(judge, answer_file, &posed, ans, &verdict);
  }
  const double updates = (posed.nx - 4.0) * (posed.ny - 4.0) * posed.nt;
  printf("tk_answer: PROBLEM NO: %d\n", prno);
  printf("tk_answer: CLOCK: %.3f seconds\n", verdict.seconds);
  printf("tk_answer: Speed is %.3f x 10^6 updates per second\n", updates / 1e6 / (verdict.seconds + 1e-9));
  printf("tk_answer: %s\n", verdict.line);
  fflush(stdout);
  return !verdict.passed;
}

int tk_finalize(int prno, struct problem* pp) {
  expect_open("tk_finalize", prno);
  if (pp == NULL) gpucapi_stop("tk_finalize", "pp is NULL");
  // Only here, since the struct that tk_init filled in may have been moved and freed.
  if (pp->u != posed.u || pp->v != posed.v || pp->f != posed.f)
    gpucapi_stop("tk_finalize", "the pointer u, v or f has been replaced; swap copies of the pointers instead");
  const int unanswered = stage == kPosed;
  if (unanswered) fputs("tk_finalize: tk_answer has not been called\n", stderr);
  gpucapi_unmap(&posed);
  pp->u = pp->v = pp->f = NULL;
  stage = kEnded;
  return unanswered;
}
