find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(fmt REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C HL)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3 fftw3f)

find_path(SPGLIB_INCLUDE_DIR spglib.h PATH_SUFFIXES spglib REQUIRED)
find_library(SPGLIB_LIBRARY symspg REQUIRED)

# Both are used as headers alone. For toml++ that is needed: the packaged binary lacks the
# option that allows Greek keys.
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
