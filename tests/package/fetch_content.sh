#!/usr/bin/env bash
# Builds examples/consumer by FetchContent from a git URL. Then installs that build of meshwave,
# moves it, removes its sources, and tries the program and find_package.
# shellcheck source=tests/package/common.sh
source "$(dirname "$(realpath "$0")")/common.sh"

# A repository of the files as they are now, committed or not. With no tests/ in it, any attempt
# to build those would fail.
unset "${!GIT_@}"
export GIT_CONFIG_GLOBAL=/dev/null
git init -q -b main repository
cp -R "$root"/{CMakeLists.txt,cmake,src,examples} repository
git -C repository add .
git -C repository -c user.name=test -c user.email=test@example.invalid commit -q -m Snapshot

# No optimisation makes this the cheapest build.
cmake -S consumer -B fetched -G Ninja -DMESHWAVE_GIT_URL="file://$scratch/repository" \
  -DMESHWAVE_CUDA=OFF -DMESHWAVE_MPI=OFF -DMESHWAVE_PROGRAM=ON -DMESHWAVE_INSTALL=ON -DCMAKE_BUILD_TYPE= \
  -DCMAKE_CXX_FLAGS=-O0 -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
grep -qx CMAKE_BUILD_TYPE:STRING= fetched/CMakeCache.txt || die "the parent's build type changed."
[[ ! -e fetched/CPackConfig.cmake ]] || die "the parent was given meshwave's packaging."
if grep '"command".*consumer\.dir' fetched/compile_commands.json | grep -E ' -(W|f)'; then
  die "the parent was given meshwave's compiler options."
fi
cmake --build fetched --parallel "$jobs"
fetched/consumer

cmake --install fetched --prefix installed >/dev/null
mv installed moved
rm -rf fetched repository
try_program "$scratch/moved"
try_consumer "$scratch/moved"
