#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace sim {

/// A back end's memory for values of type T.
template <class Backend, class T>
using BufferOf = typename Backend::template Buffer<T>;

/// Returns a buffer of the back end that holds the values.
template <class Backend, class T, class Allocator>
BufferOf<Backend, T> to_device(Backend& backend, const std::vector<T, Allocator>& values) {
  auto buffer = backend.template allocate<T>(std::max<std::int64_t>(std::ssize(values), 1));
  backend.upload(std::span(values), buffer.get());
  return buffer;
}

/// Waits for, and returns, values that lie in the back end's memory.
template <class Backend, class T>
std::vector<T> to_host(Backend& backend, const T* values, std::int64_t count) {
  std::vector<T> copy(count);
  backend.download(values, std::span(copy));
  return copy;
}

/// Returns a buffer of the back end that holds `value_at(i)`, computed on the host, for each i below `count`.
template <class T, class Backend, class ValueAt>
auto tabulate(Backend& backend, int count, const ValueAt& value_at) {
  std::vector<T> values(count);
  for (int index = 0; index < count; ++index) values[index] = static_cast<T>(value_at(index));
  return to_device(backend, values);
}

}  // namespace sim
