#!/usr/bin/env bash
# Usage: packages.sh BUILD
# Makes the packages in BUILD/packages, and tries each where it is unpacked.
# shellcheck source=tests/package/common.sh
source "$(dirname "$(realpath "$0")")/common.sh"

try_pkg_config() {
  local flags
  read -ra flags < <(PKG_CONFIG_PATH=$(echo "$1"/lib*/pkgconfig) pkg-config --cflags --libs meshwave)
  "${CXX:-g++}" -std=c++20 consumer/main.cpp "${flags[@]}" -o by-pkg-config
  LD_LIBRARY_PATH=$(echo "$1"/lib*) ./by-pkg-config
}

# The package that owns each library that ours needs must be among those that it depends on.
check_dependencies() {
  local depends name file owner library=$2/lib/libmeshwave.so
  depends=$(dpkg-deb --field "$1" Depends)
  say "Depends: $depends"
  for name in $(objdump -p "$library" | awk '$1 == "NEEDED" {print $2}'); do
    file=$(ldd "$library" | awk -v name="$name" '$1 == name {print $3}')
    [[ -n $file ]] || continue
    file=$(realpath "$file")
    # dpkg may know a file of /usr/lib by its older name in /lib.
    owner=$(dpkg-query --search "$file" "${file#/usr}" 2>/dev/null || true)
    [[ -n $owner ]] || {
      say "$name comes from no package, so users must bring their own."
      continue
    }
    [[ ", $depends," =~ ", ${owner%%:*}"[\ ,] ]] || die "$1 does not depend on ${owner%%:*}."
  done
}

rm -rf "$1/packages"
(cd "$1" && cpack)

mkdir tarball
tar -C tarball --strip-components=1 -xf "$1"/packages/meshwave-*.tar.gz
try_program "$scratch/tarball"
try_consumer "$scratch/tarball"
try_pkg_config "$scratch/tarball"

if deb=$(compgen -G "$1/packages/*.deb"); then
  dpkg-deb --extract "$deb" deb
  check_dependencies "$deb" deb/usr
  try_program "$scratch/deb/usr"
  try_consumer "$scratch/deb/usr"
else
  say "This build makes no .deb, so only the tarball was tried."
fi
say "The packages in $1/packages work."
