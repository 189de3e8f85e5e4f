#pragma once

// A back end's operations on a whole field, given this rank's array of it. All ranks call them together. On a
// subdomain that is not split, they are the back end's own.

#include <memory>
#include <string>

#include "kernels/device/device_array.h"
#include "kernels/device/fill_and_copy.h"
#include "kernels/device/tabulate.h"
#include "kernels/field/summary.h"
#include "kernels/ranks/ranks.h"
#include "kernels/ranks/spread_array.h"
#include "kernels/solver/archive.h"

namespace sim {

template <class Term>
struct OfOwnCell {
  Portion own;
  Term term;

  SIM_INLINE auto operator()(std::int64_t index) const {
    return term(Cuboid{{}, own.sides}.index_of(own.part.position(index)));
  }
};

template <class Total, class Then>
struct Conclude {
  Total total;
  Then then;

  SIM_INLINE void operator()(std::int64_t /*index*/) const { then(total); }
};

/// For a term of a place in the array.
template <class Backend, class Term>
auto reduce_over(Backend& backend, const Subdomain& domain, const Term& term) {
  if (!domain.is_split()) return backend.reduce(domain.count(), term);
  auto own = domain.halo() == 0 ? backend.reduce(domain.count(), term)
                                : backend.reduce(domain.own().count(), OfOwnCell<Term>{domain.own_portion(), term});
  if constexpr (std::is_same_v<decltype(own), Summary>) {
    if (!own.finite()) own.first_non_finite = domain.index_in_whole(own.first_non_finite);
  }
  return domain.ranks().total(own);
}

/// This and the next wait for the device only if the subdomain is split.
template <class Backend, class Term, class Then>
void reduce_over(Backend& backend, const Subdomain& domain, const Term& term, const Then& then) {
  if (!domain.is_split()) return backend.reduce(domain.count(), term, then);
  backend.for_each(1, Conclude<decltype(term(0)), Then>{reduce_over(backend, domain, term), then});
}

template <class Backend, class Rows>
Sums sum_rows_over(Backend& backend, const Subdomain& domain, const Rows& rows) {
  const Sums own = backend.sum_rows(domain.own_portion(), rows);
  return domain.is_split() ? domain.ranks().total(own) : own;
}

template <class Backend, class Rows, class Then>
void sum_rows_over(Backend& backend, const Subdomain& domain, const Rows& rows, const Then& then) {
  if (!domain.is_split()) return backend.sum_rows(domain.own_portion(), rows, then);
  backend.for_each(1, Conclude<Sums, Then>{sum_rows_over(backend, domain, rows), then});
}

/// An array whose halo can be computed with before it is first exchanged.
template <class Real, class Backend>
BufferOf<Backend, Real> allocate_on(Backend& backend, const Subdomain& domain) {
  auto buffer = backend.template allocate<Real>(domain.count());
  if (domain.is_split()) backend.for_each(domain.count(), Fill<Real>{0, buffer.get()});
  return buffer;
}

/// Borrows the back end and the values. The shape is the whole grid's, unless it is given.
template <class Backend, class Real>
std::unique_ptr<ArraySource> open_field(Backend& backend, const Subdomain& domain, const Real* values,
                                        Shape shape = {}) {
  if (shape.empty()) shape = domain.whole().shape();
  if (domain.is_split()) return collect(domain, {kPrecisionOf<Real>, std::move(shape)}, values);
  return std::make_unique<DeviceArray<Backend, Real>>(backend, values, std::move(shape));
}

/// With the halo.
template <class Backend, class Real>
void upload_field(Backend& backend, const Subdomain& domain, ArraySource& whole, Real* values) {
  domain.is_split() ? spread(whole, domain, kPrecisionOf<Real>, values) : backend.upload(whole, values);
}

/// What is kept does not depend on the ranks.
template <class Backend, class Real>
void keep_field(Archive& archive, const std::string& name, Backend& backend, const Subdomain& domain, Real* values,
                Shape shape = {}) {
  if (shape.empty()) shape = domain.whole().shape();
  if (!archive.restoring()) return archive.keep(name, open_field(backend, domain, values, std::move(shape)));
  upload_field(backend, domain, *archive.take(name, {kPrecisionOf<Real>, std::move(shape)}), values);
}

template <class Backend, class Real>
void note_stage(Backend& backend, const std::string& name, const Real* values, const Subdomain& domain) {
  if (instruments().stages != nullptr) instruments().stages->add(name, *open_field(backend, domain, values));
}

}  // namespace sim
