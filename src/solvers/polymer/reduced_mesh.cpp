// Finds the orbits of a mesh, and moves fields between them and its points.

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include <fmt/core.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/mesh.hpp>
#include <meshwave/solvers/polymer/grids.hpp>
#include <meshwave/solvers/polymer/kernels.hpp>
#include <meshwave/solvers/polymer/reduced_mesh.hpp>
#include <meshwave/solvers/polymer/waves.hpp>

namespace meshwave::detail {
namespace {

bool is_prime(std::int64_t n) {
  for (std::int64_t factor = 2; factor * factor <= n; ++factor) {
    if (n % factor == 0) return false;
  }
  return n > 1;
}

template <class T>
std::vector<T> end_to_end(const std::vector<std::vector<T>>& parts) {
  std::vector<T> all;
  for (const std::vector<T>& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

/// Leaves equal values exactly as they are, as a sum would not.
struct RunningMean {
  double value = 0;
  double count = 0;

  void add(RunningMean other) {
    count += other.count;
    value += (other.value - value) / (count / other.count);
  }
};

std::int64_t slot_count(const OrbitLinks& links) {
  return std::reduce(links.borrowed.begin(), links.borrowed.end());
}

using Numbers = std::vector<std::int32_t>;

/// Numbers the points of a mesh slab by slab, so that each rank's are consecutive.
class SlabNumbering {
 public:
  explicit SlabNumbering(const Mesh& mesh)
      : axis_(slab_axis(mesh)), own_rank_(mesh.executor().communicator().rank()) {
    for (int rank = 0; rank < mesh.executor().communicator().size(); ++rank) {
      const Box slab = slabs_.emplace_back(slab_of(mesh, rank));
      firsts_.push_back(firsts_.back() + slab.count());
      rank_at_.insert(rank_at_.end(), slab.extents[axis_], rank);
    }
  }

  std::int32_t number_of(Index p) const {
    const int rank = rank_at_[p[axis_]];
    const auto [first, n] = slabs_[rank];
    return static_cast<std::int32_t>(firsts_[rank] + p.x - first.x +
                                     n.x * (p.y - first.y + n.y * (p.z - first.z)));
  }
  int holder_of(std::int32_t number) const {
    return static_cast<int>(std::ranges::upper_bound(firsts_, number) - firsts_.begin()) - 1;
  }
  bool is_own(std::int32_t number) const {
    return number >= firsts_[own_rank_] && number < firsts_[own_rank_ + 1];
  }
  /// In this rank's slab.
  std::int64_t position_of(std::int32_t number) const { return number - firsts_[own_rank_]; }

 private:
  int axis_;
  int own_rank_;
  std::vector<Box> slabs_;
  std::vector<std::int64_t> firsts_{0};
  std::vector<int> rank_at_;
};

/// Operations that differ by a translation alone reach the same primitive point.
std::vector<SymmetryOperation> distinct_turns(const SpaceGroup& group) {
  std::vector<SymmetryOperation> turns;
  for (const SymmetryOperation& operation : group.operations()) {
    if (std::ranges::count(turns, operation.rotation, &SymmetryOperation::rotation) == 0)
      turns.push_back(operation);
  }
  return turns;
}

void sort_distinct(Numbers& numbers) {
  std::ranges::sort(numbers);
  numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
}

/// One of an orbit's sorted members, by Fibonacci hashing.
std::int32_t drawn_from(const Numbers& members) {
  const std::uint64_t draw =
      static_cast<std::uint64_t>(members.front()) * 0x9E3779B97F4A7C15U >> 32;
  return members[draw * members.size() >> 32];
}

/// For each primitive point of this rank.
struct Memberships {
  /// The number of the point that represents its orbit.
  Numbers home;
  /// The points in the orbit that it represents, or else 0.
  std::vector<std::uint8_t> members;
};

Memberships find_memberships(Extents points, const Mesh& primitive, const PrimitiveMesh& map,
                             const SpaceGroup& group, const SlabNumbering& numbering) {
  const std::vector<SymmetryOperation> turns = distinct_turns(group);
  const bool is_shared = primitive.executor().communicator().size() > 1;
  const std::int64_t count = primitive.local_box().count();
  Memberships found{Numbers(count, -1), std::vector<std::uint8_t>(count)};
  Numbers members;
  std::int64_t position = 0;
  for_grid_points(primitive.local_box(), [&](Index place) {
    if (found.home[position++] >= 0) return;
    const Index point = map.point_at(place);
    members.clear();
    for (const SymmetryOperation& turn : turns)
      members.push_back(numbering.number_of(map.place_of(turn(point, points))));
    sort_distinct(members);

    const std::int32_t home = is_shared ? drawn_from(members) : members.front();
    for (const std::int32_t member : members) {
      if (numbering.is_own(member)) found.home[numbering.position_of(member)] = home;
    }
    if (numbering.is_own(home))
      found.members[numbering.position_of(home)] = static_cast<std::uint8_t>(members.size());
  });
  return found;
}

/// For points with these homes. `orbit_at` is the orbit that each point of this rank represents.
OrbitLinks link_to(Numbers homes, const Numbers& orbit_at, const SlabNumbering& numbering,
                   const Communicator& ranks) {
  if (ranks.size() == 1) {
    for (std::int32_t& home : homes) home = orbit_at[home];
    return {.slot_of = std::move(homes)};
  }
  Numbers slots = homes;
  sort_distinct(slots);
  for (std::int32_t& home : homes)
    home = static_cast<std::int32_t>(std::ranges::lower_bound(slots, home) - slots.begin());

  std::vector<Numbers> wanted(ranks.size());
  for (const std::int32_t home : slots) wanted[numbering.holder_of(home)].push_back(home);
  OrbitLinks links{.slot_of = std::move(homes)};
  for (const Numbers& of_rank : wanted) links.borrowed.push_back(std::ssize(of_rank));
  links.lent = all_to_all(ranks, std::move(wanted));
  for (Numbers& to_rank : links.lent) {
    for (std::int32_t& home : to_rank) home = orbit_at[numbering.position_of(home)];
  }
  return links;
}

constexpr int index_products = 6;

std::vector<int> rotations_and_opposites(const SpaceGroup& group) {
  std::set<std::vector<int>> distinct;
  for (const SymmetryOperation& operation : group.operations()) {
    for (const int sign : {1, -1}) {
      std::vector<int> entries(9);
      for (int i = 0; i < 9; ++i) entries[i] = sign * operation.rotation[i / 3][i % 3];
      distinct.insert(entries);
    }
  }
  std::vector<int> all;
  for (const std::vector<int>& entries : distinct)
    all.insert(all.end(), entries.begin(), entries.end());
  return all;
}

View<double> as_table(const DeviceArray<double>& products) {
  return {products.data(), Extents{products.size() / index_products, index_products}};
}

}  // namespace

PrimitiveMesh::PrimitiveMesh(Extents points, const SpaceGroup& group)
    : whole_(points), size_{points.x, points.y, points.z} {
  for (bool has_shrunk = true; has_shrunk;) {
    has_shrunk = false;
    for (const SymmetryOperation& operation : group.operations()) {
      if (operation.rotation != SymmetryOperation::no_rotation) continue;
      const Index translation = place_of(operation({}, points));
      std::int64_t order = 1;
      for (int i = 0; i < 3; ++i)
        order = std::lcm(order, size_[i] / std::gcd(size_[i], translation[i]));
      if (!is_prime(order)) continue;
      std::array axes{0, 1, 2};
      std::ranges::sort(axes, {}, [&](int axis) { return std::pair(-size_[axis], axis); });
      has_shrunk |= std::ranges::any_of(
          axes, [&](int axis) { return try_to_divide(axis, translation, order); });
    }
  }
  // The cpu halves y, and wastes least on the Nyquist plane where that is the longest axis.
  const auto longest = std::ranges::max_element(size_) - size_.begin();
  if (this->points() != points && points.y > 1) {
    std::swap(size_[1], size_[longest]);
    std::swap(shear_[1], shear_[longest]);
    std::swap(steps_[1], steps_[longest]);
  }
}

bool PrimitiveMesh::try_to_divide(int axis, const Index& translation, std::int64_t order) {
  if (translation[axis] == 0) return false;
  std::array<Triple, 3> sheared = shear_;
  Triple step = steps_[axis];
  for (const int other : {(axis + 1) % 3, (axis + 2) % 3}) {
    // The slope must cancel the translation along the other axis, and keep the mesh periodic.
    const std::int64_t n = size_[other];
    std::int64_t slope = 0;
    while (slope < n && ((slope * translation[axis] + translation[other]) % n != 0 ||
                         slope * size_[axis] % n != 0)) {
      ++slope;
    }
    if (slope == n) return false;
    for (int j = 0; j < 3; ++j) {
      sheared[other][j] = (shear_[other][j] + slope * shear_[axis][j]) % n;
      step[j] = (step[j] + (n - slope) * steps_[other][j]) % whole_[j];
    }
  }
  shear_ = sheared;
  steps_[axis] = step;
  size_[axis] /= order;
  return true;
}

Index PrimitiveMesh::place_of(Index point) const {
  const auto along = [&](int i) {
    return (shear_[i][0] * point.x + shear_[i][1] * point.y + shear_[i][2] * point.z) % size_[i];
  };
  return {along(0), along(1), along(2)};
}

Index PrimitiveMesh::point_at(Index place) const {
  const auto along = [&](int j) {
    return (place.x * steps_[0][j] + place.y * steps_[1][j] + place.z * steps_[2][j]) % whole_[j];
  };
  return {along(0), along(1), along(2)};
}

Index PrimitiveMesh::wave_along(int axis) const {
  const auto index = [&](int j) { return shear_.at(axis)[j] * whole_[j] / size_.at(axis); };
  return {index(0), index(1), index(2)};
}

GridValues OrbitLinks::spread(const Communicator& ranks, std::span<const double> on_orbits) const {
  std::vector<double> slots;
  if (ranks.size() > 1) {
    std::vector<std::vector<double>> out(ranks.size());
    for (int peer = 0; peer < ranks.size(); ++peer) {
      for (const std::int32_t orbit : lent[peer]) out[peer].push_back(on_orbits[orbit]);
    }
    slots = end_to_end(all_to_all(ranks, std::move(out)));
    on_orbits = slots;
  }
  GridValues grid(slot_of.size());
  std::ranges::transform(slot_of, grid.begin(), [&](std::int32_t slot) { return on_orbits[slot]; });
  return grid;
}

std::vector<double> OrbitLinks::average(const Communicator& ranks, const GridValues& grid,
                                        std::int64_t orbit_count) const {
  std::vector<RunningMean> means(ranks.size() > 1 ? slot_count(*this) : orbit_count);
  for (std::size_t i = 0; i < grid.size(); ++i) means[slot_of[i]].add({grid[i], 1});
  if (ranks.size() > 1) {
    std::vector<std::vector<RunningMean>> parts;
    for (auto next = means.begin(); const std::int64_t count : borrowed) {
      parts.emplace_back(next, next + count);
      next += count;
    }
    parts = all_to_all(ranks, std::move(parts));
    means.assign(orbit_count, {});
    for (int peer = 0; peer < ranks.size(); ++peer) {
      for (std::size_t i = 0; i < parts[peer].size(); ++i) means[lent[peer][i]].add(parts[peer][i]);
    }
  }
  std::vector<double> values(orbit_count);
  std::ranges::transform(means, values.begin(), &RunningMean::value);
  return values;
}

OrbitExchange::OrbitExchange(const MeshExecutor& executor, const OrbitLinks& links)
    : executor_(executor),
      lent_(executor, end_to_end(links.lent), "orbits for other ranks"),
      outgoing_(executor, lent_.size(), "values for other ranks"),
      slots_(executor, slot_count(links), "values from other ranks"),
      exchange_(executor) {
  double* out = outgoing_.data();
  double* in = slots_.data();
  for (int peer = 0; peer < executor.communicator().size(); ++peer) {
    sends_.push_back({peer, out, sizeof(double) * links.lent[peer].size()});
    receives_.push_back({peer, in, sizeof(double) * links.borrowed[peer]});
    out += links.lent[peer].size();
    in += links.borrowed[peer];
  }
}

Span<const double> OrbitExchange::slots_of(Span<const double> on_orbits) {
  apply_to_each(executor_, Gather{outgoing_.span(), on_orbits, lent_.span()});
  exchange_.run(sends_, receives_);
  return slots_.span();
}

Orbits::Orbits(const MeshExecutor& executor, Extents points, const SpaceGroup& group)
    : map(points, group),
      whole(mesh_of_points(executor, points)),
      primitive(mesh_of_points(executor, map.points())) {
  const Communicator& ranks = executor.communicator();
  const SlabNumbering numbering(primitive);
  Memberships found = find_memberships(points, primitive, map, group, numbering);
  Numbers orbit_at(found.home.size());
  for (std::size_t position = 0; position < orbit_at.size(); ++position) {
    if (found.members[position] == 0) continue;
    orbit_at[position] = static_cast<std::int32_t>(weight.size());
    representative.push_back(static_cast<std::int32_t>(position));
    weight.push_back(found.members[position] / static_cast<double>(map.points().count()));
  }

  Numbers places;
  places.reserve(whole.local_box().count());
  for_grid_points(whole.local_box(),
                  [&](Index point) { places.push_back(numbering.number_of(map.place_of(point))); });
  Numbers homes = ask_holders(
      ranks, places, [&](std::int32_t place) { return numbering.holder_of(place); },
      [&](std::int32_t place) { return found.home[numbering.position_of(place)]; });
  of_whole = link_to(std::move(homes), orbit_at, numbering, ranks);
  of_primitive = link_to(std::move(found.home), orbit_at, numbering, ranks);
}

ReducedMesh::ReducedMesh(const Orbits& orbits, const SpaceGroup& group, UnitCell cell)
    : cell_(std::move(cell)),
      whole_points_(orbits.whole.points()),
      primitive_(orbits.primitive),
      first_waves_{orbits.map.wave_along(0), orbits.map.wave_along(1), orbits.map.wave_along(2)},
      total_orbit_count_(static_cast<std::int64_t>(
          total_over(executor().communicator(), static_cast<double>(orbits.weight.size())))),
      orbit_of_(executor(), orbits.of_primitive.slot_of, "orbits of points"),
      representatives_(executor(), orbits.representative, "points of orbits"),
      rotations_(executor(), rotations_and_opposites(group), "rotations"),
      modes_(primitive_, "waves"),
      index_products_(executor(), index_products * modes_.mode_count(), "indices of waves"),
      k_squared_(executor(), modes_.mode_count(), "k^2") {
  if (executor().communicator().size() > 1 && total_orbit_count_ < primitive_.points().count())
    exchange_ = std::make_unique<OrbitExchange>(executor(), orbits.of_primitive);
  find_shortest_waves();
  set_cell(cell_);
}

void ReducedMesh::find_shortest_waves() {
  modes_.for_each_mode(FindShortestWaves{{first_waves_[0], first_waves_[1], first_waves_[2]},
                                         {cell_, whole_points_},
                                         as_table(index_products_)});
}

void ReducedMesh::set_cell(const UnitCell& cell) {
  if (cell.lattice() != cell_.lattice()) {
    throw InputError(fmt::format("A {} cell cannot replace a {} one. Make a new solver for it.",
                                 to_string(cell.lattice()), to_string(cell_.lattice())));
  }
  // While the angles are fixed by the lattice, so are the shortest images. Angles come last.
  const bool may_move = cell != cell_ && !is_length(cell.lattice(), cell.parameters().size() - 1);
  cell_ = cell;
  if (may_move) find_shortest_waves();
  executor().for_each(
      Extents{k_squared_.size()},
      FindKSquared{as_table(index_products_), WaveForm(cell_.wave_metric()), k_squared_.span()});
}

Span<const double> ReducedMesh::share(Span<const double> on_orbits) const {
  return exchange_ ? exchange_->slots_of(on_orbits) : on_orbits;
}

void ReducedMesh::gather(View<const double> field, Span<double> on_orbits) const {
  apply_to_each(executor(),
                Gather{on_orbits, {field.data(), field.box().count()}, representatives_.span()});
}

void ReducedMesh::spread(Span<const double> on_orbits, View<double> field) const {
  apply_to_each(executor(),
                Gather{{field.data(), field.box().count()}, share(on_orbits), orbit_of_.span()});
}

void ReducedMesh::from_orbits(SpectralTransform<double>& transform,
                              Span<const double> on_orbits) const {
  transform.from_points(Spread{orbit_of(), share(on_orbits)});
}

void ReducedMesh::forward(SpectralTransform<double>& transform, Span<const double> on_orbits,
                          SpectralField<double>& amplitudes) const {
  from_orbits(transform, on_orbits);
  transform.to_modes(WriteModes<double>{amplitudes.view()});
}

std::vector<double> ReducedMesh::sum_with_k_squared_derivatives(Span<const double> values) const {
  const IndexProducts moments =
      executor().reduce(Extents{k_squared_.size()}, Sum<IndexProducts>{},
                        WeighIndexProducts{as_table(index_products_), values});
  std::vector<double> sums(cell_.parameters().size());
  for (int i = 0; i < std::ssize(sums); ++i) {
    sums[i] = moments.in(WaveForm(cell_.wave_metric_derivative(i)));
  }
  return sums;
}

double ReducedMesh::largest_coefficient(const SpectralField<double>& amplitudes) const {
  return amplitudes.reduce_modes(
      Max<double>{}, StarCoefficient{amplitudes.view(),
                                     {first_waves_[0], first_waves_[1], first_waves_[2]},
                                     whole_points_,
                                     rotations_.span()});
}

}  // namespace meshwave::detail
