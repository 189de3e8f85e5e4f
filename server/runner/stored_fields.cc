#include "server/runner/stored_fields.h"

#include <cmath>

#include "kernels/core/fail.h"

namespace sim {
namespace {

class NarrowedField : public ArraySource {
 public:
  NarrowedField(std::string name, std::unique_ptr<ArraySource> field)
      : ArraySource({Precision::kFloat32, field->info().shape}), name_(std::move(name)), field_(std::move(field)) {}

  void read(std::int64_t offset, std::span<std::byte> out) override {
    values_.resize(out.size() / sizeof(float));
    read_values(*field_, offset / value_bytes(Precision::kFloat32), std::span(values_));
    if (std::ranges::any_of(values_, [](float value) { return std::isinf(value); }))
      refuse("output.precision: {} has a value that is too large for FLOAT32; use FLOAT64", name_);
    copy_bytes(std::as_bytes(std::span(values_)), out);
  }

 private:
  std::string name_;
  std::unique_ptr<ArraySource> field_;
  std::vector<float> values_;
};

}  // namespace

FieldSet as_stored(FieldSet fields, const OutputPlan& plan) {
  std::erase_if(fields, [&](const auto& entry) { return !plan.stores(entry.first); });
  for (auto& [name, field] : fields) {
    const Precision precision = plan.precision.value_or(field->info().precision);
    if (precision == field->info().precision) continue;
    field = precision == Precision::kFloat32 ? std::make_unique<NarrowedField>(name, std::move(field))
                                             : in_precision(precision, std::move(field));
  }
  return fields;
}

}  // namespace sim
