#include "server/judge/timed_run.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <cstring>

#include "kernels/device/devices.h"
#include "proto/spec/messages.h"
#include "proto/toolkit/wire.h"

namespace sim::judge {
namespace {

class AnswerFile : public ArraySource {
 public:
  AnswerFile(const Descriptor& file, ArrayInfo info) : ArraySource(std::move(info)), file_(path_of(file)) {}

  void read(std::int64_t offset, std::span<std::byte> out) override { file_.read(offset, out); }

 private:
  InputFile file_;
};

void fix_size(const Descriptor& file) {
  if (::fcntl(file.get(), F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK) != 0) fail_with_errno("sealing a file in memory");
}

// The judge's end of proto/toolkit/wire.h. Both files are ready before the program starts.
class Referee {
 public:
  Referee(const Trial& trial, const std::function<void()>& tend)
      : trial_(trial), field_(spec::from_message(trial.problem.ink()).info) {
    if (const std::int64_t bytes = 4 * field_.bytes(); bytes > free_host_bytes())
      fail(Reason::kJudgeFault, "the server's host has too little free memory for the problem");
    for (const v1::Array* input : {&trial.problem.u(), &trial.problem.v(), &trial.problem.ink()}) {
      for_each_chunk(*trial.open_array(spec::from_message(*input)),
                     [&](std::int64_t, std::span<const std::byte> bytes) {
                       write_all(inputs_.get(), bytes, "the inputs");
                       tend();
                     });
    }
    // Written, and not just allocated, so that no page is cleared on the program's time.
    const std::vector<std::byte> zeros(kChunkBytes);
    for (std::int64_t left = field_.bytes(); left > 0; left -= kChunkBytes)
      write_all(answer_.get(), std::span(zeros).first(std::min(left, kChunkBytes)), "the answer");
    fix_size(inputs_);
    fix_size(answer_);
  }

  /// Takes one request of each kind, in order, and hangs up on anything else.
  void serve(Sandbox& sandbox) {
    if (!receive(sandbox, kGpucapiInit) || !hand_out(sandbox) || !receive(sandbox, kGpucapiAnswer)) return;
    // It fails while the file is mapped for writing, or a device has hold of its pages.
    const bool sealed = ::fcntl(answer_.get(), F_ADD_SEALS, F_SEAL_WRITE) == 0;
    const double seconds = clock_.lap();
    if (!sealed) {
      tampered_ = true;
      return;
    }
    seconds_ = seconds;
    check();
    tell_verdict(sandbox, seconds);
    sandbox.allow_more(clock_.seconds());
  }

  [[nodiscard]] Run conclude(const Ending& ending) const {
    const auto run = [&](v1::Entry::Verdict verdict, std::string message) {
      return Run{verdict, seconds_, std::move(message), ending.output};
    };
    const std::string complaint = "the program " + ending.complaint;
    switch (ending.breach) {
      case sandbox::Breach::kNone: break;
      case sandbox::Breach::kTime: return run(v1::Entry::TIME_LIMIT, complaint);
      case sandbox::Breach::kMemory: return run(v1::Entry::MEMORY_LIMIT, complaint);
      case sandbox::Breach::kOutput:
      case sandbox::Breach::kDisk: return run(v1::Entry::OUTPUT_LIMIT, complaint);
      default: return run(v1::Entry::RUNTIME_ERROR, complaint);
    }
    if (tampered_) return run(v1::Entry::WRONG_ANSWER, "the program kept the means to change its answer");
    if (judgement_.verdict == v1::Job::MISMATCH) return run(v1::Entry::WRONG_ANSWER, judgement_.check.message());
    if (ending.wait_status != 0) return run(v1::Entry::RUNTIME_ERROR, complaint);
    if (judgement_.verdict == v1::Job::PASSED) return run(v1::Entry::ACCEPTED, judgement_.check.message());
    return run(v1::Entry::NO_ANSWER, "the program ended without calling tk_answer");
  }

 private:
  bool receive(Sandbox& sandbox, int kind) {
    return sandbox.await_request() &&
           ::recv(sandbox.channel(), &request_, sizeof request_, MSG_DONTWAIT) == sizeof request_ &&
           request_.kind == kind;
  }

  bool hand_out(const Sandbox& sandbox) {
    GpucapiInputs inputs{};
    inputs.prno = trial_.rules.number();
    if (request_.prno != inputs.prno) {
      ::send(sandbox.channel(), &inputs, sizeof inputs, kSendFlags);
      return false;
    }
    const worker::v1::PreparedProblem& problem = trial_.problem;
    inputs = {inputs.prno, problem.ink().shape(1), problem.ink().shape(0), problem.steps(), problem.dx(), problem.dy(),
              problem.dt()};
    const Descriptor given = std::move(inputs_);  // so that its memory goes when the program frees it
    const std::array files = {given.get(), answer_.get()};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof files)> control{};
    iovec body{&inputs, sizeof inputs};
    const msghdr message{nullptr, 0, &body, 1, control.data(), control.size(), 0};
    cmsghdr* rights = CMSG_FIRSTHDR(&message);
    *rights = {CMSG_LEN(sizeof files), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(CMSG_DATA(rights), files.data(), sizeof files);
    clock_.restart();
    return ::sendmsg(sandbox.channel(), &message, kSendFlags) > 0;
  }

  void check() {
    FieldSet answer;
    FieldSet reference;
    answer["ink"] = std::make_unique<AnswerFile>(answer_, field_);
    reference["ink"] = trial_.open_array(spec::from_message(trial_.problem.reference()));
    judgement_ = spec::judge(answer, reference, trial_.rules.tolerance());
  }

  // The error of a hidden problem is kept from the program, which could tell it by when it exits.
  void tell_verdict(const Sandbox& sandbox, double seconds) const {
    const std::string line =
        trial_.rules.hidden() ? spec::bare_check_line(judgement_.verdict) : judgement_.check.message();
    GpucapiVerdict verdict{};
    verdict.seconds = seconds;
    verdict.passed = static_cast<int>(judgement_.verdict == v1::Job::PASSED);
    line.copy(&verdict.line[0], sizeof verdict.line - 1);
    ::send(sandbox.channel(), &verdict, sizeof verdict, kSendFlags);
  }

  static constexpr int kSendFlags = MSG_DONTWAIT | MSG_NOSIGNAL;

  const Trial& trial_;
  ArrayInfo field_;
  Descriptor inputs_ = memory_file();
  Descriptor answer_ = memory_file();
  GpucapiRequest request_{};
  Stopwatch clock_;
  std::optional<double> seconds_;
  bool tampered_ = false;
  spec::Judgement judgement_;
};

}  // namespace

Run time_program(const View& view, const Program& program, const Trial& trial, const std::function<void()>& tend) {
  Referee referee(trial, tend);
  Sandbox sandbox(view, program, tend);
  referee.serve(sandbox);
  return referee.conclude(sandbox.finish());
}

}  // namespace sim::judge
