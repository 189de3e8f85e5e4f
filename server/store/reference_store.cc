#include "server/store/reference_store.h"

#include <set>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "kernels/field/digests.h"
#include "kernels/field/npy.h"

namespace sim {
namespace {

constexpr std::size_t kMaxNameBytes = 128;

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
  finish_replacing();
}

ReferenceInfo ReferenceStore::add(const std::string& name, const FieldSet& fields, const ReferenceOrigin& origin,
                                  bool replace) {
  check_name(name, "reference");
  if (fields.empty()) refuse("a reference needs at least one field");
  if (!replace) expect_unused(name);
  const DraftFolder draft(data_);
  for (const auto& entry : fields) {
    check_name(entry.first, "field");
    within(entry.first, [&] { check_values(*entry.second); });
    data_.disk().expect_room(entry.second->info().bytes());
    write_npy(draft.path / (entry.first + ".npy"), *entry.second);
    write_file(digest_file(draft.path, entry.first), seal_of(entry.second->info()) + digest_of(*entry.second));
  }

  const std::scoped_lock lock(mutex_);
  if (!replace) expect_unused(name);
  forget_origin(name);
  if (fs::exists(data_.references() / name)) {
    fs::create_directory(replaced());
    fs::rename(data_.references() / name, replaced() / name);
  }
  fs::rename(draft.path, data_.references() / name);
  sync_folder(data_.references());
  finish_replacing();
  if (!origin.key.empty()) {
    database_.run("INSERT INTO reference_origins (name, job_id, key) VALUES (?, ?, ?)",
                  {name, origin.job_id, origin.key});
  }
  return describe(name);
}

ReferenceInfo ReferenceStore::remove(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  ReferenceInfo info = describe(name);
  if (info.shipped)
    fail(Reason::kWrongState, "the reference {} is shipped with Simserve and cannot be removed", quote(name));
  forget_origin(name);
  const DraftFolder bin(data_);
  fs::rename(data_.references() / name, bin.path / name);
  sync_folder(data_.references());
  return info;
}

std::vector<ReferenceInfo> ReferenceStore::list(const std::string& after, std::size_t count) {
  const std::scoped_lock lock(mutex_);
  std::set<std::string> names;
  for (const fs::path& shelf : {data_.references(), shipped_}) {
    if (!fs::is_directory(shelf)) continue;
    for (const fs::directory_entry& entry : fs::directory_iterator(shelf)) {
      const std::string name = entry.path().filename().string();
      if (name > after && is_valid_name(name) && entry.is_directory()) names.insert(name);
    }
  }
  std::vector<ReferenceInfo> page;
  for (auto name = names.begin(); name != names.end() && page.size() < count; ++name) page.push_back(describe(*name));
  return page;
}

std::optional<std::string> ReferenceStore::find(const std::string& key, const std::vector<std::string>& fields) {
  const std::scoped_lock lock(mutex_);
  std::optional<std::string> best;
  std::ptrdiff_t most_shared = 0;
  database_.run("SELECT name FROM reference_origins WHERE key = ? ORDER BY sequence", {key},
                [&](const Database::Row& row) {
                  const fs::path folder = data_.references() / row.bytes(0);
                  if (!fs::is_directory(folder)) return;  // removed by hand
                  const std::ptrdiff_t shared = std::ranges::count_if(
                      fields, [&](const std::string& field) { return fs::exists(folder / (field + ".npy")); });
                  if (shared < most_shared) return;
                  most_shared = shared;
                  best = row.bytes(0);
                });
  return best;
}

FieldSet ReferenceStore::open(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  const fs::path folder = locate(name);
  FieldSet fields = open_npy_folder(folder);
  for (auto& [field, values] : fields) {
    if (const fs::path path = digest_file(folder, field); fs::exists(path))
      values = verified_by(path, std::move(values));
  }
  return fields;
}

fs::path ReferenceStore::locate(const std::string& name) const {
  check_name(name, "reference");
  for (const fs::path& shelf : {data_.references(), shipped_}) {
    if (fs::is_directory(shelf / name)) return shelf / name;
  }
  fail(Reason::kNotFound, "there is no reference {}; see `simctl reference list`", quote(name));
}

ReferenceInfo ReferenceStore::describe(const std::string& name) {
  const fs::path folder = locate(name);
  ReferenceInfo info{name, {}, {}, folder != data_.references() / name};
  for (const auto& [field, path] : npy_files_in(folder)) info.fields.push_back(as_utf8(field));
  if (info.shipped) return info;
  database_.run("SELECT job_id, key FROM reference_origins WHERE name = ?", {name},
                [&](const Database::Row& row) { info.origin = {row.bytes(0), row.bytes(1)}; });
  return info;
}

void ReferenceStore::expect_unused(const std::string& name) const {
  if (fs::exists(data_.references() / name)) {
    fail(Reason::kAlreadyExists, "there is a reference {} already; --force replaces it", quote(name));
  }
}

// The row goes first: after a crash, a folder without its key is harmless, and a key on other data is not.
void ReferenceStore::forget_origin(const std::string& name) {
  database_.transaction([&] { database_.run("DELETE FROM reference_origins WHERE name = ?", {name}); });
}

// Puts back a reference whose successor did not arrive before a crash.
void ReferenceStore::finish_replacing() {
  if (!fs::exists(replaced())) return;
  for (const fs::directory_entry& entry : fs::directory_iterator(replaced())) {
    if (const fs::path home = data_.references() / entry.path().filename(); !fs::exists(home))
      fs::rename(entry.path(), home);
  }
  const DraftFolder bin(data_);
  fs::rename(replaced(), bin.path / "replaced");
  sync_folder(data_.references());
}

}  // namespace sim
