#include "server/worker/preview_maker.h"

#include "kernels/core/text.h"
#include "kernels/device/instruments.h"

namespace sim {
namespace {

constexpr double kShareOfTime = 0.05;

}  // namespace

bool PreviewMaker::is_due() const { return since_last_.seconds() >= rest_seconds_ && heartbeat_.wanted_view(); }

void PreviewMaker::make(Instant now, const std::function<FieldSet()>& fields, const SeriesTable& series) {
  const std::optional<v1::Preview::View> view = heartbeat_.wanted_view();
  if (!view) return;
  const Timer timer("preview");
  since_last_.restart();
  if (!previewer_) previewer_.emplace(problem_, [this](const StoredArray& array) { return arrays_.open(array); });
  FieldSet present = fields();
  v1::Preview preview;
  try {
    preview = previewer_->draw(*view, now, std::move(present));
  } catch (const Error& error) {
    if (error.reason() == Reason::kDeviceFault || error.reason() == Reason::kWorkerLost ||
        error.reason() == Reason::kCancelled)
      throw;
    preview = previewer_->outline(view->field(), view->slice());
    preview.set_note(as_utf8(error.what()));
  }
  *preview.mutable_series() = series.plot(problem_.has_time());
  heartbeat_.set_preview(std::move(preview));
  rest_seconds_ = since_last_.lap() * (1 / kShareOfTime - 1);
}

}  // namespace sim
