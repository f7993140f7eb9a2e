#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace meshwave::detail {

/// ` Did you mean "step"?` if one of `known` is a likely respelling of `typed`, or else nothing.
std::string did_you_mean(std::string_view typed, const std::vector<std::string>& known);

}  // namespace meshwave::detail
