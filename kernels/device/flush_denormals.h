#pragma once

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

namespace sim {

/// While it lives, this thread takes denormal numbers as zero. On x86 each one would cost up to a hundred cycles.
class FlushDenormals {
 public:
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

#ifdef __x86_64__
  FlushDenormals() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
  ~FlushDenormals() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
#else
  FlushDenormals() = default;
#endif
};

}  // namespace sim
