#include <bit>
#include <fstream>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include <meshwave/io/hdf5/xdmf.hpp>
#include <meshwave/io/hdf5/xdmf_aids.hpp>
#include <meshwave/io/pending_file.hpp>

namespace meshwave::detail {
namespace {

constexpr std::string_view series_opening =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
    "<Xdmf Version=\"2.0\">\n<Domain>\n"
    " <Grid Name=\"run\" GridType=\"Collection\" CollectionType=\"Temporal\">\n";
constexpr std::string_view series_ending = " </Grid>\n</Domain>\n</Xdmf>\n";

std::string xml_text(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (static_cast<unsigned char>(c) < ' ') {
      // XML cannot hold control characters, but Unicode has a picture of each.
      escaped += fmt::format("&#{};", 0x2400 + c);
    } else if (std::string_view("&<>\"'").find(c) != std::string_view::npos) {
      escaped += fmt::format("&#{};", int{c});
    } else {
      escaped += c;
    }
  }
  return escaped;
}

/// Every mesh is given as a 3D one, since readers turn a 2D one into different planes.
std::string xdmf_shape(Extents points, int components = 1) {
  const std::string shape = fmt::format("{} {} {}", points.z, points.y, points.x);
  return components == 1 ? shape : fmt::format("{} {}", shape, components);
}

std::string data_item(const std::string& shape, int bytes, std::string_view format,
                      std::string_view contents) {
  return fmt::format(
      R"(<DataItem Dimensions="{}" NumberType="Float" Precision="{}" {}>{}</DataItem>)", shape,
      bytes, format, contents);
}

std::string dataset_item(const std::string& shape, int bytes, const std::string& file,
                         std::string_view dataset) {
  return data_item(shape, bytes, R"(Format="HDF")", xml_text(fmt::format("{}:{}", file, dataset)));
}

/// Coordinates are listed, because readers disagree on the order of an origin and a spacing.
std::string mesh_elements(const XdmfLayout& layout, const std::string& file) {
  std::string items;
  if (layout.has_positions) {
    items = "    " + dataset_item(xdmf_shape(layout.points, 3), 4, file, positions_path) + "\n";
  }
  for (int axis = 0; axis < 3 && !layout.has_positions; ++axis) {
    items +=
        fmt::format("    {}\n", axis < layout.dimension
                                    ? dataset_item(std::to_string(layout.points[axis]), 8, file,
                                                   fmt::format("/coordinates/{}", "xyz"[axis]))
                                    : data_item("1", 8, R"(Format="XML")", "0"));
  }
  return fmt::format(
      "   <Topology TopologyType=\"{}\" Dimensions=\"{}\"/>\n"
      "   <Geometry GeometryType=\"{}\">\n{}   </Geometry>\n",
      layout.has_positions ? "3DSMesh" : "3DRectMesh", xdmf_shape(layout.points),
      layout.has_positions ? "XYZ" : "VXVYVZ", items);
}

std::string attribute_element(const XdmfArray& array, Extents points, const std::string& file) {
  constexpr const char* endian = std::endian::native == std::endian::little ? "Little" : "Big";
  const std::string shape = xdmf_shape(points, array.components);
  const std::string item = array.offset
                               ? data_item(shape, array.bytes,
                                           fmt::format(R"(Format="Binary" Endian="{}" Seek="{}")",
                                                       endian, *array.offset),
                                           xml_text(file))
                               : dataset_item(shape, array.bytes, file, array.dataset);
  // Only as a matrix do two components mean the same to XDMF 2 and 3.
  const char* type = array.components == 1 ? "Scalar" : array.components == 3 ? "Vector" : "Matrix";
  return fmt::format(
      "   <Attribute Name=\"{}\" AttributeType=\"{}\" Center=\"Node\">\n    {}\n   </Attribute>\n",
      xml_text(array.name), type, item);
}

}  // namespace

XdmfSeries::XdmfSeries(std::filesystem::path path, FileLedger* ledger)
    : path_(std::move(path)), ledger_(ledger) {}

void XdmfSeries::add(const std::filesystem::path& snapshot, double time) {
  std::optional<XdmfLayout> layout = read_xdmf_layout(snapshot);
  if (!layout) return;
  if (layouts_.empty() || layouts_.back() != *layout) layouts_.push_back(std::move(*layout));
  std::string file = snapshot.lexically_relative(path_.parent_path()).generic_string();
  if (!entries_.empty() && entries_.back().file == file) entries_.pop_back();
  entries_.push_back({std::move(file), time, layouts_.size() - 1});
  is_behind_ = true;
}

void XdmfSeries::write() {
  if (!is_behind()) return;
  if (ledger_ != nullptr) ledger_->make_way_for(path_);
  PendingFile pending(path_);
  std::ofstream file(pending.temporary(), std::ios::binary);
  file << series_opening;
  for (const Entry& entry : entries_) {
    const XdmfLayout& layout = layouts_[entry.layout];
    file << fmt::format("  <Grid Name=\"mesh\" GridType=\"Uniform\">\n   <Time Value=\"{}\"/>\n",
                        entry.time)
         << mesh_elements(layout, entry.file);
    for (const XdmfArray& array : layout.arrays) {
      file << attribute_element(array, layout.points, entry.file);
    }
    file << "  </Grid>\n";
  }
  file << series_ending;
  file.close();
  if (!file) throw_cannot_write(path_, last_system_error());
  pending.publish();
  if (ledger_ != nullptr) ledger_->enter(path_);
  is_behind_ = false;
}

bool is_own_xdmf(const std::filesystem::path& path) {
  if (!is_plain_file(path)) return false;
  std::ifstream file(path, std::ios::binary);
  const auto goes_on_with = [&](std::string_view expected) {
    std::string found(expected.size(), '\0');
    return file.read(found.data(), std::ssize(found)) && found == expected;
  };
  return goes_on_with(series_opening) && file.seekg(-std::ssize(series_ending), std::ios::end) &&
         goes_on_with(series_ending);
}

}  // namespace meshwave::detail
