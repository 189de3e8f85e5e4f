#include "server/judge/view.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "kernels/core/fail.h"
#include "kernels/core/process.h"
#include "kernels/device/devices.h"

namespace sim::judge {
namespace {

constexpr std::array kSystemPaths = {"/usr",
                                     "/bin",
                                     "/sbin",
                                     "/lib",
                                     "/lib64",
                                     "/etc/alternatives",
                                     "/etc/ld.so.cache",
                                     "/sys/devices/system/cpu",
                                     "/sys/devices/system/node"};
constexpr std::array kDriverPaths = {"/sys/module/nvidia", "/sys/module/nvidia_uvm", "/sys/bus/pci/devices",
                                     "/sys/devices/system/memory"};

bool is_within(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

// Root's sandboxes are nobody's.
bool can_be_shown(const fs::path& folder) {
  if (::geteuid() != 0 || folder == folder.root_path()) return true;
  return (fs::status(folder).permissions() & fs::perms::others_exec) != fs::perms::none &&
         can_be_shown(folder.parent_path());
}

// A toolkit that is part of a wider tree, as in a home folder or a conda environment, must be named in the config.
fs::path find_cuda_toolkit() {
  const fs::path nvcc =
      find_program("nvcc", {environment_variable("CUDA_HOME").value_or("/usr/local/cuda") + "/bin",
                            environment_variable("PATH").value_or(""), "/usr/local/cuda/bin", SIM_CUDA_PROGRAMS});
  const fs::path root = nvcc.parent_path().parent_path();
  return !nvcc.empty() && fs::exists(root / "nvvm") && can_be_shown(root) ? root : fs::path();
}

class ViewBuilder {
 public:
  void add(std::initializer_list<std::string> words) { options_.insert(options_.end(), words); }

  void show(const fs::path& path) {
    if (fs::is_symlink(path) && path.parent_path() == "/") {
      add({"--symlink", fs::read_symlink(path), path});
    } else if (fs::exists(path)) {
      add({"--ro-bind", path, path});
      mounts_.emplace_back(fs::canonical(path), path);
    }
  }

  void show_software(const fs::path& root) {
    show(root);
    programs_.push_back(root / "bin");
    libraries_.insert(libraries_.end(), {root / "lib64", root / "lib"});
  }

  void show_gpus(const std::vector<std::string>& ids) {
    for (const char* path : kDriverPaths) show(path);
    const fs::path driver = fs::path(gpu_driver_library()).parent_path();
    if (!is_within(driver, "/usr") && !is_within(driver, "/lib")) show(driver);
    libraries_.insert(libraries_.begin(), driver);
    for (const char* node : {"/dev/nvidiactl", "/dev/nvidia-uvm"}) add({"--dev-bind", node, node});
    for (const std::string& id : ids) {
      const std::string node = gpu_device_file(id);
      add({"--dev-bind", node, node});
    }
    add({"--setenv", "CUDA_VISIBLE_DEVICES", fmt::to_string(fmt::join(ids, ","))});
    add({"--setenv", "CUDA_MODULE_LOADING", "EAGER"});  // with the context, and so before the clock starts
  }

  // A socket can be connected to even on a read-only mount.
  void hide(const fs::path& path) {
    if (!fs::exists(path)) return;
    const fs::path real = fs::canonical(path);
    for (const auto& [source, target] : mounts_) {
      if (!is_within(real, source) || !can_be_shown(real.parent_path())) continue;
      const fs::path inside = (target / real.lexically_relative(source)).lexically_normal();
      fs::is_directory(real) ? add({"--tmpfs", inside, "--remount-ro", inside})
                             : add({"--ro-bind", "/dev/null", inside});
    }
  }

  std::vector<std::string> finish() {
    programs_.insert(programs_.end(), {"/usr/local/bin", "/usr/bin", "/bin"});
    add({"--setenv", "PATH", fmt::to_string(fmt::join(programs_, ":"))});
    if (!libraries_.empty()) add({"--setenv", "LD_LIBRARY_PATH", fmt::to_string(fmt::join(libraries_, ":"))});
    return std::move(options_);
  }

 private:
  std::vector<std::string> options_;
  std::vector<std::pair<fs::path, fs::path>> mounts_;  // on the host, and inside
  std::vector<std::string> programs_;
  std::vector<std::string> libraries_;
};

}  // namespace

View survey_host(const std::vector<fs::path>& shown, const std::vector<fs::path>& hidden,
                 const std::vector<std::string>& gpu_ids) {
  View view;
  view.bubblewrap = find_program("bwrap", {environment_variable("PATH").value_or(""), program_folder()});
  if (view.bubblewrap.empty())
    fail(Reason::kJudgeFault,
         "the sandbox cannot start: the server has no bwrap in its PATH; install bubblewrap there");
  ViewBuilder builder;
  for (const char* path : kSystemPaths) builder.show(path);
  // Of an install that cannot link simbox statically. Its rpath leads there from sandbox::kOwnPath too.
  if (const fs::path own = program_folder() / "../simbox-lib"; fs::exists(own))
    builder.add({"--ro-bind", own, "/simbox-lib"});
  for (const fs::path& folder : shown) {
    if (!fs::is_directory(folder))
      fail(Reason::kJudgeFault, "the sandbox cannot start: the server's contests.folder {} is missing",
           folder.string());
    builder.show_software(folder);
  }
  if (const fs::path toolkit = find_cuda_toolkit(); !toolkit.empty()) {
    builder.show_software(toolkit);
    builder.add({"--setenv", "CUDA_HOME", toolkit});
    if (fs::exists(toolkit / "bin/__nvcc_device_query")) view.device_query = toolkit / "bin/__nvcc_device_query";
  }
  if (!gpu_ids.empty()) builder.show_gpus(gpu_ids);
  for (const fs::path& path : hidden) builder.hide(path);
  view.options = builder.finish();
  return view;
}

}  // namespace sim::judge
