#!/bin/sh
# Compiles CUDA for this machine's GPU, with the nvcc on PATH, the toolkit's or the one in .deps/.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin:$root/.deps/cuda/bin
# NVIDIA's wheels keep their libraries in lib/, where nvcc does not look.
exec nvcc -O2 -std=c++17 -arch="${CUDA_ARCH:-native}" -I "$root/include" \
    -L "$(dirname "$(command -v nvcc)")/../lib" "$@"
