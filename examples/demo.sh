#!/bin/sh
# `make demo`: profiles demo.cu, or without a GPU shows a run of it that was recorded on one.
set -eu
cd "$(dirname "$0")/.."

if ! tools/has-gpu.sh; then
    echo 'There is no NVIDIA GPU here. This is a RECORDING of examples/demo.cu on a real one:'
    echo
    exec build/bin/graphsignal report examples/demo-recording.json
fi

tools/setup.sh cuda
tools/nvcc.sh examples/demo.cu -o build/demo
# On a machine with no CUDA toolkit, the CUPTI is the one that came with the headers.
[ ! -d .deps/cuda ] || export CUDA_PATH="${CUDA_PATH:-$PWD/.deps/cuda}"
set -x
build/bin/graphsignal-run --no-summary --cuda-graph-trace auto --output build/demo.json build/demo
build/bin/graphsignal report build/demo.json
