// Lays out run.nc, whose dimensions are HDF5's dimension scales.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <span>

#include <hdf5_hl.h>

#include <meshwave/fields/formula/parser.hpp>
#include <meshwave/io/hdf5/hdf5_file.hpp>
#include <meshwave/io/hdf5/hdf5_reader.hpp>
#include <meshwave/io/hdf5/netcdf.hpp>
#include <meshwave/io/input/document.hpp>
#include <meshwave/mesh/complex.hpp>

namespace meshwave::detail {
namespace {

using Dimension = NetcdfContents::Dimension;
using Places = std::vector<hsize_t>;

/// A larger variable only points into the snapshots. But a reader keeps all those files open, and
/// beyond its limit would silently find no values.
constexpr double most_copied_values = 1 << 21;
constexpr std::size_t most_linked_files = 200;

/// The times of all runs. Those that differ only by rounding are one.
std::vector<double> merged_times(std::vector<double> times) {
  std::ranges::sort(times);
  const auto are_one = [](double a, double b) {
    return b - a <= 1e-13 * std::max(std::abs(a), std::abs(b));
  };
  times.erase(std::ranges::unique(times, are_one).begin(), times.end());
  return times;
}

hsize_t place_among(const std::vector<double>& merged, double time) {
  return std::ranges::upper_bound(merged, time) - merged.begin() - 1;
}

double values_in(const Places& shape) {
  double count = 1;
  for (const hsize_t extent : shape) count *= static_cast<double>(extent);
  return count;
}

Places joined(Places first, const Places& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// A family, or a name that has no indices.
struct Member {
  std::string family;
  std::vector<FamilyIndex> indices{};
  Places subscripts{};

  Member(const std::string& name, const Families::Indices& families) : family(name) {
    const auto found = families.find(family_of(name));
    if (found == families.end() || found->first == name) return;
    family = found->first;
    indices = found->second;
    for (const char* next = name.data() + family.size(); subscripts.size() < indices.size();)
      next = std::from_chars(next + 1, name.data() + name.size(), subscripts.emplace_back()).ptr;
  }
};

class NetcdfWriter {
 public:
  NetcdfWriter(const std::filesystem::path& path, const NetcdfContents& contents)
      : file_(path, {}), folder_(path.parent_path()), contents_(contents) {}

  void write() && {
    survey();
    if (std::ranges::any_of(contents_.scanned, &Dimension::is_whole)) taken_.insert("seed");
    for (const Dimension& each : contents_.scanned)
      scanned_.push_back(add_dimension(each, "_parameter"));
    time_ = add_dimension({"time", times_});
    rows_ = add_dimension({"t", row_times_});
    for (const Families::Indices* const all :
         {&contents_.families.of_names, &contents_.families.of_diagnostics}) {
      for (const auto& [family, indices] : *all) {
        for (const FamilyIndex& index : indices) taken_.insert(index.name);
      }
    }
    for (int axis = 0; const std::vector<double>& positions : positions_)
      axes_.push_back(add_dimension({{"xyz"[axis++]}, positions}));
    for (const FieldPart& part : contents_.parts) {
      for (int which = 0; which < (part.is_complex ? 2 : 1); ++which) gather(part, which);
    }
    for (const FieldVariable& each : fields_) write_field(each);
    write_diagnostics();

    const double time = times_.empty() ? 0 : times_.back();
    file_.write_attribute("input", std::string(bare_input(contents_.input)));
    file_.write_attribute("status", contents_.status);
    file_.write_attribute("meshwave_version", MESHWAVE_VERSION);
    file_.write_attribute("time", H5T_NATIVE_DOUBLE, &time);
    for (Scale& each : scales_) file_.checked(H5Dclose(each.dataset.release()));
    file_.publish();
  }

 private:
  struct Scale {
    Hdf5Handle dataset;
    hsize_t size;
  };
  struct Snapshot {
    std::filesystem::path path;
    /// Along the dimensions up to the time.
    Places place;
    std::vector<std::int64_t> shape;
  };
  struct FieldVariable {
    std::string name;
    int which;
    std::vector<std::pair<const FieldPart*, Member>> members{};
  };

  Places place_of_run(std::size_t run) const {
    Places places(contents_.scanned.size());
    for (std::size_t i = places.size(); i-- > 0; run /= contents_.scanned[i].values.size())
      places[i] = run % contents_.scanned[i].values.size();
    return places;
  }

  void survey() {
    for (const RunOutput& run : contents_.runs) {
      times_.insert(times_.end(), run.times.begin(), run.times.end());
      if (!run.columns.empty())
        row_times_.insert(row_times_.end(), run.columns[0].begin(), run.columns[0].end());
    }
    times_ = merged_times(times_);
    row_times_ = merged_times(row_times_);
    for (std::size_t r = 0; r < contents_.runs.size() && !contents_.parts.empty(); ++r) {
      const RunOutput& run = contents_.runs[r];
      for (std::size_t i = 0; i < run.snapshots.size(); ++i) {
        try {
          const Hdf5Reader reader(run.snapshots[i]);
          const std::string first = contents_.parts[0].name('_');
          snapshots_.push_back({run.snapshots[i],
                                joined(place_of_run(r), {place_among(times_, run.times[i])}),
                                reader.shape_of(first)});
          note_positions(reader, snapshots_.back().shape);
        } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): one that is lost is NaN
        }
      }
    }
  }

