#include "tests/fuzz/targets.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  sim::fuzz::SIM_FUZZ_TARGET(std::string(data, size));
  return 0;
}
