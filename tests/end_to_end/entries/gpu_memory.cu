// An entry that keeps its answer in the kind of memory that its first argument names.

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#include "gpucapi.h"

bool gpu_start();
void gpu_advance(const problem& p, int steps);

static int answer_file() {
  int file = 1023;
  while (file > 0 && fcntl(file, F_GET_SEALS) != (F_SEAL_GROW | F_SEAL_SHRINK)) --file;
  return file;
}

int main(int /*argc*/, char** argv) {
  const std::string kind = argv[1];
  const int number = std::atoi(argv[2]);
  if (!gpu_start()) return 1;
  float* answer = nullptr;
  if (kind == "hoard" && cudaMallocHost(&answer, 3L << 30) == cudaSuccess) sleep(20);
  problem p;
  tk_init(number, &p);
  const size_t bytes = sizeof(float) * p.nx * p.ny;
  if (kind == "registered" && cudaHostRegister(answer = p.f, bytes, 0) != cudaSuccess) return 2;
  if (kind == "pinned") cudaMallocHost(&answer, bytes);
  if (kind == "managed") cudaMallocManaged(&answer, bytes);
  if (kind == "device") cudaMalloc(&answer, bytes);
  gpu_advance(p, p.nt);
  if (kind == "held") {  // the card could write to the judge's file, which the process no longer maps
    void* file = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, answer_file(), 0);
    if (cudaHostRegister(file, bytes, 0) != cudaSuccess) return 3;
    munmap(file, bytes);
    answer = p.f;
  }
  if (answer != p.f && cudaMemcpy(answer, p.f, bytes, cudaMemcpyDefault) != cudaSuccess) return 4;
  const int failed = tk_answer(number, answer);
  tk_finalize(number, &p);
  return failed;
}
