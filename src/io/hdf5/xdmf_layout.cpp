#include <algorithm>
#include <array>
#include <exception>
#include <limits>

#include <meshwave/io/hdf5/xdmf_aids.hpp>
#include <meshwave/io/hdf5/xdmf_layout.hpp>

namespace meshwave::detail {
namespace {

struct UnreadableSnapshot : std::exception {};

template <class Result>
Result readable(Result result) {
  if (result < 0) throw UnreadableSnapshot();
  return result;
}

class LayoutReader {
 public:
  explicit LayoutReader(const std::filesystem::path& path) : file_(open(path)) {}

  XdmfLayout read() const {
    XdmfLayout layout;
    std::array<std::int64_t, 3> points{1, 1, 1};
    for (const char* path : {"/coordinates/x", "/coordinates/y", "/coordinates/z"}) {
      if (has(path)) points.at(layout.dimension++) = count_of(dataset(path));
    }
    layout.points = {points[0], points[1], points[2]};
    layout.has_positions = has(positions_path);

    // An aid stands in for the field of its name.
    const std::vector<std::string> aids =
        has("/xdmf") ? links_in("/xdmf") : std::vector<std::string>();
    for (const std::string& link : aids) add(name_of_aid(link), "/xdmf/" + link, layout);
    for (const std::string& name : links_in("/fields")) {
      if (std::ranges::count(aids, name, name_of_aid) == 0) add(name, "/fields/" + name, layout);
    }
    std::ranges::sort(layout.arrays, {}, &XdmfArray::name);
    return layout;
  }

 private:
  static hid_t open(const std::filesystem::path& path) {
    const Hdf5Handle access(readable(H5Pcreate(H5P_FILE_ACCESS)));
    readable(H5Pset_file_locking(access, false, true));
    return readable(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access));
  }

  static std::int64_t count_of(hid_t dataset) {
    return readable(H5Sget_simple_extent_npoints(Hdf5Handle(readable(H5Dget_space(dataset)))));
  }

  bool has(const char* path) const { return readable(H5Lexists(file_, path, H5P_DEFAULT)) > 0; }

  Hdf5Handle dataset(const std::string& path) const {
    return Hdf5Handle(readable(H5Dopen2(file_, path.c_str(), H5P_DEFAULT)));
  }

  std::vector<std::string> links_in(const char* group) const {
    std::vector<std::string> names;
    const auto keep = [](hid_t, const char* name, const H5L_info_t*, void* kept) -> herr_t {
      static_cast<std::vector<std::string>*>(kept)->emplace_back(name);
      return 0;
    };
    readable(H5Literate_by_name(file_, group, H5_INDEX_NAME, H5_ITER_INC, nullptr, keep, &names,
                                H5P_DEFAULT));
    return names;
  }

  void add(const std::string& name, const std::string& path, XdmfLayout& layout) const {
    const Hdf5Handle values = dataset(path);
    const Hdf5Handle type(readable(H5Dget_type(values)));
    const auto bytes = static_cast<int>(H5Tget_size(type));
    if (readable(H5Tget_class(type)) != H5T_COMPOUND) {
      const std::int64_t components =
          count_of(values) / std::max<std::int64_t>(layout.points.count(), 1);
      layout.arrays.push_back({name, static_cast<int>(components), bytes, path});
    } else if (const haddr_t offset = H5Dget_offset(values);
               offset <= haddr_t{std::numeric_limits<int>::max()}) {
      // A file that has been compressed since has no such offset.
      layout.arrays.push_back({name, 2, bytes / 2, "", offset});
    }
  }

  Hdf5Silence silence_;
  Hdf5Handle file_;
};

}  // namespace

std::optional<XdmfLayout> read_xdmf_layout(const std::filesystem::path& snapshot) {
  try {
    return LayoutReader(snapshot).read();
  } catch (const UnreadableSnapshot&) {
    return std::nullopt;
  }
}

}  // namespace meshwave::detail
