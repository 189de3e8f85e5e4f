#include "server/runner/tuner.h"

#include <thread>

#include "kernels/core/fail.h"
#include "server/store/tuning_store.h"
#include "tests/support/failures.h"
#include "tests/support/scratch_folder.h"

namespace sim::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using Source = KernelChoice::Source;
using Trial = KernelChoice::Trial;

// Of its variants, only "slow" takes any time.
class ToySolver final : public Solver {
 public:
  explicit ToySolver(const std::vector<std::string>& names, int side = 1000)
      : variant(names.at(choose_variant({"toy", Precision::kFloat32, {side, 60, 1}, names}))) {}

  void advance(Bound bound) override {
    if (variant == "refusing") refuse("it does not suit");
    step_ = std::min<std::int64_t>(bound.step, 7);
    if (variant == "slow") std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }

  FieldSet fields() override {
    FieldSet all;
    all["f"] = std::make_unique<HostArray<float>>(Shape{1},
                                                  std::vector{variant == "wrong" ? std::nextafter(1.0F, 2.0F) : 1.0F});
    return all;
  }

  [[nodiscard]] Instant now() const override { return {step_, 0}; }
  [[nodiscard]] bool reached(double /*time*/) const override { return false; }
  [[nodiscard]] bool finished() const override { return step_ == 7; }
  [[nodiscard]] double fraction_done() const override { return 0; }
  [[nodiscard]] int steps_per_pass() const override { return 1; }
  [[nodiscard]] double updates_per_step() const override { return 1; }
  Observation observe() override { return {}; }
  [[nodiscard]] std::string blow_up_advice() const override { return ""; }
  void keep(Archive& /*archive*/) override {}

  std::string variant;

 private:
  std::int64_t step_ = 0;
};

KernelChoice tuned(const std::vector<std::string>& names, bool cancelled = false) {
  Tuner tuner;
  const Install<Tuning> tuning(&Instruments::tuning, &tuner);
  const auto make = [&] { return std::make_unique<ToySolver>(names); };
  make();
  EXPECT_TRUE(tuner.has_untuned());
  tuner.tune(make, Tuner::Effort::kAll, [=] { return cancelled; });
  EXPECT_EQ(make()->variant, tuner.choices().at(0).variant);
  return tuner.choices().at(0);
}

TEST(Tuner, RejectsAVariantThatIsOffByOneBitOrFails) {
  const KernelChoice choice = tuned({"slow", "wrong", "refusing", "quick"});
  EXPECT_EQ(std::tuple(choice.variant, choice.source, choice.size_class),
            std::tuple("quick", Source::kTuned, "1024x64"));
  EXPECT_THAT(choice.trials, ElementsAre(Field(&Trial::rejection, ""), Field(&Trial::rejection, mentions("other bits")),
                                         Field(&Trial::rejection, "it does not suit"), Field(&Trial::rejection, "")));
  EXPECT_EQ(tuned({"slow", "wrong"}).variant, "slow");
}

TEST(Tuner, LeavesAFailingProblemToItsRunAndCanBeCancelled) {
  EXPECT_EQ(tuned({"refusing", "quick"}).source, Source::kDefault);
  EXPECT_THAT(failure_of([] { tuned({"quick", "slow"}, /*cancelled=*/true); }), mentions("CANCELLED"));
}

TEST(Tuner, UsesWhatIsRememberedForItsKeyIfThatStillFits) {
  const auto chosen = [](const std::vector<std::string>& names, int side, Precision precision = Precision::kFloat32) {
    Tuner tuner({{"toy", precision, "1024x64", "quick"}});
    const Install<Tuning> tuning(&Instruments::tuning, &tuner);
    const std::string variant = ToySolver(names, side).variant;
    EXPECT_EQ(tuner.has_untuned(), variant != "quick");
    return variant;
  };
  EXPECT_EQ(chosen({"slow", "quick"}, 1400), "quick");
  EXPECT_EQ(chosen({"slow", "quick"}, 1500), "slow");
  EXPECT_EQ(chosen({"slow", "quick"}, 1000, Precision::kFloat64), "slow");
  EXPECT_EQ(chosen({"slow", "other"}, 1000), "slow");
}

TuningStore::Choices one_choice(const std::string& card, const std::string& variant,
                                v1::KernelChoice::Source source = v1::KernelChoice::TUNED) {
  TuningStore::Choices choices;
  v1::KernelChoice& choice = *choices.Add();
  choice.set_card(card);
  choice.set_variant(variant);
  choice.set_source(source);
  return choices;
}

TEST(TuningStore, KeepsTheLatestTuningOfEachKeyAcrossRestarts) {
  const ScratchFolder folder;
  const fs::path file = folder.path() / "tuning.json";
  write_file(file, R"({"kernels": [{"car)");
  TuningStore store(file);
  for (const auto& choices : {one_choice("A", "old"), one_choice("B", "other"), one_choice("A", "new"),
                              one_choice("A", "untuned", v1::KernelChoice::DEFAULT)})
    store.remember(choices);
  const TuningStore::Choices kept = TuningStore(file).all();
  ASSERT_EQ(kept.size(), 2);
  EXPECT_EQ(kept[0].variant() + " " + kept[1].variant(), "other new");

  TuningStore::Choices many;
  for (int card = 0; card < TuningStore::kMostChoices; ++card) many.MergeFrom(one_choice(std::to_string(card), ""));
  store.remember(many);
  EXPECT_EQ(TuningStore(file).all().size(), TuningStore::kMostChoices);
  EXPECT_EQ(store.all()[0].card(), "0");
}

}  // namespace
}  // namespace sim::testing
