#include "client/input_files.h"

#include <deque>
#include <future>

#include "client/formats/array_file.h"
#include "client/formats/mesh_file.h"
#include "kernels/core/digest.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "kernels/field/digests.h"
#include "kernels/mesh/source.h"
#include "proto/spec/messages.h"

namespace sim::client {
namespace {

constexpr std::size_t kFilesAtOnce = 4;

// It tells the server nothing of the folders here.
std::string placeholder_for(const std::string& path, const std::string& part) {
  Hasher hasher;
  hasher.add_word(path);
  hasher.add_word(part);
  return "file:" + hasher.hex();
}

std::string path_named(const std::string& file, const fs::path& folder, const std::string& field) {
  if (file.empty() || file.find('\0') != std::string::npos) refuse("{}.file: {} is not a path", field, quote(file));
  return (folder / file).string();
}

ArrayChoice choice_of(const v1::InputField& input, const v1::Grid& grid) {
  ArrayChoice choice{.dataset = input.dataset(), .grid = {grid.cells().rbegin(), grid.cells().rend()}};
  if (input.first_row() != v1::InputField::FIRST_ROW_UNSPECIFIED)
    choice.top_first = input.first_row() == v1::InputField::TOP;
  return choice;
}

std::string digest_if_finite(ArraySource& source) {
  Hasher hasher;
  with_real(source.info().precision, [&]<class Real>(Real) {
    for_each_run<Real>(source, [&](std::int64_t first, std::span<const Real> run) {
      expect_finite(run, first, source.info().shape);
      hasher.add_bytes(std::as_bytes(run));
    });
  });
  return hasher.digest();
}

}  // namespace

void InputFiles::add(v1::Problem& problem, const fs::path& folder) {
  spec::for_each<v1::InputField>(problem, [&](v1::InputField& input, const std::string& field) {
    if (!input.has_file()) return;
    const std::string file = input.file();
    const ArrayChoice choice = choice_of(input, problem.grid());
    const Place place{path_named(file, folder, field), fmt::format("{} {} {}", static_cast<int>(input.first_row()),
                                                                   format_shape(choice.grid), choice.dataset)};
    if (!inputs_.contains(place)) {
      const auto open = [array = within(field, [&] { return ArrayFile(place.first, choice); })] {
        return array.open();
      };
      inputs_.emplace(place, Input{field, within(field, open)->info(), open});
    }
    stand_in(place, choice.dataset.empty() ? file : file + ":" + choice.dataset, *input.mutable_array());
    input.clear_dataset();
    input.clear_first_row();
  });
  if (problem.mesh().has_file()) add_mesh(*problem.mutable_mesh(), folder);
  if (problem.molecular_dynamics().atoms().has_file()) add_atoms(*problem.mutable_molecular_dynamics(), folder);
}

void InputFiles::add_atoms(v1::MolecularDynamics& given, const fs::path& folder) {
  const std::string field = "molecular_dynamics.atoms";
  v1::Atoms& atoms = *given.mutable_atoms();
  const std::string file = atoms.file();
  AtomChoice choice{.ignore_types = atoms.ignore_types()};
  if (atoms.has_frame()) choice.frame = atoms.frame();
  if (given.has_mass()) choice.mass = given.mass();
  const Place frame{path_named(file, folder, field),
                    fmt::format("{} {} {} {} ", atoms.has_frame(), atoms.frame(), atoms.ignore_types(), given.mass())};
  if (!atoms_.contains(frame)) atoms_[frame] = within(field, [&] { return read_atoms(frame.first, choice); });
  const AtomFile& read = atoms_.at(frame);
  const auto count = std::ssize(read.position) / 3;
  const auto add_array = [&](const char* part, const std::vector<double>& values, const Shape& shape,
                             v1::Array* array) {
    const Place place{frame.first, frame.second + part};
    const auto open = [&values, shape] { return std::make_unique<HostArray<double>>(shape, values); };
    inputs_.emplace(place, Input{field, {Precision::kFloat64, shape}, open});
    stand_in(place, file, *array);
  };
  v1::Atoms::Arrays& arrays = *atoms.mutable_arrays();
  arrays.mutable_box()->Assign(read.box.begin(), read.box.end());
  arrays.mutable_origin()->Assign(read.origin.begin(), read.origin.end());
  add_array("position", read.position, {count, 3}, arrays.mutable_position()->mutable_array());
  if (!read.velocity.empty())
    add_array("velocity", read.velocity, {count, 3}, arrays.mutable_velocity()->mutable_array());
  if (!read.ids.empty()) add_array("ids", read.ids, {count}, arrays.mutable_ids());
  if (atoms.element().empty()) atoms.set_element(read.element);
  if (read.mass && !given.has_mass()) given.set_mass(*read.mass);
  if (read.epsilon && !given.has_epsilon()) given.set_epsilon(*read.epsilon);
  if (read.sigma && !given.has_sigma()) given.set_sigma(*read.sigma);
}

void InputFiles::add_mesh(v1::Mesh& given, const fs::path& folder) {
  const std::string file = given.file();
  const std::string path = path_named(file, folder, "mesh");
  if (!meshes_.contains(path)) {
    const mesh::Mesh& read = meshes_[path] = within("mesh", [&] { return read_mesh(path); });
    for (const auto& entry : arrays_of(read)) {
      const auto open = [&read, part = entry.first] { return std::move(arrays_of(read).at(part)); };
      inputs_.emplace(Place{path, entry.first}, Input{"mesh", entry.second->info(), open});
    }
  }
  v1::Mesh::Arrays& arrays = *given.mutable_arrays();
  stand_in({path, "points"}, file, *arrays.mutable_points());
  stand_in({path, "cells"}, file, *arrays.mutable_cells());
  if (inputs_.contains({path, "faces"})) stand_in({path, "faces"}, file, *arrays.mutable_faces());
  for (const mesh::Group& group : meshes_.at(path).groups) {
    v1::Mesh::Group& listed = *arrays.add_groups();
    listed.set_name(group.name);
    listed.set_faces(group.faces.size());
  }
}

void InputFiles::stand_in(const Place& place, const std::string& file, v1::Array& array) {
  Input& input = inputs_.at(place);
  array = spec::to_message(StoredArray{placeholder_for(place.first, place.second), input.info});
  array.set_source(file);
  input.arrays.push_back(&array);
}

std::int64_t InputFiles::bytes() const {
  std::int64_t total = 0;
  for (const auto& [place, input] : inputs_) total += input.info.bytes();
  return total;
}

void InputFiles::expect_not_an_input(const fs::path& file) const {
  for (const auto& [place, input] : inputs_) {
    if (std::error_code dangling; fs::equivalent(file, place.first, dangling))
      fail(Reason::kAlreadyExists, "the results would replace {}, the input of {}; choose another --out", file.string(),
           input.field);
  }
}

std::unique_ptr<ArraySource> InputFiles::open(const StoredArray& array) const {
  for (const auto& [place, input] : inputs_) {
    if (input.arrays.front()->digest() == array.digest) return input.open();
  }
  fail(Reason::kNotFound, "the array {} is on a server", quote(array.digest));
}

void InputFiles::read_digests() {
  for_each_in_parallel([](const Input& input, ArraySource& source) {
    const std::string digest = digest_if_finite(source);
    for (v1::Array* array : input.arrays) array->set_digest(digest);
  });
}

void InputFiles::upload(const rpc::RemoteArrays& server) {
  for_each_in_parallel([&](const Input& input, ArraySource& source) {
    try {
      server.upload(source, input.arrays.front()->digest());
    } catch (const Error& error) {
      if (error.reason() == Reason::kCorruptData && digest_of(source) != input.arrays.front()->digest())
        refuse("the file changed while it was being read");
      throw;
    }
  });
}

void InputFiles::for_each_in_parallel(const std::function<void(const Input&, ArraySource&)>& work) {
  std::deque<std::future<void>> tasks;
  for (const auto& entry : inputs_) {
    if (tasks.size() == kFilesAtOnce) {
      tasks.front().get();
      tasks.pop_front();
    }
    tasks.push_back(std::async(std::launch::async, [&] {
      const Input& input = entry.second;
      within(fmt::format("{} ({})", input.field, input.arrays.front()->source()), [&] { work(input, *input.open()); });
    }));
  }
  for (std::future<void>& task : tasks) task.get();
}

void rebase_files(v1::Problem& problem, const fs::path& from, const fs::path& to) {
  const fs::path old_base = fs::weakly_canonical(fs::current_path() / from);
  const fs::path new_base = fs::weakly_canonical(fs::current_path() / to);
  if (old_base == new_base) return;
  const auto rebase = [&](auto& input, const std::string& /*field*/) {
    if (!input.has_file() || fs::path(input.file()).is_absolute()) return;
    const fs::path file = old_base / input.file();
    input.set_file((fs::relative(file.parent_path(), new_base) / file.filename()).lexically_normal().string());
  };
  spec::for_each<v1::InputField>(problem, rebase);
  spec::for_each<v1::Mesh>(problem, rebase);
  spec::for_each<v1::Atoms>(problem, rebase);
}

}  // namespace sim::client
