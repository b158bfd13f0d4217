// The live directory is private, links in its place are not followed, and leftovers are bounded.
// RUN: %clang %flags %s -o app
// RUN: (umask 0; PROFPASS_LIVE_DIR=new not --crash ./app kill)
// RUN: stat -c %%a new new/* | xargs | grep -x '700 600'
// RUN: mkdir target && ln -s target link && mkdir -m 777 open
// RUN: PROFPASS_LIVE_DIR=link/ not --crash ./app kill 2>&1 | grep 'it is a link'
// RUN: PROFPASS_LIVE_DIR=open not --crash ./app kill 2>&1 | grep 'other users can write'
// RUN: find target open -mindepth 1 | count 0
//
// RUN: echo mine > victim && ln -s victim out.json
// RUN: PROFPASS_OUT=out.json ./app && grep -x mine victim && %expect out.json complete
//
// RUN: first=$(ls new/*) && echo text > new/notes.live && touch -d 2001-01-01 new/notes.live
// RUN: touch -d 2002-01-01 $first
// RUN: for i in $(seq 300); do cp $first new/copy$i.live; done
// RUN: PROFPASS_LIVE_DIR=new ./app
// RUN: ls new | count 257
// RUN: test -e new/notes.live -a ! -e $first
#include "../Inputs/support.h"
#include <signal.h>

PROFILED int main(int argc, char **argv) {
  (void)argv;
  return argc > 1 ? raise(SIGKILL) : 0;
}
