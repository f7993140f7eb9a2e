#!/bin/bash
# Prints the tables of AMD figures in occupancy_test.cpp, from what clang 19 reports for kernels
# that claim a given number of registers or bytes. Each {n, w} says: up to n, w waves a SIMD.
set -euo pipefail

# steps ARCH FIELD: compiles the kernels on standard input, and prints where occupancy changes.
steps() {
  clang-19 -x cl -target amdgcn-amd-amdhsa -mcpu="$1" -nogpulib -O1 -w -S -o - - |
    awk -v field="$2:" -v arch="$1" '
      $2 == field { amount = $3 }
      $2 == "Occupancy:" {
        if (waves && $3 != waves) row = row "{" previous ", " waves "}, "
        waves = $3; previous = amount
      }
      END { print "{\"" arch "\", {" row "{" previous ", " waves "}}}," }'
}

# claim LETTER COUNT: kernels that use 1 to COUNT vector (v) or scalar (s) registers.
claim() {
  for n in $(seq "$2"); do
    echo "kernel void k$n() { __asm volatile(\"\" ::: \"$1$((n - 1))\"); }"
  done
}

# share THREADS: kernels in blocks of THREADS that use 1 to 64 KiB of shared memory.
share() {
  for n in $(seq 64); do
    echo "__attribute__((amdgpu_flat_work_group_size($1, $1))) kernel void k$n() {
            volatile local char bytes[$n * 1024]; bytes[0] = 1; }"
  done
}

echo "// Vector registers"
for arch in gfx803 gfx900 gfx906 gfx908 gfx90a gfx942 gfx1030 gfx1100 gfx1102; do
  claim v 256 | steps $arch NumVgprs
done
echo "// Scalar registers"
for arch in gfx900 gfx90a gfx1030; do claim s 102 | steps $arch NumSgprs; done
echo "// Shared bytes, in blocks of four waves"
share 256 | steps gfx900 LDSByteSize
share 256 | steps gfx942 LDSByteSize
share 128 | steps gfx1100 LDSByteSize
