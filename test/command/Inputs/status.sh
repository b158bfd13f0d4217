#!/bin/bash
# status.sh N COMMAND...: succeeds if the command's exit status is N. Its stderr goes to stdout.
"${@:2}" 2>&1
[ $? -eq "$1" ]
