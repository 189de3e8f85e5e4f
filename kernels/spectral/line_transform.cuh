// For NVRTC, after the constants of line_source.cc: Fourier transforms of lines that lie in a block's registers.
//
// It is Stockham's algorithm, of radix 2. A thread does several stages between exchanges through shared memory, but
// each butterfly is the same however they are grouped, so the bits do not depend on the block's shape.

struct alignas(2 * sizeof(Real)) Pair {
  Real at[2];  // a real and an imaginary part, or a cell in each of two rows
};

constexpr int kLineThreads = kLength / kPoints;

/// Point i of a line's thread t is at t + i * kLineThreads, before and after.
using Points = Pair[kPoints];

/// A line's share of shared memory, padded so that threads that write runs of kPoints meet in no bank.
class Exchange {
 public:
  __device__ explicit Exchange(int line) : start_(memory() + (kRows ? line * slot(kLength) : line)) {}

  /// The two must not carry into each other, in base kPoints. The offset is then a constant in the code.
  __device__ Pair& at(int base, int offset = 0) const {
    return (start_ + slot(base) * kStride)[slot(offset) * kStride];
  }

 private:
  static constexpr int kStride = kRows ? 1 : kLines;

  __device__ static int slot(unsigned index) { return index + index / kPoints; }
  __device__ static Pair* memory() {
    extern __shared__ Pair shared[];
    return shared;
  }

  Pair* start_;
};

__device__ inline Pair read_only(const Pair* pair) {
  if constexpr (sizeof(Real) == sizeof(float)) {
    const float2 parts = __ldg(reinterpret_cast<const float2*>(pair));
    return {Real(parts.x), Real(parts.y)};
  } else {
    const double2 parts = __ldg(reinterpret_cast<const double2*>(pair));
    return {Real(parts.x), Real(parts.y)};
  }
}

/// Joins a and b, modes of two transforms of `Span` points each. The root exp(-pi i k / Span) is `root`, or -i times it
/// if `turned`. Sign is 1 forward and -1 back.
template <int Sign, int Span>
__device__ inline void butterfly(Pair a, Pair b, Pair root, bool turned, Pair& sum, Pair& difference) {
  if constexpr (Span <= 2) {
    if (turned) b = Sign > 0 ? Pair{b.at[1], -b.at[0]} : Pair{-b.at[1], b.at[0]};
    sum = {a.at[0] + b.at[0], a.at[1] + b.at[1]};
    difference = {a.at[0] - b.at[0], a.at[1] - b.at[1]};
  } else {
    if (turned) root = {root.at[1], -root.at[0]};
    const Real sine = Sign > 0 ? root.at[1] : -root.at[1];
    sum = {fma(root.at[0], b.at[0], fma(-sine, b.at[1], a.at[0])),
           fma(root.at[0], b.at[1], fma(sine, b.at[0], a.at[1]))};
    difference = {fma(Real(2), a.at[0], -sum.at[0]), fma(Real(2), a.at[1], -sum.at[1])};
  }
}

/// The stages from `Done * Half` points to `Done * Radix`, on values that are mode `mode` of transforms of `Done`.
/// roots[span + k] is exp(-pi i k / span), and the upper half of each span's is just -i times the lower.
template <int Sign, int Done, int Radix, int Half = 1>
__device__ inline void stages(Pair (&values)[Radix], int mode, const Pair* roots) {
  constexpr int kSpan = Done * Half;
  Pair next[Radix];
#pragma unroll
  for (int place = 0; place < Radix / 2; ++place) {
    const int high = place % Half;
    const bool turned = Half > 1 && high >= Half / 2;
    const Pair root = kSpan > 2 ? read_only(roots + mode + (kSpan + (turned ? high - Half / 2 : high) * Done)) : Pair{};
    const int to = 2 * place - high;
    butterfly<Sign, kSpan>(values[place], values[place + Radix / 2], root, turned, next[to], next[to + Half]);
  }
#pragma unroll
  for (int place = 0; place < Radix; ++place) values[place] = next[place];
  if constexpr (2 * Half < Radix) stages<Sign, Done, Radix, 2 * Half>(values, mode, roots);
}

/// All threads of the block must call it, and none may be reading shared memory unless the block has `used` it.
template <int Sign, int Done = 1>
__device__ inline void transform(Points& points, int thread, const Exchange& exchange, const Pair* roots, bool used) {
  constexpr int kRadix = kLength / Done < kPoints ? kLength / Done : kPoints;
  constexpr int kGroups = kPoints / kRadix;
#pragma unroll
  for (int group = 0; group < kGroups; ++group) {
    Pair values[kRadix];
#pragma unroll
    for (int place = 0; place < kRadix; ++place) values[place] = points[group + place * kGroups];
    stages<Sign, Done>(values, kGroups > 1 ? thread + group * kLineThreads : thread & (Done - 1), roots);
#pragma unroll
    for (int place = 0; place < kRadix; ++place) points[group + place * kGroups] = values[place];
  }
  if constexpr (Done * kRadix < kLength) {
    const int mode = thread & (Done - 1);
    if (used) __syncthreads();
#pragma unroll
    for (int point = 0; point < kPoints; ++point)
      exchange.at((thread - mode) * kPoints + mode, point * Done) = points[point];
    __syncthreads();
#pragma unroll
    for (int point = 0; point < kPoints; ++point) points[point] = exchange.at(thread, point * kLineThreads);
    transform<Sign, Done * kRadix>(points, thread, exchange, roots, true);
  }
}
