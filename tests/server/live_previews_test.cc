#include "server/preview/live_previews.h"

#include <gtest/gtest.h>

namespace sim::testing {
namespace {

v1::Preview drawing_of(int slice) {
  v1::Preview preview;
  preview.mutable_view()->set_slice(slice);
  return preview;
}

TEST(LivePreviews, AreDrawnOnlyWhenAskedForAndInTurn) {
  LivePreviews previews;
  const auto ask = [&](int slice) { return previews.latest("job", drawing_of(slice).view()).has_value(); };
  const auto draw = [&] {
    const std::optional<v1::Preview::View> view = previews.next_view("job");
    if (view) previews.post("job", drawing_of(view->slice()));
    return view ? view->slice() : -1;
  };
  EXPECT_EQ(draw(), -1);
  EXPECT_FALSE(ask(1));
  EXPECT_FALSE(ask(2));
  EXPECT_FALSE(previews.next_view("another"));
  EXPECT_EQ(draw(), 2);
  EXPECT_TRUE(ask(2));
  EXPECT_EQ(draw(), 1);
  EXPECT_EQ(draw(), 2);
  EXPECT_EQ(draw(), -1);

  for (int slice = 3; slice < 100; ++slice) ask(slice);
  int drawn = 0;
  while (draw() >= 0) ++drawn;
  EXPECT_EQ(drawn, 8);
}

}  // namespace
}  // namespace sim::testing