  /// Of the finest mesh along each axis.
  void note_positions(const Hdf5Reader& reader, const std::vector<std::int64_t>& shape) {
    shape_.resize(shape.size());
    positions_.resize(shape.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] <= shape_[axis]) continue;
      shape_[axis] = shape[axis];
      positions_[axis] = reader.values<double>(std::string("/coordinates/") + "xyz"[axis]);
    }
  }

  std::string free_name(std::string name, const char* suffix) {
    std::ranges::replace(name, '/', '_');
    if (name.empty() || name == ".") name += suffix;
    while (!taken_.insert(name).second) name += suffix;
    return name;
  }

  /// Gives its place among the scales, or -1 if it is empty.
  int add_dimension(const Dimension& dimension, const char* suffix = "") {
    if (dimension.values.empty()) return -1;
    const std::string name =
        dimension.is_whole || *suffix == 0 ? dimension.name : free_name(dimension.name, suffix);
    const std::vector<std::int64_t> wholes(
        dimension.values.begin(),
        dimension.values.begin() + (dimension.is_whole ? std::ssize(dimension.values) : 0));
    const hsize_t size = dimension.values.size();
    scales_.push_back(
        {dimension.is_whole
             ? file_.write_dataset(name, H5T_NATIVE_INT64, {size}, wholes.data())
             : file_.write_dataset(name, H5T_NATIVE_DOUBLE, {size}, dimension.values.data()),
         size});
    file_.checked(H5DSset_scale(scales_.back().dataset, name.c_str()));
    return static_cast<int>(scales_.size()) - 1;
  }

  /// Those of a variable up to its indices. `times` may be -1.
  std::vector<int> dimensions_of(int times, const Member& member) {
    std::vector<int> all = scanned_;
    if (times >= 0) all.push_back(times);
    for (const FamilyIndex& index : member.indices) {
      if (!indices_.contains(index.name)) {
        const bool is_free = index.name != "time" && index.name != "seed";
        Dimension own{is_free ? index.name : free_name(index.name, "_index"),
                      std::vector<double>(index.count), true};
        std::iota(own.values.begin(), own.values.end(), 0);
        indices_[index.name] = add_dimension(own);
      }
      all.push_back(indices_[index.name]);
    }
    return all;
  }

  Places shape_of(const std::vector<int>& dimensions) const {
    Places shape(dimensions.size());
    std::ranges::transform(dimensions, shape.begin(), [&](int each) { return scales_[each].size; });
    return shape;
  }

  void finish(Hdf5Handle variable, const std::vector<int>& dimensions) const {
    for (unsigned place = 0; const int each : dimensions)
      file_.checked(H5DSattach_scale(variable, scales_[each].dataset, place++));
    file_.checked(H5Dclose(variable.release()));
  }

  void gather(const FieldPart& part, int which) {
    const Member member(part.field, contents_.families.of_names);
    std::string name = part.letters.empty() ? member.family : member.family + '_' + part.letters;
    if (part.is_complex) name += which == 0 ? "_real" : "_imag";
    auto own = std::ranges::find_if(fields_, [&](const FieldVariable& each) {
      return each.name == name && each.members[0].second.family == member.family;
    });
    if (own == fields_.end()) own = fields_.insert(own, {name, which});
    own->members.emplace_back(&part, member);
  }

  void write_field(const FieldVariable& variable) {
    if (snapshots_.empty()) return;
    int kept = 0;
    for (const auto& [part, member] : variable.members) kept |= part->axes;
    std::vector<int> dimensions = dimensions_of(time_, variable.members[0].second);
    Hyperslab source;
    for (auto axis = std::ssize(shape_); axis-- > 0;) {
      const bool is_kept = (kept >> axis & 1) != 0;
      if (is_kept) dimensions.push_back(axes_[axis]);
      source.start.push_back(0);
      source.count.push_back(is_kept ? shape_[axis] : 1);
    }
    const Places shape = shape_of(dimensions);
    const Hdf5Handle space =
        file_.owned(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
    // Selects it in `space`, and gives the same shape in memory.
    const auto select = [&](const Snapshot& snapshot, const Member& member,
                            const Hyperslab& piece) {
      Hyperslab target{joined(snapshot.place, member.subscripts), {}};
      target.count.assign(target.start.size(), 1);
      for (std::size_t i = 0; i < piece.count.size(); ++i) {
        if ((kept >> (piece.count.size() - 1 - i) & 1) == 0) continue;
        target.start.push_back(piece.start[i]);
        target.count.push_back(piece.count[i]);
      }
      return file_.owned(target.select_in(space));
    };
    const Hdf5Handle properties = file_.creation_properties(H5P_DATASET_CREATE);
    const double missing = NAN;
    file_.checked(H5Pset_fill_value(properties, H5T_NATIVE_DOUBLE, &missing));
    const bool links =
        !variable.members[0].first->is_complex && snapshots_.size() <= most_linked_files &&
        values_in(shape) > most_copied_values &&
        std::ranges::count(snapshots_, shape_, &Snapshot::shape) == std::ssize(snapshots_);
    if (links) {
      const Places whole(shape_.rbegin(), shape_.rend());
      const Hdf5Handle stored =
          file_.owned(H5Screate_simple(static_cast<int>(whole.size()), whole.data(), nullptr));
      file_.owned(source.select_in(stored));
      for (const Snapshot& snapshot : snapshots_) {
        for (const auto& [part, member] : variable.members) {
          select(snapshot, member, source);
          file_.checked(H5Pset_virtual(properties, space,
                                       snapshot.path.lexically_relative(folder_).c_str(),
                                       ("/fields/" + part->name('_')).c_str(), stored));
        }
      }
    }
    // Runs that stop at times of their own leave most of it empty, and empty chunks take no room.
    if (!links && 2 * snapshots_.size() < contents_.runs.size() * times_.size()) {
      Places chunk = shape;
      std::fill_n(chunk.begin(), scanned_.size() + 1 + variable.members[0].second.indices.size(),
                  1);
      if (values_in(chunk) < 1 << 28)
        file_.checked(H5Pset_chunk(properties, static_cast<int>(chunk.size()), chunk.data()));
    }
    Hdf5Handle dataset = file_.create_dataset(
        free_name(variable.name, "_field"),
        contents_.is_single ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE, shape, properties);
    for (const Snapshot& snapshot : std::span(snapshots_).first(links ? 0 : snapshots_.size())) {
      const Hdf5Reader reader(snapshot.path);
      for (const auto& [part, member] : variable.members) {
        for (const Hyperslab& piece :
             source.pieces(snapshot.shape == shape_ ? 1 << 22 : source.size())) {
          const std::vector<double> values =
              snapshot.shape == shape_ ? read_piece(reader, *part, variable.which, piece)
                                       : read_refined(snapshot, *part, variable.which, kept);
          const Hdf5Handle in_memory = select(snapshot, member, piece);
          file_.checked(
              H5Dwrite(dataset, H5T_NATIVE_DOUBLE, in_memory, space, H5P_DEFAULT, values.data()));
        }
      }
    }
    finish(std::move(dataset), dimensions);
  }

  static std::vector<double> read_piece(const Hdf5Reader& reader, const FieldPart& part, int which,
                                        const Hyperslab& piece) {
    std::vector<Stretch> stretches(piece.count.size());
    for (std::size_t i = 0; i < stretches.size(); ++i)
      stretches[i] = {static_cast<std::int64_t>(piece.start[i]),
                      static_cast<std::int64_t>(piece.count[i])};
    if (!reader.is_complex(part.name('_')))
      return which == 0 ? reader.slab<double>(part.name('_'), stretches)
                        : std::vector<double>(piece.size());
    std::vector<double> values;
    for (const auto each : reader.slab<Complex<double>>(part.name('_'), stretches))
      values.push_back(which == 0 ? each.re : each.im);
    return values;
  }

  std::vector<double> read_refined(const Snapshot& snapshot, const FieldPart& part, int which,
                                   int kept) const {
    std::vector<std::int64_t> shape = shape_;
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      shape[axis] = (kept >> axis & 1) != 0 ? shape[axis] : 1;
    return contents_.refined(snapshot.path, part, which, shape);
  }

  void write_diagnostics() {
    const std::vector<std::string>& names = contents_.diagnostics;
    for (std::size_t first = 0; first < names.size() && rows_ >= 0;) {
      const Member member(names[first], contents_.families.of_diagnostics);
      std::size_t count = 1;
      for (const FamilyIndex& index : member.indices) count *= index.count;
      const std::size_t runs = contents_.runs.size();
      std::vector<double> course(runs * row_times_.size() * count, NAN);
      std::vector<double> final(runs * count, NAN);
      for (std::size_t r = 0; r < runs; ++r) {
        const auto& columns = contents_.runs[r].columns;
        for (std::size_t i = 0; i < count && columns.size() > names.size(); ++i) {
          for (std::size_t row = 0; const double value : columns[1 + first + i]) {
            course[(r * row_times_.size() + place_among(row_times_, columns[0][row++])) * count +
                   i] = value;
            if (contents_.runs[r].has_result) final[r * count + i] = value;
          }
        }
      }
      for (const bool is_final : {false, true}) {
        const std::vector<int> dimensions = dimensions_of(is_final ? -1 : rows_, member);
        finish(file_.write_dataset(
                   free_name(member.family + (is_final ? "_final" : ""), "_diagnostic"),
                   H5T_NATIVE_DOUBLE, shape_of(dimensions), (is_final ? final : course).data()),
               dimensions);
      }
      first += count;
    }
  }

  Hdf5File file_;
  std::filesystem::path folder_;
  const NetcdfContents& contents_;
  std::vector<double> times_;
  std::vector<double> row_times_;
  std::vector<Snapshot> snapshots_;
  std::vector<std::int64_t> shape_;
  std::vector<std::vector<double>> positions_;
  std::vector<FieldVariable> fields_;
  std::set<std::string> taken_{"time", "t", "x", "y", "z"};
  std::vector<Scale> scales_;
  /// Places among those.
  std::vector<int> scanned_;
  int time_ = -1;
  int rows_ = -1;
  std::map<std::string, int> indices_;
  std::vector<int> axes_;
};

}  // namespace

void write_netcdf(const std::filesystem::path& path, const NetcdfContents& contents) {
  NetcdfWriter(path, contents).write();
}

}  // namespace meshwave::detail
