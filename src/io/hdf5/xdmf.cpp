// Reads the layout of each snapshot, and describes it in XML.
#include <algorithm>
#include <array>
#include <bit>
#include <fstream>
#include <limits>
#include <string_view>
#include <utility>

#include <fmt/format.h>
#include <pugixml.hpp>

#include <meshwave/io/hdf5/snapshot.hpp>
#include <meshwave/io/hdf5/xdmf.hpp>
#include <meshwave/io/pending_file.hpp>

namespace meshwave::detail {
namespace {

XdmfLayout read_layout(const Hdf5Reader& snapshot) {
  XdmfLayout layout;
  std::array<std::int64_t, 3> points{1, 1, 1};
  for (const char* path : {"/coordinates/x", "/coordinates/y", "/coordinates/z"}) {
    if (snapshot.has(path)) points.at(layout.dimension++) = snapshot.storage_of(path).values;
  }
  layout.points = {points[0], points[1], points[2]};
  layout.has_positions = snapshot.has(positions_path);

  const auto add = [&](const std::string& name, const std::string& path) {
    const auto [values, bytes, is_complex, offset] = snapshot.storage_of(path);
    if (!is_complex) {
      const std::int64_t components = values / std::max<std::int64_t>(layout.points.count(), 1);
      layout.arrays.push_back({name, static_cast<int>(components), bytes, path});
    } else if (offset <= std::numeric_limits<int>::max()) {
      layout.arrays.push_back({name, 2, bytes / 2, "", offset});
    }
  };
  // An aid stands in for the field of its name.
  const std::vector<std::string> aids =
      snapshot.has("/xdmf") ? snapshot.links_in("/xdmf") : std::vector<std::string>();
  for (const std::string& link : aids) add(name_of_aid(link), "/xdmf/" + link);
  for (const std::string& name : snapshot.links_in("/fields")) {
    if (std::ranges::count(aids, name, name_of_aid) == 0) add(name, "/fields/" + name);
  }
  std::ranges::sort(layout.arrays, {}, &XdmfArray::name);
  return layout;
}

/// These never change, since they tell our file from a user's.
constexpr std::string_view series_opening =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
    "<Xdmf Version=\"2.0\">\n<Domain>\n"
    " <Grid Name=\"run\" GridType=\"Collection\" CollectionType=\"Temporal\">\n";
constexpr std::string_view series_ending = " </Grid>\n</Domain>\n</Xdmf>\n";

/// XML cannot hold control characters, even escaped, but Unicode has a picture of each.
std::string without_controls(const std::string& text) {
  std::wstring characters = pugi::as_wide(text);
  for (wchar_t& c : characters) c += c < L' ' ? L'␀' : 0;
  return pugi::as_utf8(characters);
}

using XmlAttributes = std::initializer_list<std::pair<const char*, std::string>>;

pugi::xml_node add_element(pugi::xml_node parent, const char* name, XmlAttributes attributes) {
  pugi::xml_node element = parent.append_child(name);
  for (const auto& [key, value] : attributes) element.append_attribute(key) = value.c_str();
  return element;
}

/// Every mesh is given as a 3D one, since readers turn a 2D one into different planes.
std::string xdmf_shape(Extents points, int components = 1) {
  const std::string shape = fmt::format("{} {} {}", points.z, points.y, points.x);
  return components == 1 ? shape : fmt::format("{} {}", shape, components);
}

pugi::xml_node add_data_item(pugi::xml_node parent, const std::string& shape, int bytes,
                             const char* format, const std::string& contents) {
  pugi::xml_node item = add_element(parent, "DataItem",
                                    {{"Dimensions", shape},
                                     {"NumberType", "Float"},
                                     {"Precision", std::to_string(bytes)},
                                     {"Format", format}});
  item.text() = contents.c_str();
  return item;
}

/// Coordinates are listed, because readers disagree on the order of an origin and a spacing.
void add_mesh(pugi::xml_node grid, const XdmfLayout& layout, const std::string& file) {
  add_element(grid, "Topology",
              {{"TopologyType", layout.has_positions ? "3DSMesh" : "3DRectMesh"},
               {"Dimensions", xdmf_shape(layout.points)}});
  const pugi::xml_node geometry =
      add_element(grid, "Geometry", {{"GeometryType", layout.has_positions ? "XYZ" : "VXVYVZ"}});
  if (layout.has_positions)
    add_data_item(geometry, xdmf_shape(layout.points, 3), 4, "HDF", file + ':' + positions_path);
  for (int axis = 0; axis < 3 && !layout.has_positions; ++axis) {
    const bool is_stored = axis < layout.dimension;
    add_data_item(geometry, std::to_string(layout.points[axis]), 8, is_stored ? "HDF" : "XML",
                  is_stored ? file + ":/coordinates/" + "xyz"[axis] : "0");
  }
}

void add_array(pugi::xml_node grid, const XdmfArray& array, Extents points,
               const std::string& file) {
  // Only as a matrix do two components mean the same to XDMF 2 and 3.
  const char* type = array.components == 1 ? "Scalar" : array.components == 3 ? "Vector" : "Matrix";
  const pugi::xml_node attribute = add_element(
      grid, "Attribute",
      {{"Name", without_controls(array.name)}, {"AttributeType", type}, {"Center", "Node"}});
  pugi::xml_node item = add_data_item(attribute, xdmf_shape(points, array.components), array.bytes,
                                      array.offset ? "Binary" : "HDF",
                                      array.offset ? file : file + ':' + array.dataset);
  if (!array.offset) return;
  item.append_attribute("Endian") = std::endian::native == std::endian::little ? "Little" : "Big";
  item.append_attribute("Seek") = *array.offset;
}

}  // namespace

XdmfSeries::XdmfSeries(std::filesystem::path path, FileLedger* ledger)
    : path_(std::move(path)), ledger_(ledger) {}

void XdmfSeries::add(const std::filesystem::path& snapshot, double time) {
  try {
    XdmfLayout layout = read_layout(Hdf5Reader(snapshot));
    if (layouts_.empty() || layouts_.back() != layout) layouts_.push_back(std::move(layout));
  } catch (const InputError&) {
    return;
  }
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
    // One grid at a time, since a run may have any number.
    pugi::xml_document document;
    const pugi::xml_node grid =
        add_element(document, "Grid", {{"Name", "mesh"}, {"GridType", "Uniform"}});
    add_element(grid, "Time", {{"Value", fmt::format("{}", entry.time)}});
    add_mesh(grid, layout, entry.file);
    for (const XdmfArray& array : layout.arrays) add_array(grid, array, layout.points, entry.file);
    grid.print(file, " ", pugi::format_indent, pugi::encoding_utf8, 2);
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
