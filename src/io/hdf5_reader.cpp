#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <meshwave/io/hdf5_file.hpp>
#include <meshwave/io/hdf5_reader.hpp>
#include <meshwave/mesh/backends/backend.hpp>
#include <meshwave/mesh/complex.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/suggestion.hpp>

namespace meshwave::detail {

struct Hdf5Reader::Impl {
  explicit Impl(std::filesystem::path name) : path(std::move(name)), file(open()) {}

  [[noreturn]] void refuse(const std::string& reason) const {
    throw InputError(fmt::format("{}: {}", path.string(), reason));
  }

  template <class Result>
  Result checked(Result result) const {
    if (result < 0) refuse(fmt::format("cannot read it as HDF5: {}.", innermost_hdf5_error()));
    return result;
  }

  Hdf5Handle open() const {
    const Hdf5Handle access(checked(H5Pcreate(H5P_FILE_ACCESS)));
    // Cluster file systems often refuse locks.
    checked(H5Pset_file_locking(access, false, true));
    const hid_t unlocked = H5Fopen(path.c_str(), H5F_ACC_RDONLY, access);
    // If the caller has the file open too, HDF5 insists that both lock it alike.
    return Hdf5Handle(unlocked >= 0 ? unlocked
                                    : checked(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT)));
  }

  std::vector<std::string> contents() const {
    std::vector<std::string> names;
    const auto keep = [](hid_t, const char* name, const H5L_info_t*, void* kept) -> herr_t {
      static_cast<std::vector<std::string>*>(kept)->emplace_back(name);
      return 0;
    };
    const char* group = checked(H5Lexists(file, "fields", H5P_DEFAULT)) > 0 ? "fields" : ".";
    checked(H5Literate_by_name(file, group, H5_INDEX_NAME, H5_ITER_INC, nullptr, keep, &names,
                               H5P_DEFAULT));
    return names;
  }

  bool is_complex(hid_t values) const {
    const Hdf5Handle type(checked(H5Dget_type(values)));
    return H5Tget_class(type) == H5T_COMPOUND && H5Tget_nmembers(type) == 2 &&
           H5Tget_member_index(type, "r") >= 0 && H5Tget_member_index(type, "i") >= 0;
  }

  Hdf5Handle complex_type(hid_t real_type) const {
    return Hdf5Handle(checked(create_complex_type(real_type)));
  }

  Hdf5Handle dataset(const std::string& name) const {
    for (const std::string& place : {"fields/" + name, name}) {
      Hdf5Handle found(H5Dopen2(file, place.c_str(), H5P_DEFAULT));
      if (found < 0) continue;
      const H5T_class_t kind = H5Tget_class(Hdf5Handle(checked(H5Dget_type(found))));
      if (kind != H5T_FLOAT && kind != H5T_INTEGER && !is_complex(found)) {
        refuse(fmt::format("\"{}\" does not hold real numbers, nor complex ones {{r, i}}.", name));
      }
      return found;
    }
    const std::vector<std::string> names = contents();
    refuse(fmt::format("there is no dataset \"{}\". The file has: {}.{}", name,
                       fmt::join(names, ", "), did_you_mean(name, names)));
  }

  std::size_t count_in(hid_t space) const { return checked(H5Sget_simple_extent_npoints(space)); }

  /// As Hyperslab::select_in.
  hid_t select(const Box& box, hid_t space, const std::string& name) const {
    const int axes = checked(H5Sget_simple_extent_ndims(space));
    const Hyperslab part = Hyperslab::of(box, axes);
    if (axes < 1 || axes > 3 || std::cmp_not_equal(part.size(), box.count()))
      refuse(fmt::format("\"{}\" has {} axes, which does not fit the mesh.", name, axes));
    return part.select_in(space);
  }

  Hdf5Silence silence;
  std::filesystem::path path;
  Hdf5Handle file;
};

Hdf5Reader::Hdf5Reader(std::filesystem::path path)
    : impl_(std::make_unique<Impl>(std::move(path))) {
  // Other programs have a format_version too.
  if (impl_->checked(H5Aexists(impl_->file, "meshwave_version")) == 0) return;
  const std::vector<double> version =
      numbers_attribute("format_version").value_or(std::vector<double>());
  if (version.empty() || version[0] <= format_version) return;
  throw NewerFormat(fmt::format(
      "{}: its format_version is {}, but this meshwave reads up to {}. Use a newer meshwave.",
      impl_->path.string(), version[0], format_version));
}

Hdf5Reader::~Hdf5Reader() = default;

