// The lines and planes of a field that a picture shows.
#pragma once

#include <vector>

#include <meshwave/fields/field.hpp>
#include <meshwave/io/picture/map_plot.hpp>

namespace meshwave::detail {

/// What a picture shows: the whole of a 1D or 2D field, or the three planes through point n/2 of a
/// 3D one, across z, y and x. Every point counts: a long line gives the least and the greatest
/// value of each stretch, and a plane is averaged down to the pixels that its map has. This is the
/// only way in which pictures read a field. Collective: only the first rank gets the values.
template <class T>
std::vector<Section> sections_of(const Field<T>& field);

}  // namespace meshwave::detail
