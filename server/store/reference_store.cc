#include "server/store/reference_store.h"

#include <fstream>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "kernels/field/digests.h"
#include "kernels/field/npy.h"
#include "proto/spec/users.h"

namespace sim {
namespace {

constexpr std::size_t kMaxNameBytes = 128;
constexpr const char* kReplaced = ".replaced";
constexpr const char* kToleranceFile = ".tolerance";

bool is_valid_name(const std::string& name) {
  return !name.empty() && name.size() <= kMaxNameBytes && !name.starts_with('.') &&
         name.find('/') == std::string::npos && printable(as_utf8(name)) == name;
}

void check_name(const std::string& name, const char* what) {
  if (is_valid_name(name)) return;
  refuse(R"({} cannot name a {}: use 1 to {} bytes of text, without "/" or a leading ".")", quote(name), what,
         kMaxNameBytes);
}

void check_values(ArraySource& field) {
  if (field.info().count() == 0) refuse("the array is empty");
  for_each_run<double>(
      field, [&](std::int64_t first, std::span<const double> run) { expect_finite(run, first, field.info().shape); });
}

// Only a reference that the daemon wrote has these.
fs::path digest_file(const fs::path& folder, const std::string& field) { return folder / ("." + field + ".digest"); }

// Of the type and shape too, which the file's header holds.
std::string seal_of(const ArrayInfo& info) { return precision_name(info.precision) + format_shape(info.shape) + " "; }

std::unique_ptr<ArraySource> verified_by(const fs::path& digest_path, std::unique_ptr<ArraySource> field) {
  constexpr int kMostBytes = 1000;
  const std::string complaint = fmt::format(
      "the reference was damaged or changed on the server's disk; add it again with --force, or accept the change by "
      "removing {}",
      digest_path.string());
  const std::string text = read_file(digest_path, kMostBytes);
  const std::string seal = seal_of(field->info());
  if (!text.starts_with(seal)) throw Error(Reason::kCorruptData, complaint);
  return verified(std::move(field), text.substr(seal.size()), complaint);
}

void add_names_in(const fs::path& shelf, std::set<std::string>& names) {
  if (!fs::is_directory(shelf)) return;
  for (const fs::directory_entry& entry : fs::directory_iterator(shelf)) {
    if (const std::string name = entry.path().filename().string(); is_valid_name(name) && entry.is_directory())
      names.insert(name);
  }
}

// Removed with all that it holds, unless it has been renamed.
struct DraftFolder {
  explicit DraftFolder(DataFolder& data) : path(data.new_draft()) { fs::create_directory(path); }
  DraftFolder(const DraftFolder&) = delete;
  DraftFolder& operator=(const DraftFolder&) = delete;
  ~DraftFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path;
};

}  // namespace

ReferenceStore::ReferenceStore(DataFolder& data, Database& database, fs::path shipped)
    : data_(data), database_(database), shipped_(std::move(shipped)) {
  finish_replacing(shelf_of(""));
  for (const std::string& owner : owners()) finish_replacing(shelf_of(owner));
}

ReferenceInfo ReferenceStore::add(const ReferenceId& id, const FieldSet& fields, const ReferenceOrigin& origin,
                                  bool replace, std::optional<double> tolerance) {
  const fs::path home = folder_of(id);
  if (fields.empty()) refuse("a reference needs at least one field");
  if (!replace) expect_unused(id);
  const DraftFolder draft(data_);
  for (const auto& entry : fields) {
    check_name(entry.first, "field");
    within(entry.first, [&] { check_values(*entry.second); });
    data_.disk().expect_room(entry.second->info().bytes());
    write_npy(draft.path / (entry.first + ".npy"), *entry.second);
    write_file(digest_file(draft.path, entry.first), seal_of(entry.second->info()) + digest_of(*entry.second));
  }
  if (tolerance) write_file(draft.path / kToleranceFile, fmt::format("{}\n", *tolerance));

  const std::scoped_lock lock(mutex_);
  if (!replace) expect_unused(id);
  forget_origin(id);
  const fs::path shelf = shelf_of(id.owner);
  if (fs::create_directory(shelf)) sync_folder(shelf.parent_path());
  if (fs::exists(home)) {
    fs::create_directory(shelf / kReplaced);
    fs::rename(home, shelf / kReplaced / id.name);
  }
  fs::rename(draft.path, home);
  sync_folder(shelf);
  finish_replacing(shelf);
  if (!origin.key.empty()) {
    database_.run("INSERT INTO reference_origins (owner, name, job_id, key) VALUES (?, ?, ?, ?)",
                  {id.owner, id.name, origin.job_id, origin.key});
  }
  return describe(id);
}

ReferenceInfo ReferenceStore::get(const ReferenceId& id) {
  const std::scoped_lock lock(mutex_);
  return describe(id);
}

ReferenceInfo ReferenceStore::remove(const ReferenceId& id) {
  const std::scoped_lock lock(mutex_);
  ReferenceInfo info = describe(id);
  if (info.shipped)
    fail(Reason::kWrongState, "the reference {} is shipped with Simserve and cannot be removed", quote(id.name));
  forget_origin(id);
  const DraftFolder bin(data_);
  fs::rename(folder_of(id), bin.path / id.name);
  ++removals_;
  sync_folder(shelf_of(id.owner));
  return info;
}

std::vector<std::string> ReferenceStore::owners() const {
  std::set<std::string> names;
  add_names_in(data_.user_references(), names);
  std::erase_if(names, std::not_fn(spec::is_user_name));
  return {names.begin(), names.end()};
}

std::vector<ReferenceInfo> ReferenceStore::list(const std::set<std::string>& owners, const ReferenceId& after,
                                                std::size_t count) {
  const std::scoped_lock lock(mutex_);
  std::vector<ReferenceInfo> page;
  for (auto owner = owners.lower_bound(after.owner); owner != owners.end() && page.size() < count; ++owner) {
    std::set<std::string> names;
    add_names_in(shelf_of(*owner), names);
    if (owner->empty()) add_names_in(shipped_, names);
    for (const std::string& name : names) {
      if (const ReferenceId id{*owner, name}; id > after && page.size() < count) page.push_back(describe(id));
    }
  }
  return page;
}

ReferenceId ReferenceStore::resolve(const std::string& user, const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  if (fs::is_directory(folder_of({user, name}))) return {user, name};
  (void)locate({"", name});
  return {"", name};
}

std::optional<ReferenceId> ReferenceStore::find(const std::string& user, const std::string& key,
                                                const std::vector<std::string>& fields) {
  const std::scoped_lock lock(mutex_);
  std::optional<ReferenceId> best;
  std::ptrdiff_t most_shared = 0;
  database_.run(
      "SELECT owner, name FROM reference_origins WHERE key = ? AND +owner IN ('', ?) ORDER BY owner, sequence",
      {key, user}, [&](const Database::Row& row) {
        const ReferenceId id{row.bytes(0), row.bytes(1)};
        const fs::path folder = folder_of(id);
        if (!fs::is_directory(folder)) return;  // removed by hand
        const std::ptrdiff_t shared = std::ranges::count_if(
            fields, [&](const std::string& field) { return fs::exists(folder / (field + ".npy")); });
        if (shared < most_shared) return;
        most_shared = shared;
        best = id;
      });
  return best;
}

FieldSet ReferenceStore::open(const ReferenceId& id) {
  const std::scoped_lock lock(mutex_);
  const fs::path folder = locate(id);
  FieldSet fields = open_npy_folder(folder);
  for (auto& [field, values] : fields) {
    if (const fs::path path = digest_file(folder, field); fs::exists(path))
      values = verified_by(path, std::move(values));
  }
  return fields;
}

fs::path ReferenceStore::shelf_of(const std::string& owner) const {
  if (owner.empty()) return data_.references();
  if (!spec::is_user_name(owner)) refuse("{} is not a user's name", quote(owner));
  return data_.user_references() / owner;
}

fs::path ReferenceStore::folder_of(const ReferenceId& id) const {
  check_name(id.name, "reference");
  return shelf_of(id.owner) / id.name;
}

fs::path ReferenceStore::locate(const ReferenceId& id) const {
  if (fs::is_directory(folder_of(id))) return folder_of(id);
  if (id.owner.empty() && fs::is_directory(shipped_ / id.name)) return shipped_ / id.name;
  fail(Reason::kNotFound, "there is no reference {}; see `simctl reference list`", quote(id.name));
}

ReferenceInfo ReferenceStore::describe(const ReferenceId& id) {
  const fs::path folder = locate(id);
  ReferenceInfo info{id, {}, {}, folder != folder_of(id)};
  for (const auto& [field, path] : npy_files_in(folder)) info.fields.push_back(as_utf8(field));
  if (double tolerance = 0; std::ifstream(folder / kToleranceFile) >> tolerance) info.tolerance = tolerance;
  if (info.shipped) return info;
  database_.run("SELECT job_id, key FROM reference_origins WHERE owner = ? AND name = ?", {id.owner, id.name},
                [&](const Database::Row& row) { info.origin = {row.bytes(0), row.bytes(1)}; });
  return info;
}

void ReferenceStore::expect_unused(const ReferenceId& id) const {
  if (fs::exists(folder_of(id)))
    fail(Reason::kAlreadyExists, "there is a reference {} already; --force replaces it", quote(id.name));
}

// The row goes first: after a crash, a folder without its key is harmless, and a key on other data is not.
void ReferenceStore::forget_origin(const ReferenceId& id) {
  database_.transaction(
      [&] { database_.run("DELETE FROM reference_origins WHERE owner = ? AND name = ?", {id.owner, id.name}); });
}

// Puts back a reference whose successor did not arrive before a crash.
void ReferenceStore::finish_replacing(const fs::path& shelf) {
  if (!fs::exists(shelf / kReplaced)) return;
  for (const fs::directory_entry& entry : fs::directory_iterator(shelf / kReplaced)) {
    if (const fs::path home = shelf / entry.path().filename(); !fs::exists(home)) fs::rename(entry.path(), home);
  }
  const DraftFolder bin(data_);
  fs::rename(shelf / kReplaced, bin.path / "replaced");
  sync_folder(shelf);
}

}  // namespace sim