std::optional<std::string> Hdf5Reader::text_attribute(const char* name) const {
  const Impl& in = *impl_;
  if (in.checked(H5Aexists(in.file, name)) == 0) return std::nullopt;
  const Hdf5Handle attribute(in.checked(H5Aopen(in.file, name, H5P_DEFAULT)));
  const Hdf5Handle type(in.checked(H5Aget_type(attribute)));
  if (H5Tget_class(type) != H5T_STRING ||
      in.count_in(Hdf5Handle(in.checked(H5Aget_space(attribute)))) != 1) {
    in.refuse(fmt::format("the attribute \"{}\" is not one string.", name));
  }
  if (in.checked(H5Tis_variable_str(type)) == 0) {
    std::string padded(H5Tget_size(type) + 1, '\0');
    in.checked(H5Aread(attribute, type, padded.data()));
    return padded.substr(0, padded.find('\0'));
  }
  char* characters = nullptr;
  in.checked(H5Aread(attribute, type, static_cast<void*>(&characters)));
  std::string text = characters != nullptr ? characters : "";
  in.checked(H5free_memory(characters));
  return text;
}

std::optional<std::vector<double>> Hdf5Reader::numbers_attribute(const char* name) const {
  const Impl& in = *impl_;
  if (in.checked(H5Aexists(in.file, name)) == 0) return std::nullopt;
  const Hdf5Handle attribute(in.checked(H5Aopen(in.file, name, H5P_DEFAULT)));
  std::vector<double> numbers(in.count_in(Hdf5Handle(in.checked(H5Aget_space(attribute)))));
  in.checked(H5Aread(attribute, H5T_NATIVE_DOUBLE, numbers.data()));
  return numbers;
}

std::vector<std::int64_t> Hdf5Reader::shape_of(const std::string& name) const {
  const Impl& in = *impl_;
  const Hdf5Handle space(in.checked(H5Dget_space(in.dataset(name))));
  if (in.count_in(space) == 0) in.refuse(fmt::format("\"{}\" is empty.", name));
  std::vector<hsize_t> sizes(in.checked(H5Sget_simple_extent_ndims(space)));
  in.checked(H5Sget_simple_extent_dims(space, sizes.data(), nullptr));
  return {sizes.rbegin(), sizes.rend()};
}

bool Hdf5Reader::is_complex(const std::string& name) const {
  return impl_->is_complex(impl_->dataset(name));
}

template <class T>
std::vector<T> Hdf5Reader::values(const std::string& name, const std::optional<Box>& part) const {
  using Real = RealOf<T>;
  const Impl& in = *impl_;
  const Hdf5Handle dataset = in.dataset(name);
  const bool is_complex = in.is_complex(dataset);
  if constexpr (std::is_same_v<T, Real>) {
    if (is_complex)
      in.refuse(fmt::format("\"{}\" does not hold real numbers, but complex ones.", name));
  } else if (!is_complex) {
    const std::vector<Real> reals = values<Real>(name, part);
    return {reals.begin(), reals.end()};
  }
  const Hdf5Handle in_file(in.checked(H5Dget_space(dataset)));
  const std::size_t count = part ? part->count() : in.count_in(in_file);
  if (count > host_memory_bytes() / sizeof(T)) {
    in.refuse(fmt::format("\"{}\" has {} values, which this machine cannot hold.", name, count));
  }
  std::vector<T> all(count);
  const hid_t real = std::is_same_v<Real, float> ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  const Hdf5Handle type =
      is_complex ? in.complex_type(real) : Hdf5Handle(in.checked(H5Tcopy(real)));
  if (count == 0) return all;
  const Hdf5Handle in_memory(in.checked(part ? in.select(*part, in_file, name) : H5Scopy(in_file)));
  in.checked(H5Dread(dataset, type, in_memory, in_file, H5P_DEFAULT, all.data()));
  return all;
}

template std::vector<float> Hdf5Reader::values(const std::string&, const std::optional<Box>&) const;
template std::vector<double> Hdf5Reader::values(const std::string&,
                                                const std::optional<Box>&) const;
template std::vector<Complex<float>> Hdf5Reader::values(const std::string&,
                                                        const std::optional<Box>&) const;
template std::vector<Complex<double>> Hdf5Reader::values(const std::string&,
                                                         const std::optional<Box>&) const;

bool Hdf5Reader::has(const std::string& path) const {
  return impl_->checked(H5Lexists(impl_->file, path.c_str(), H5P_DEFAULT)) > 0;
}

std::vector<std::string> Hdf5Reader::contents() const { return impl_->contents(); }

void Hdf5Reader::refuse(const std::string& reason) const { impl_->refuse(reason); }

StoredField Hdf5Reader::read(const std::string& name, const std::optional<Box>& part) const {
  const Impl& in = *impl_;
  StoredField field{shape_of(name), values<double>(name, part)};
  if (!std::ranges::all_of(field.values, [](double value) { return std::isfinite(value); })) {
    in.refuse(fmt::format("\"{}\" has values that are not finite.", name));
  }
  return field;
}

}  // namespace meshwave::detail
