#!/bin/bash
# on-a-new-machine.sh CHECKOUT BUILD SCRIPT: in a mount namespace of its own, runs a script that may
# change the system, in a copy of the working directory. The script calls `forget` to make the
# checkout and the build directory vanish. Nothing is changed outside the namespace.
set -euo pipefail
[[ $(readlink /proc/self/ns/mnt) != "$(readlink /proc/$PPID/ns/mnt)" ]] || exit 1
checkout=$1 build=$2
layers=/dev/shm
mount -t tmpfs none "$layers"
for directory in /usr /etc /var; do
  mkdir -p "$layers$directory"/{upper,work}
  mount -t overlay none "$directory" \
    -o "lowerdir=$directory,upperdir=$layers$directory/upper,workdir=$layers$directory/work"
done
forget() {
  mount -t tmpfs none "$build"
  mount -t tmpfs none "$checkout"
}
cp -R . /var/tmp/profpass-test
cd /var/tmp/profpass-test
export HOME=$PWD TMPDIR=$PWD PROFPASS_LIVE_DIR=$PWD/live
export PATH=/usr/local/bin:/usr/bin:/usr/sbin:/bin:/sbin
set -x
# shellcheck source=/dev/null
source "$3"
