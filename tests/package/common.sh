# shellcheck shell=bash
# What the tests of packaging share. They work in a scratch folder outside the checkout.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit
cp -R "$root/examples/consumer" consumer

# try_program PREFIX runs a built-in example with the program that is installed there.
try_program() {
  local program=$1/bin/meshwave
  [[ $(ldd "$program") == *"=> $1/"*libmeshwave* ]] || die "$program does not use its own library."
  "$program" example cahn_hilliard >example.toml
  "$program" run example.toml --overwrite --quiet --set 'mesh.shape=[32,32]' --set time.end=1
  [[ -s example.out/final.h5 ]] || die "$program wrote no result."
}

# try_consumer PREFIX builds and runs examples/consumer with the library that is installed there.
try_consumer() {
  rm -rf by-find-package
  cmake -S consumer -B by-find-package -G Ninja -Werror=dev -DCMAKE_PREFIX_PATH="$1"
  grep -q "^meshwave_DIR:PATH=$1/" by-find-package/CMakeCache.txt || die "another copy was found."
  cmake --build by-find-package
  by-find-package/consumer
}
