// Reads .npy and PNG files, and shows them as HDF5.
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <memory>
#include <regex>

#include <fmt/format.h>
#include <hdf5_hl.h>
#include <png.h>

#include <meshwave/io/hdf5/bare_array.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {
namespace {

/// A few bytes may claim any size.
constexpr double most_pixels = 1 << 28;

struct BareArray {
  /// The slowest first.
  std::vector<hsize_t> shape;
  Hdf5Handle type;
  std::vector<char> bytes;
};

template <class Result>
Result made(Result result) {
  if (result < 0)
    throw InputError(fmt::format("cannot take its values: {}.", innermost_hdf5_error()));
  return result;
}

/// For one such as "<f8".
Hdf5Handle type_of_numpy(char order, char kind, int size) {
  const int part = kind == 'c' ? size / 2 : size;
  const bool is_float = kind == 'f' || kind == 'c';
  if (is_float ? part != 4 && part != 8 : size != 1 && size != 2 && size != 4 && size != 8)
    throw InputError("its numbers have an unusual size. Save it after astype(float).");
  Hdf5Handle type(made(H5Tcopy(!is_float   ? (kind == 'i' ? H5T_STD_I64LE : H5T_STD_U64LE)
                               : part == 4 ? H5T_IEEE_F32LE
                                           : H5T_IEEE_F64LE)));
  if (!is_float) made(H5Tset_size(type, size));
  made(H5Tset_order(type, order == '>' ? H5T_ORDER_BE : H5T_ORDER_LE));
  return kind == 'c' ? Hdf5Handle(made(create_complex_type(type))) : std::move(type);
}

std::vector<char> in_c_order(const std::vector<char>& bytes, const std::vector<hsize_t>& shape,
                             std::size_t size) {
  std::vector<char> ordered(bytes.size());
  for (std::size_t from = 0; from < bytes.size() / size; ++from) {
    std::size_t to = 0;
    for (std::size_t rest = from; const hsize_t extent : shape) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    std::memcpy(&ordered[to * size], &bytes[from * size], size);
  }
  return ordered;
}

BareArray read_npy(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  file.ignore(6);
  const int length_bytes = file.get() == 1 ? 2 : 4;
  file.ignore();
  std::size_t length = 0;
  for (int i = 0; i < length_bytes; ++i)
    length |= static_cast<std::size_t>(file.get() & 0xff) << 8 * i;
  std::string header(std::min<std::size_t>(length, 4096), '\0');
  file.read(header.data(), std::ssize(header));
  std::smatch type;
  std::smatch extents;
  if (!file || length != header.size() ||
      !std::regex_search(header, extents, std::regex(R"('shape': *\(([0-9L, ]*)\))")))
    throw InputError("this .npy file is damaged or cut short. Save it again.");
  if (!std::regex_search(header, type, std::regex(R"('descr': *'([<>|])([fciub])([0-9]{1,2})')"))) {
    throw InputError(
        "it holds pickled objects, text or records, and not plain numbers. Save it after "
        "astype(float).");
  }
  const int size = std::stoi(type[3]);
  BareArray array{{}, type_of_numpy(type.str(1)[0], type.str(2)[0], size), {}};
  double bytes = size;
  const std::regex number("[0-9]{1,18}");
  for (std::sregex_iterator each(extents[1].first, extents[1].second, number), end; each != end;
       ++each)
    bytes *= static_cast<double>(array.shape.emplace_back(std::stoull(each->str())));
  if (bytes > static_cast<double>(file_size(path) - file.tellg()))
    throw InputError("this .npy file is cut short. Save it again.");
  array.bytes.resize(static_cast<std::size_t>(bytes));
  file.read(array.bytes.data(), std::ssize(array.bytes));
  if (header.find("True") != std::string::npos)
    array.bytes = in_c_order(array.bytes, array.shape, size);
  return array;
}

/// As stored, with no correction of gamma, and with the last row first.
BareArray read_png(const std::filesystem::path& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"),
                                                             std::fclose);
  struct Reader {
    png_structp png = png_create_read_struct(
        PNG_LIBPNG_VER_STRING, nullptr,
        [](png_structp, const char* cause) {
          throw InputError(fmt::format("cannot read it as PNG: {}.", cause));
        },
        [](png_structp, const char*) {});
    png_infop info = png_create_info_struct(png);

