#pragma once

#include <string>

namespace sim {

/// A large library of the CUDA toolkit, opened when a job first needs it, so that hosts without it run all other jobs.
/// It stays open. Throws kNoSuchDevice if it or a function is missing.
class CudaLibrary {
 public:
  /// Opens lib`stem`.so.`version`.
  CudaLibrary(const std::string& stem, int version);

  template <class Function>
  [[nodiscard]] Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

 private:
  [[nodiscard]] void* address_of(const char* name) const;

  void* handle_;
};

#define SIM_FIND(library, function) (library).find<decltype(function)>(#function)

}  // namespace sim
