#include "kernels/device/profiler.h"

#include <cxxabi.h>

#include <cctype>
#include <cstdlib>

namespace sim {
namespace {

// sim::flow::SubtractGradient<float> is "subtract gradient".
std::string in_words(const std::type_info& type) {
  const std::unique_ptr<char, decltype(&std::free)> full(abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr),
                                                         &std::free);
  std::string_view name = full.get();
  if (name.ends_with('}')) return "loop";  // a lambda
  name = name.substr(0, name.find('<'));
  std::string words;
  for (const unsigned char letter : name.substr(name.rfind(':') + 1)) {
    if (std::isupper(letter) != 0 && !words.empty()) words += ' ';
    words += static_cast<char>(std::tolower(letter));
  }
  return words;
}

}  // namespace

void Profiler::begin(const char* name, double bytes) {
  path_.push_back(child_named(name));
  if (timeline_) timeline_->open(name);
  queue({path_.back(), clock_.seconds(), bytes});
}

void Profiler::begin(const std::type_info& body, double bytes) {
  std::string& name = body_names_[body];
  if (name.empty()) name = in_words(body);
  begin(name.c_str(), bytes);
}

void Profiler::end() noexcept {
  path_.pop_back();
  if (timeline_) timeline_->close();
  queue({-1, clock_.seconds(), 0});
}

Profile Profiler::finish() {
  while (!unread_.empty()) settle_oldest();
  Profile profile{{}, std::move(trace_), timeline_ ? timeline_->peak_bytes_per_second() : 0};
  std::vector<double> places(nodes_.size());
  for (std::vector<int> left{0}; !left.empty();) {
    const int index = left.back();
    left.pop_back();
    left.insert(left.end(), nodes_[index].children.rbegin(), nodes_[index].children.rend());
    places[index] = static_cast<double>(profile.timers.size());
    if (index > 0) profile.timers.push_back(nodes_[index].total);
  }
  for (Profile::Call& call : profile.trace) call.timer = places[static_cast<std::size_t>(call.timer)];
  return profile;
}

int Profiler::child_named(const char* name) {
  const int parent = path_.back();
  for (const int child : nodes_[parent].children) {
    if (nodes_[child].total.name == name) return child;
  }
  nodes_.push_back({{.name = name, .depth = nodes_[parent].total.depth + 1}});
  return nodes_[parent].children.emplace_back(static_cast<int>(nodes_.size()) - 1);
}

void Profiler::queue(const Mark& mark) {
  unread_.push_back(mark);
  if (!timeline_ || unread_.size() == Timeline::kMostMarks) settle_oldest();
}

void Profiler::settle_oldest() {
  const auto [node, host_time, bytes] = unread_.front();
  unread_.pop_front();
  const double device_time = timeline_ ? timeline_->read() : host_time;
  if (node >= 0) {
    open_.push_back({{static_cast<double>(node), host_time, 0, device_time, 0, bytes}, trace_.size()});
    if (trace_.size() < Profile::kMostCalls) trace_.emplace_back();
    return;
  }
  auto [call, place] = open_.back();
  open_.pop_back();
  call.host_seconds = host_time - call.host_start;
  call.device_seconds = device_time - call.device_start;
  Profile::Total& total = nodes_[static_cast<std::size_t>(call.timer)].total;
  total.calls += 1;
  total.seconds += call.device_seconds;
  total.bytes += call.bytes;
  if (!open_.empty()) open_.back().call.bytes += call.bytes;
  if (place < trace_.size()) trace_[place] = call;
}

}  // namespace sim
