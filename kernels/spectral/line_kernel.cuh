// For NVRTC, after line_transform.cuh: one Pass of passes.h. line_source.cc adds the Formula.

constexpr Index kModesInRow = kCells[0] / 2 + 1;
constexpr int kCacheLineBytes = 128;
constexpr int kGroup = kPoints == 16 ? 4 : 8;  // so many points' loads are in flight together

/// Where a point lies: a cell in each of two rows, or a mode's two parts.
struct Site {
  Index index;  // of its first value
  int x;
  int y;
  int z;

  __device__ Index cell(int lane) const { return index + lane * (kRows ? kLength : 1); }

  __device__ Pair along_x(const Real* table) const { return {__ldg(table + x), __ldg(table + x)}; }
  __device__ Pair along_y(const Real* table) const { return {__ldg(table + y), __ldg(table + y + kRows)}; }
  __device__ Pair along_z(const Real* table) const { return {__ldg(table + z), __ldg(table + z)}; }

  __device__ Pair load(const Real* array) const {
    if constexpr (kRows) return {array[index], array[index + kLength]};
    return *reinterpret_cast<const Pair*>(array + index);
  }

  __device__ void prefetch(const Real* array) const { asm volatile("prefetch.global.L2 [%0];" ::"l"(array + index)); }

  __device__ void store(Real* array, Pair pair) const {
    if constexpr (kRows) {
      array[index] = pair.at[0];
      array[index + kLength] = pair.at[1];
    } else {
      *reinterpret_cast<Pair*>(array + index) = pair;
    }
  }
};

/// What the host chooses for each launch.
struct Route {
  const Real* from;
  Real* to;
  const Pair* roots;
  bool first;
  bool formula;
  bool second;
};

template <class Formula, class SiteOf>
__device__ inline void apply(const Formula& formula, Points& points, const SiteOf& site_of) {
  const auto function = formula.function();
#pragma unroll
  for (int start = 0; start < kPoints; start += kGroup) {
    typename Formula::Inputs inputs[kGroup];
#pragma unroll
    for (int i = 0; i < kGroup; ++i) inputs[i] = formula.load(site_of(start + i));
#pragma unroll
    for (int i = 0; i < kGroup; ++i) points[start + i] = function(points[start + i], inputs[i], site_of(start + i));
  }
}

/// Two real rows, a and b, are transformed as one complex line, a + i b.
template <class Formula>
__device__ inline void run_rows(const Route& route, const Formula& formula) {
  const int thread = threadIdx.x % kLineThreads;
  const Exchange exchange(threadIdx.x / kLineThreads);
  const Index row = 2 * (Index(blockIdx.x) * kLines + threadIdx.x / kLineThreads);
  const auto site_of = [&](int point) {
    const int x = thread + point * kLineThreads;
    return Site{row * kLength + x, x, int(row % kCells[1]), int(row / kCells[1])};
  };

  Points points;
  if (route.first) {
    const Pair* const modes = reinterpret_cast<const Pair*>(route.from) + row * kModesInRow;
#pragma unroll
    for (int point = 0; point < kPoints; ++point) {
      const bool mirrored = point >= kPoints / 2;
      const Pair* const mode =
          mirrored ? modes - thread + (kLength - point * kLineThreads) : modes + thread + point * kLineThreads;
      Pair a = mode[0];
      Pair b = mode[kModesInRow];
      if (point % (kPoints / 2) == 0 && thread == 0) a.at[1] = b.at[1] = 0;  // the mean and Nyquist's mode are real
      points[point] =
          mirrored ? Pair{a.at[0] + b.at[1], b.at[0] - a.at[1]} : Pair{a.at[0] - b.at[1], b.at[0] + a.at[1]};
    }
    transform<-1>(points, thread, exchange, route.roots, false);
  } else {
#pragma unroll
    for (int point = 0; point < kPoints; ++point) points[point] = site_of(point).load(route.from);
  }

  if (route.formula) apply(formula, points, site_of);

  if (!route.second) {
#pragma unroll
    for (int point = 0; point < kPoints; ++point) site_of(point).store(route.to, points[point]);
    return;
  }
  transform<1>(points, thread, exchange, route.roots, true);
  __syncthreads();
#pragma unroll
  for (int point = kPoints / 2; point < kPoints; ++point) exchange.at(thread, point * kLineThreads) = points[point];
  __syncthreads();
  Pair* const modes = reinterpret_cast<Pair*>(route.to) + row * kModesInRow + thread;
  const auto part = [&](int point, Pair opposite) {
    const Pair own = points[point];
    modes[point * kLineThreads] = {(own.at[0] + opposite.at[0]) * Real(0.5), (own.at[1] - opposite.at[1]) * Real(0.5)};
    modes[kModesInRow + point * kLineThreads] = {(own.at[1] + opposite.at[1]) * Real(0.5),
                                                 (opposite.at[0] - own.at[0]) * Real(0.5)};
  };
#pragma unroll
  for (int point = 0; point < kPoints / 2; ++point) {
    const int mode = thread + point * kLineThreads;
    part(point, point == 0 && thread == 0 ? points[0] : exchange.at(kLength - mode));
  }
  if (thread == 0) part(kPoints / 2, points[kPoints / 2]);
}

/// Lines along y or z. Neighbouring threads have neighbouring lines, whose modes lie side by side.
template <class Formula>
__device__ inline void run_columns(const Route& route, const Formula& formula) {
  constexpr Index kStride = kAxis == 1 ? kModesInRow : kModesInRow * kCells[1];
  constexpr Index kAllLines = kModesInRow * kCells[1] * kCells[2] / kLength;
  const int thread = threadIdx.x / kLines;
  const Exchange exchange(threadIdx.x % kLines);
  const Index line = Index(blockIdx.x) * kLines + threadIdx.x % kLines;
  const bool exists = line < kAllLines;
  const Index start = 2 * (line / kStride * kStride * kLength + line % kStride + thread * kStride);
  const auto site_of = [&](int point) {
    const int along = thread + point * kLineThreads;
    const int across = line / kModesInRow;
    return Site{start + point * (2 * kLineThreads * kStride), int(2 * (line % kModesInRow)),
                kAxis == 1 ? along : across, kAxis == 1 ? across : along};
  };

  Points points;
#pragma unroll
  for (int point = 0; point < kPoints; ++point) points[point] = exists ? site_of(point).load(route.from) : Pair{};
  // The formula's arrays arrive during the transform. Lines that share a line of the cache take turns to ask for it.
  constexpr int kSharing = kCacheLineBytes / sizeof(Pair);
  if (route.first && route.formula && exists) {
    for (int point = line % kSharing; point < kPoints; point += kSharing) formula.prefetch(site_of(point));
  }
  if (route.first) transform<1>(points, thread, exchange, route.roots, false);
  if (route.formula && exists) apply(formula, points, site_of);
  if (route.second) transform<-1>(points, thread, exchange, route.roots, true);
  if (!exists) return;
#pragma unroll
  for (int point = 0; point < kPoints; ++point) site_of(point).store(route.to, points[point]);
}
