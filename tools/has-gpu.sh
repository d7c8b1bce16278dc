#!/bin/sh
# Succeeds if this machine has an NVIDIA GPU and its driver.
nvidia-smi -L 2>/dev/null | grep -q '^GPU '
