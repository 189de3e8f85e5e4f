#include "server/worker/series_table.h"

#include "proto/spec/messages.h"

namespace sim {

SeriesTable::SeriesTable(const v1::Series& stored, const rpc::RemoteArrays& arrays)
    : columns_(stored.columns().begin(), stored.columns().end()) {
  for_each_run<double>(*arrays.open(spec::from_message(stored.values())),
                       [&](std::int64_t /*first*/, std::span<const double> run) {
                         values_.insert(values_.end(), run.begin(), run.end());
                       });
}

std::vector<Scalar> SeriesTable::last_row() const {
  std::vector<Scalar> row;
  for (std::size_t column = 2; !empty() && column < columns_.size(); ++column)
    row.push_back({columns_[column], values_[values_.size() - columns_.size() + column]});
  return row;
}

void SeriesTable::add_row(Instant now, const std::vector<Scalar>& row) {
  if (empty()) {
    for (const Scalar& entry : row) columns_.push_back(entry.name);
  }
  values_.insert(values_.end(), {static_cast<double>(now.step), now.time});
  for (const Scalar& entry : row) values_.push_back(entry.value);
}

v1::Series SeriesTable::store(const rpc::RemoteArrays& arrays) const {
  HostArray<double> table(shape(), values_);
  v1::Series series;
  *series.mutable_values() = spec::to_message(arrays.upload(table));
  series.mutable_columns()->Assign(columns_.begin(), columns_.end());
  return series;
}

Curves SeriesTable::plot(bool against_time) const {
  HostArray<double> table(shape(), values_);
  return plot_series(columns_, table, against_time);
}

}  // namespace sim
