// The program's end of wire.h.

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/toolkit/library.h"

static void ask(const char* function, int judge, struct GpucapiRequest request, struct msghdr* reply) {
  ssize_t count = send(judge, &request, sizeof request, MSG_NOSIGNAL);
  if (count > 0) {
    do count = recvmsg(judge, reply, MSG_CMSG_CLOEXEC);
    while (count < 0 && errno == EINTR);
  }
  if (count < 0) gpucapi_stop(function, "cannot reach the judge on descriptor %d: %s", judge, strerror(errno));
  if (count == 0) gpucapi_stop(function, "the judge takes one call of it in a run, from one process");
}

int gpucapi_pose_judged(int judge, struct problem* problem) {
  int files[2];
  union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof files)];
  } control;
  struct GpucapiInputs inputs;
  struct iovec body = {&inputs, sizeof inputs};
  struct msghdr reply = {.msg_iov = &body, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
  ask("tk_init", judge, (struct GpucapiRequest){kGpucapiInit, problem->prno}, &reply);
  if (inputs.prno != problem->prno)
    gpucapi_stop("tk_init", "the judge is running problem %d, not %d; take the number from the command line",
                 inputs.prno, problem->prno);
  if (reply.msg_controllen < CMSG_LEN(sizeof files)) gpucapi_stop("tk_init", "the program has too many open files");
  memcpy(files, CMSG_DATA(&control.header), sizeof files);
  *problem =
      (struct problem){inputs.prno, inputs.nx, inputs.ny, inputs.nt, inputs.dx, inputs.dy, inputs.dt, NULL, NULL, NULL};
  gpucapi_map(problem, files[0]);
  close(files[0]);
  return files[1];
}

void gpucapi_check_judged(int judge, int answer_file, const struct problem* problem, const float* answer,
                          struct GpucapiVerdict* verdict) {
  const ssize_t bytes = (ssize_t)sizeof(float) * problem->nx * problem->ny;
  for (ssize_t done = 0; done < bytes;) {
    const ssize_t count = pwrite(answer_file, (const char*)answer + done, bytes - done, done);
    if (count < 0 && errno == EFAULT) gpucapi_stop("tk_answer", "ans does not point to nx*ny floats in host memory");
    if (count < 0 && errno != EINTR) gpucapi_stop("tk_answer", "cannot hand the answer over: %s", strerror(errno));
    if (count > 0) done += count;
  }
  struct iovec body = {verdict, sizeof *verdict};
  struct msghdr reply = {.msg_iov = &body, .msg_iovlen = 1};
  ask("tk_answer", judge, (struct GpucapiRequest){kGpucapiAnswer, problem->prno}, &reply);
}
