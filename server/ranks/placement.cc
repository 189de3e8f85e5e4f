#include "server/ranks/placement.h"

#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <sstream>

#include "kernels/core/fail.h"
#include "kernels/core/process.h"
#include "kernels/device/devices.h"

namespace sim {
namespace {

// Neighbouring ranks share a card, if any must. Only on the worker's own node are the cards known beforehand.
std::string gpu_for(NodePlace place, const worker::v1::Launch& launch) {
  const int cards = std::min(launch.device_ids_size(), place.count);
  const int card = place.index * cards / place.count;
  if (launch.nodes() == 1) return launch.device_ids(card);
  const GpuSurvey survey = survey_gpus();
  if (card >= std::ssize(survey.gpus))
    fail(Reason::kDeviceFault, "{} shows {} GPUs, not {}. {}", host_name(), survey.gpus.size(), cards, survey.why_none);
  return survey.gpus[card].id;
}

// Within those that it may use, and only if there are any. Threads that start later inherit it.
void bind_to(const std::set<int>& cores) {
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof(allowed), &allowed) != 0) return;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (!cores.contains(core)) CPU_CLR(core, &allowed);
  }
  if (CPU_COUNT(&allowed) == 0) return;
  ::sched_setaffinity(0, sizeof(allowed), &allowed);
  omp_set_num_threads(std::min(omp_get_max_threads(), CPU_COUNT(&allowed)));
}

bool all_can_use_nccl(Network& network, bool shares_a_card) {
  const std::string wish = environment_variable("SIMRANK_NCCL").value_or("");
  const std::byte own{static_cast<unsigned char>(wish != "0" && (wish == "1" || !shares_a_card) && has_nccl())};
  std::vector<std::byte> all(network.count());
  network.gather_all({&own, 1}, all);
  return std::ranges::count(all, std::byte{0}) == 0;
}

}  // namespace

Placement take_place(Network& network, NodePlace place, const worker::v1::RankOrder& load) {
  omp_set_num_threads(std::max(load.threads() / place.count, 1));
  if (load.device() == v1::Device::CPU) return {make_cpu_carrier(network), v1::Spread::MPI};
  const std::string gpu = gpu_for(place, load.launch());
  bind_to(cores_in(cores_near_gpu(gpu)));  // first, so that the context's pinned memory is near too
  use_gpu(gpu);
  if (all_can_use_nccl(network, place.count > load.launch().device_ids_size()))
    return {make_gpu_carrier(network, GpuLink::kNccl), v1::Spread::NCCL};
  return {make_gpu_carrier(network, GpuLink::kStaged), v1::Spread::STAGED};
}

std::set<int> cores_in(const std::string& list) {
  std::set<int> cores;
  std::istringstream text(list);
  for (int first = 0; text >> first; text.ignore()) {
    int last = first;
    if (text.peek() == '-') text.ignore() >> last;
    while (first <= last) cores.insert(first++);
  }
  return cores;
}

}  // namespace sim