    ~Reader() { png_destroy_read_struct(&png, &info, nullptr); }
  } reader;
  if (!file || reader.info == nullptr) throw InputError("cannot open it.");
  png_init_io(reader.png, file.get());
  png_read_info(reader.png, reader.info);
  const std::size_t width = png_get_image_width(reader.png, reader.info);
  const std::size_t height = png_get_image_height(reader.png, reader.info);
  if (static_cast<double>(width * height) > most_pixels)
    throw InputError(fmt::format("it has {} x {} pixels, but may have {}. Scale it down.", width,
                                 height, most_pixels));
  png_set_expand_16(reader.png);
  png_set_gray_to_rgb(reader.png);
  png_set_add_alpha(reader.png, 0xffff, PNG_FILLER_AFTER);
  std::vector<png_byte> pixels(8 * width * height);
  std::vector<png_bytep> rows(height);
  for (std::size_t row = 0; row < height; ++row)
    rows[row] = &pixels[8 * width * (height - 1 - row)];
  png_read_image(reader.png, rows.data());

  BareArray array{{height, width},
                  Hdf5Handle(made(H5Tcopy(H5T_NATIVE_DOUBLE))),
                  std::vector<char>(pixels.size())};
  for (std::size_t at = 0; at < pixels.size(); at += 8) {
    const auto channel = [&](std::size_t which) {
      return 256.0 * pixels[at + 2 * which] + pixels[at + 2 * which + 1];
    };
    if (channel(3) != 0xffff)
      throw InputError(
          "some pixels are transparent, and so have no one grey. Save it on a background.");
    const double grey =
        (299 * channel(0) + 587 * channel(1) + 114 * channel(2)) / (1000.0 * 0xffff);
    std::memcpy(&array.bytes[at], &grey, sizeof grey);
  }
  return array;
}

}  // namespace

bool is_picture(const std::filesystem::path& file) { return first_bytes(file, 4) == "\x89PNG"; }

bool is_bare_array(const std::filesystem::path& file) {
  return is_picture(file) || first_bytes(file, 6) == "\x93NUMPY";
}

Hdf5Handle open_bare_array(const std::filesystem::path& file) {
  const BareArray array = is_picture(file) ? read_png(file) : read_npy(file);
  if (array.shape.empty() || array.bytes.empty()) throw InputError("it holds no array of values.");
  const Hdf5Handle access(made(H5Pcreate(H5P_FILE_ACCESS)));
  made(H5Pset_fapl_core(access, 1 << 16, false));
  // No file has this name, and no other that is open in memory.
  const std::string name = fmt::format("{}/{}", file.string(), hid_t{access});
  Hdf5Handle own(made(H5Fcreate(name.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access)));
  const auto indices = static_cast<int>(array.shape.size());
  made(H5LTmake_dataset(own, bare_array_name, indices, array.shape.data(), array.type,
                        array.bytes.data()));
  const Hdf5Handle values(made(H5Dopen2(own, bare_array_name, H5P_DEFAULT)));
  const auto axes = std::ranges::count_if(array.shape, [](hsize_t extent) { return extent > 1; });
  // A spare index of one value is no axis.
  for (int index = indices - 1, axis = 0; index >= 0 && axes <= 3 && axis < 3; --index) {
    if (array.shape[index] > 1 || is_picture(file))
      made(H5DSset_label(values, index, std::array{"x", "y", "z"}.at(axis++)));
  }
  return own;
}

}  // namespace meshwave::detail
