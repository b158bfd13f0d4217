#!/bin/bash
# profiled.sh COMMAND...: runs a build of app.c, and checks its summary and, with the profpass on
# PATH, its profile.
set -euo pipefail
rm -f run.json
PROFPASS_OUT=run.json "$@" 2>summary || { cat summary && exit 1; }
cat summary
grep -Eq '^step +app\.c:11 +5 ' summary
profpass report --format json run.json |
  jq -e '.complete and ([.sites[] | select(.name == "step" or .name == "pthread_mutex_lock").calls]
         == [5, 5]) and (.locks | length) == 1'
