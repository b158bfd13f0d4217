#!/bin/bash
# main-job.sh COMPILER FLAG...: compiles and links app.c without a word, then profiles it.
set -euo pipefail
inputs=$(dirname "$0")
{ "$@" -O2 -Werror -c "$inputs/app.c" -o app.o && "$@" -Werror app.o -o app; } 2>&1 | tee said
test ! -s said
bash "$inputs/profiled.sh" ./app
