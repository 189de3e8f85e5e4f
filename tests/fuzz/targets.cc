#include "tests/fuzz/targets.h"

#include <sys/mman.h>
#include <unistd.h>

#include "client/formats/message_syntax.h"
#include "client/formats/user_list.h"
#include "client/sweep.h"
#include "kernels/core/fail.h"
#include "kernels/field/npy.h"
#include "kernels/formula/formula.h"
#include "kernels/solver/input_field.h"
#include "proto/spec/spec.h"

namespace sim {
namespace {

constexpr std::int64_t kMostBytesToEvaluate = 1 << 16;

void read_through(ArraySource& source) {
  for_each_run<float>(source, [](std::int64_t /*first*/, std::span<const float> /*run*/) {});
}

void read_formula(const std::string& text) {
  const Grid grid{2, {5, 3, 1}, {}, {1, 1, 0}, {}};
  read_through(*open_input({"ink", "ink", formula::bind(formula::parse(text, {"x", "y", "t"}), {{"t", 0}})}, grid, {}));
}

void read_npy(const std::string& bytes) {
  const Descriptor file(::memfd_create("input", MFD_CLOEXEC));
  if (::write(file.get(), bytes.data(), bytes.size()) != std::ssize(bytes)) std::abort();
  read_through(*open_npy(fmt::format("/proc/self/fd/{}", file.get())));
}

template <auto kParse>
void read_problem(const std::string& bytes) {
  v1::Problem problem;
  kParse(bytes, problem);
  spec::Spec spec = spec::interpret(problem);
  spec.limit_snapshots(std::int64_t{1} << 42);
  if (spec.key().empty()) std::abort();
  if (spec.memory_bytes() > kMostBytesToEvaluate) return;
  spec.check_inputs([](const StoredArray&) -> std::unique_ptr<ArraySource> { fail(Reason::kNotFound, "no server"); });
}

void read_sweep(const std::string& text) { client::expand_sweep({}, {client::parse_sweep(text)}); }

void read_users(const std::string& bytes) { client::parse_user_list(bytes); }

bool accepts(void (*read)(const std::string&), const std::string& bytes) try {
  read(bytes);
  return true;
} catch (const Error& error) {
  if (error.reason() == Reason::kInternal) throw;
  return false;
}

}  // namespace

bool fuzz::formula(const std::string& bytes) { return accepts(read_formula, bytes); }

bool fuzz::npy(const std::string& bytes) { return accepts(read_npy, bytes); }

bool fuzz::sweep(const std::string& bytes) { return accepts(read_sweep, bytes); }

bool fuzz::users(const std::string& bytes) { return accepts(read_users, bytes); }

bool fuzz::problem(const std::string& bytes) {
  return accepts(read_problem<client::parse_text>, bytes) || accepts(read_problem<client::parse_json>, bytes) ||
         accepts(read_problem<client::parse_binary>, bytes);
}

}  // namespace sim
