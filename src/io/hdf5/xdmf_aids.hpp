#pragma once

#include <string>
#include <vector>

#include <meshwave/io/hdf5/hdf5_file.hpp>
#include <meshwave/mesh/mesh.hpp>

/// What a snapshot needs beside its fields, so that both generations of XDMF readers can show them.
/// It is all in the groups /xdmf and /coordinates.

namespace meshwave::detail {

inline constexpr const char* positions_path = "/coordinates/points";

/// The name that a link under /xdmf stands for.
std::string name_of_aid(const std::string& link);

/// Lets readers reach /fields/NAME, which has just been written from `values`.
///
/// A name that they cannot parse gets a second link. A complex field needs nothing, since they can
/// read its bytes from the file, unless those start beyond the 2 GiB that they can seek to. It then
/// gets a copy as pairs of reals. Collective.
void add_field_aid(Hdf5File& file, const Mesh& mesh, const std::string& name, hid_t type,
                   const void* values);

/// A virtual dataset, which takes no space, of three components at each point. `components` are
/// names under /fields. Call it within Hdf5File::edit.
void add_vector_aid(const Hdf5File& file, const std::string& name,
                    const std::vector<std::string>& components);

/// The Cartesian position of each point, in single precision. XDMF has no other way to give a skew
/// mesh. Collective.
void add_positions_aid(Hdf5File& file, const Mesh& mesh);

}  // namespace meshwave::detail
