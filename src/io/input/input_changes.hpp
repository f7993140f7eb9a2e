// Whether an input may resume the run of another.
#pragma once

#include <filesystem>
#include <string_view>

namespace meshwave::detail {

/// Compares the text of an input with that of the run that it is to continue, which is kept in
/// `source`. Comments, layout, the keys that leave the solution alone, and the names of files may
/// differ: a checkpoint knows files by their checksums.
/// @throws InputError that names the first other key that does.
void require_same_problem(std::string_view text, std::string_view earlier_text,
                          const std::filesystem::path& source);

/// Compares the files that the two name, where there are no such checksums: by their bytes if both
/// exist, or else by their names.
/// @throws InputError that names the first key whose file differs; IoError.
void require_same_files(std::string_view text, std::string_view earlier_text,
                        const std::filesystem::path& source);

}  // namespace meshwave::detail
