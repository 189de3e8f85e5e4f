#pragma once

#include <span>
#include <vector>

namespace sim {

/// Returns a buffer of the back end that holds `value_at(i)`, computed on the host, for each i below `count`.
template <class T, class Backend, class ValueAt>
auto tabulate(Backend& backend, int count, const ValueAt& value_at) {
  std::vector<T> values(count);
  for (int index = 0; index < count; ++index) values[index] = static_cast<T>(value_at(index));
  auto buffer = backend.template allocate<T>(count);
  backend.upload(std::span<const T>(values), buffer.get());
  return buffer;
}

}  // namespace sim
