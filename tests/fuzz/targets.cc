#include "tests/fuzz/targets.h"

#include <unistd.h>

#include "client/formats/atom_file.h"
#include "client/formats/mesh_file.h"
#include "client/formats/message_syntax.h"
#include "client/formats/user_list.h"
#include "client/simfiles/readers.h"
#include "client/sweep.h"
#include "kernels/core/fail.h"
#include "kernels/field/npy.h"
#include "kernels/formula/formula.h"
#include "kernels/solver/input_field.h"
#include "proto/spec/contests.h"
#include "proto/spec/messages.h"
#include "proto/toolkit/archive.h"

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

void read_atom_frame(const std::string& bytes, const client::AtomChoice& choice) {
  const client::AtomFile file = client::parse_atoms(bytes, choice);
  const std::int64_t count = std::ssize(file.position) / 3;
  const bool is_ragged = (!file.velocity.empty() && file.velocity.size() != file.position.size()) ||
                         (!file.ids.empty() && std::ssize(file.ids) != count);
  if (is_ragged) std::abort();
  v1::Problem problem;
  client::parse_text("time { step: 0.005 steps: 1 } molecular_dynamics { cutoff: 0.5 }", problem);
  v1::Atoms::Arrays& arrays = *problem.mutable_molecular_dynamics()->mutable_atoms()->mutable_arrays();
  arrays.mutable_box()->Assign(file.box.begin(), file.box.end());
  arrays.mutable_origin()->Assign(file.origin.begin(), file.origin.end());
  *arrays.mutable_position()->mutable_array() = spec::to_message(StoredArray{"position", {.shape = {count, 3}}});
  spec::interpret(problem).check_inputs(
      [&](const StoredArray& array) { return std::make_unique<HostArray<double>>(array.info.shape, file.position); });
}

void read_only_frame(const std::string& bytes) { read_atom_frame(bytes, {}); }
void read_last_frame(const std::string& bytes) { read_atom_frame(bytes, {-1, true}); }

void read_mesh(const std::string& bytes) { client::parse_mesh(bytes); }

void read_npy(const std::string& bytes) { read_through(*open_npy(path_of(memory_file(bytes)))); }

void read_table(const std::string& bytes) {
  const Descriptor unpacked = memory_file();
  simfiles::Spool spool(unpacked.get(), kMaxValues);
  simfiles::read_table(path_of(memory_file(bytes)), bytes.size() % 2 == 0 ? Shape{2, 3} : Shape{1, 2, 3}, spool);
  spool.reverse_rows();
  read_through(*open_npy(path_of(unpacked)));
}

// Whatever comes of it, nothing but files and folders may appear, and only within the folder.
void read_archive(const std::string& bytes) {
  const fs::path around = fs::temp_directory_path() / fmt::format("simserve-fuzz-{}", ::getpid());
  const std::unique_ptr<const fs::path, void (*)(const fs::path*)> inspector(&around, [](const fs::path* folder) {
    std::error_code too_deep;
    for (fs::recursive_directory_iterator next(*folder); next != fs::end(next); next.increment(too_deep)) {
      if (next->is_symlink(too_deep) || (next.depth() == 0 && next->path().filename() != "entry")) std::abort();
    }
    fs::remove_all(*folder, too_deep);
  });
  fs::create_directories(around / "entry");
  try {
    toolkit::unpack(memory_file(bytes).get(), toolkit::Tree::kSource, kMostBytesToEvaluate, around / "entry");
    toolkit::arrange_source(around / "entry");
  } catch (const fs::filesystem_error& error) {
    throw as_error(error);
  }
}

void read_contest(const std::string& text) {
  v1::Contest contest;
  client::parse_text(text, contest);
  const v1::Contest once = spec::interpret_contest(contest);
  if (spec::interpret_contest(once).deadline() != once.deadline()) std::abort();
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

bool fuzz::archive(const std::string& bytes) { return accepts(read_archive, bytes); }

bool fuzz::atoms(const std::string& bytes) {
  return accepts(read_only_frame, bytes) || accepts(read_last_frame, bytes);
}

bool fuzz::contest(const std::string& bytes) { return accepts(read_contest, bytes); }

bool fuzz::formula(const std::string& bytes) { return accepts(read_formula, bytes); }

bool fuzz::mesh(const std::string& bytes) { return accepts(read_mesh, bytes); }

bool fuzz::npy(const std::string& bytes) { return accepts(read_npy, bytes); }

bool fuzz::sweep(const std::string& bytes) { return accepts(read_sweep, bytes); }

bool fuzz::table(const std::string& bytes) { return accepts(read_table, bytes); }
bool fuzz::users(const std::string& bytes) { return accepts(read_users, bytes); }

bool fuzz::problem(const std::string& bytes) {
  return accepts(read_problem<client::parse_text>, bytes) || accepts(read_problem<client::parse_json>, bytes) ||
         accepts(read_problem<client::parse_binary>, bytes);
}

}  // namespace sim
