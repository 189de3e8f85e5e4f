#pragma once

// How a job's profile, stages and tuning reach into every solver. Each is installed for the thread that runs the job,
// and costs one test of a pointer when it is not.

#include <cstddef>
#include <string>
#include <typeinfo>
#include <utility>
#include <vector>

#include "kernels/field/grid.h"

namespace sim {

class Instrument {
 public:
  Instrument() = default;
  Instrument(const Instrument&) = delete;
  Instrument& operator=(const Instrument&) = delete;
  virtual ~Instrument() = default;
};

class Timers : public Instrument {
 public:
  virtual void begin(const char* name, double bytes) = 0;
  /// Names it after the body of a kernel.
  virtual void begin(const std::type_info& body, double bytes) = 0;
  virtual void end() noexcept = 0;
};

class StageLog : public Instrument {
 public:
  /// The values are valid only during the call.
  virtual void add(const std::string& name, ArraySource& values) = 0;
};

/// The ways to run one kernel on one grid. All must give the same bits, and fit the current GPU.
struct Variants {
  std::string kernel;
  Precision precision;
  Extent cells;
  std::vector<std::string> names;  ///< the first is the default; a name means the same on grids of a similar size
};

class Tuning : public Instrument {
 public:
  /// Returns an index into the names.
  virtual std::size_t choose(const Variants& variants) = 0;
};

struct Instruments {
  Timers* timers = nullptr;
  StageLog* stages = nullptr;
  Tuning* tuning = nullptr;

  /// Whether each launch must be seen, so that no recording may stand in for it.
  [[nodiscard]] bool watching() const { return timers != nullptr || stages != nullptr; }
};

inline Instruments& instruments() {
  thread_local Instruments installed;
  return installed;
}

/// Installs an instrument, or none, for as long as it lives: `const Install off(&Instruments::stages, nullptr)`.
template <class Kind>
class Install {
 public:
  Install(Kind* Instruments::* place, std::type_identity_t<Kind*> instrument)
      : place_(&(instruments().*place)), before_(std::exchange(*place_, instrument)) {}
  Install(const Install&) = delete;
  Install& operator=(const Install&) = delete;
  ~Install() { *place_ = before_; }

 private:
  Kind** place_;
  Kind* before_;
};

/// Times the work that is queued while it lives. `bytes` is the least that this work moves, beside what the timers
/// within it count.
class Timer {
 public:
  explicit Timer(const char* name, double bytes = 0) {
    if (timers_ != nullptr) timers_->begin(name, bytes);
  }

  /// For a kernel over so many positions. Its body may give the bytes of one as `kBytes`, or of all as `bytes()`.
  template <class Body>
  Timer(const Body& body, std::int64_t count)
    requires std::is_class_v<Body>
  {
    if (timers_ == nullptr) return;
    if constexpr (requires { Body::kBytes; }) {
      timers_->begin(typeid(Body), static_cast<double>(count) * Body::kBytes);
    } else if constexpr (requires { body.bytes(); }) {
      timers_->begin(typeid(Body), static_cast<double>(body.bytes()));
    } else {
      timers_->begin(typeid(Body), 0);
    }
  }

  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() {
    if (timers_ != nullptr) timers_->end();
  }

 private:
  Timers* timers_ = instruments().timers;
};

inline std::size_t choose_variant(const Variants& variants) {
  return instruments().tuning == nullptr ? 0 : instruments().tuning->choose(variants);
}

}  // namespace sim
