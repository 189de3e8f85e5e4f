#include "server/worker/heartbeat.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "kernels/core/pulse.h"
#include "server/supervisor/worker_patience.h"

namespace sim {
namespace {

constexpr std::chrono::milliseconds kPeriod{100};
constexpr int kPeriodsWhenIdle = 5;
constexpr int kPeriodsWhenRemote = 3;  // as a daemon may have hundreds of these

std::atomic<bool> sigterm_came = false;

}  // namespace

void catch_sigterm() {
  std::signal(SIGTERM, [](int /*signal*/) { sigterm_came = true; });
}

bool asked_to_end() { return sigterm_came; }

Heartbeat::Heartbeat(const DaemonLink& daemon) : daemon_(daemon) {
  end();
  thread_ = std::jthread([this](const std::stop_token& done) { beat(done); });
}

void Heartbeat::begin(const worker::v1::Attempt& attempt) {
  const std::scoped_lock lock(mutex_);
  *report_.mutable_attempt() = attempt;
  ++begun_;
  told_to_stop_ = false;
  wanted_view_.reset();
}

void Heartbeat::end() {
  const std::scoped_lock lock(mutex_);
  report_.Clear();
  report_.mutable_attempt()->set_worker_id(daemon_.worker_id());
}

void Heartbeat::set_progress(const v1::Progress& progress) {
  const std::scoped_lock lock(mutex_);
  *report_.mutable_progress() = progress;
}

void Heartbeat::add_warning(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  report_.add_warnings(text);
}

std::optional<v1::Preview::View> Heartbeat::wanted_view() {
  const std::scoped_lock lock(mutex_);
  return report_.has_preview() ? std::nullopt : wanted_view_;
}

void Heartbeat::set_preview(v1::Preview preview) {
  const std::scoped_lock lock(mutex_);
  *report_.mutable_preview() = std::move(preview);
  wanted_view_.reset();
}

void Heartbeat::beat(const std::stop_token& done) try {
  const int periods_in_a_job = daemon_.is_remote() ? kPeriodsWhenRemote : 1;
  std::unique_lock lock(mutex_);
  for (std::int64_t period = 0; !pause_.wait_for(lock, done, kPeriod, [&] { return done.stop_requested(); });
       ++period) {
    const bool idle = report_.attempt().job_id().empty();
    if (idle && asked_to_end()) std::_Exit(EXIT_SUCCESS);
    if (period % (idle ? kPeriodsWhenIdle : periods_in_a_job) != 0) continue;
    if (daemon_.is_waiting()) show_life();
    report_.set_pulse(pulse());
    const worker::v1::HeartbeatRequest report = report_;
    const std::uint64_t attempt = begun_;
    lock.unlock();
    const worker::v1::Receipt receipt = daemon_.send(report);
    lock.lock();
    if (attempt != begun_) continue;
    if (receipt.stop()) told_to_stop_ = true;
    if (report.has_preview()) report_.clear_preview();
    wanted_view_ = receipt.has_wanted_view() ? std::optional(receipt.wanted_view()) : std::nullopt;
  }
} catch (const std::exception& exception) {
  std::fprintf(stderr, "simworker: lost the daemon: %s\n", exception.what());
  std::_Exit(kExitOutOfReach);
}

}  // namespace sim
