"""Configures lit for profpass's tests; this text is the guide to writing one.

    build/bin/lit-run test/plugin/annotate.c    # one test, or a folder; -a shows its commands
    utils/check                                 # set-up, build, every test

Folders mirror the source folders. Every .c .cpp .cu .f90 .ll .py or .test file is a test, except
under Inputs/. A folder may add a lit.local.cfg, and a CMakeLists.txt for programs it needs built.

    // REPEAT: clang opt
    // RUN: %clang %opt %plugin %s -o app
    // RUN: ./app 2>&1 | FileCheck %s
    // RUN: %expect . 'site("f").calls == 3' complete

The RUN lines are one bash script (-e, pipefail), so variables and loops work. It starts in an
empty directory, build/test/PATH.d/work, which is kept. It gets a private PROFPASS_LIVE_DIR, HOME
and TMPDIR, and no other setting of the caller's. FileCheck, not, count, split-file and profpass
are on PATH. Write %% for a literal %, as in PROFPASS_OUT=run.%%p.json.

Directives, besides lit's own (RUN, REQUIRES, UNSUPPORTED, DEFINE, REDEFINE):

    REPEAT: AXIS...     Runs the whole script once for each combination, each in a new directory.
                        clang   14,19,22        sets %clang %clangxx %llvm %llvm_bin %omp, and
                                                the compiler behind %mpicc
                        opt     O0,O2           sets %opt, to -O0 or -O2
                        mpi     mpich,openmpi   sets %mpi %mpicc %mpicxx %mpifort %mpirun
                        AXIS=A,B chooses the values (clang=22, opt=O0,O3). Any other name makes a
                        new axis: mode=auto,exact sets %mode. Defaults: clang 14, O2, mpich.
    TIME-LIMIT: SECONDS For one repetition. The default is 300.

Substitutions, besides lit's own (%s the test, %S its folder, %t a path outside the directory):

    %plugin                     -fpass-plugin=.../libprofpass.so
    %plugin_path %runtime_path  libprofpass.so and libprofpass_rt.so
    %profpass %python           the command; Debian's Python
    %root %build                the checkout and the build directory
    %include %lib %bin          bare directories: write -I%include, -L%lib
    %clang %clangxx             and %clang14 %clang19 %clang22 %clangxx14 %clangxx19 %clangxx22
    %llvm %llvm_bin             the version of %clang, and its tools: %llvm_bin/opt
    %flang                      flang 22
    %omp                        flags to compile and link OpenMP; also %omp14 %omp19 %omp22
    %offload22                  flags for OpenMP target on host devices, with %clang22
    %mpicc %mpicxx %mpifort     MPI's wrappers around Clang and flang
    %mpirun                     on this machine alone, with any number of ranks: %mpirun -n 4 ./app
                                Idle ranks yield; under MPICH that takes over LD_PRELOAD.
    %mpirun_polling             the same without yielding or preloading
                                (all five also with the suffix _mpich or _openmpi)
    %under_slurm COMMAND...     runs it with a Slurm of two hosts; REQUIRES: namespaces
    %expect PATH CLAIM...       assertions on `profpass report --format json PATH`, where PATH is a
                                file, directory or quoted glob; see support/expect.py

Features, for REQUIRES: clang14 clang15 clang19 clang22 flang omp14 omp19 omp22 offload22 mpich
openmpi slurm opencl valgrind ccache gcc gfortran lld x86_64 gpu. A substitution
requires its own feature, so
most tests need no REQUIRES line. Skips are listed with what they lack. Under utils/check a skip
fails, unless all that it lacks is `root`, `namespaces`, `ptrace`, `no-seccomp`, `gpu` or
gpu-SOMETHING.

With --param=bin=FOLDER, as utils/matrix gives it, %clang, %clangxx, %flang and %llvm_bin are that
folder's, and the clang axis has only that value.

OpenMP for Clang 19 and 22 comes from packages that utils/check unpacks under build/deps. To share
one copy among several checkouts, name its directory in PROFPASS_DEPS.
"""

import os
import subprocess
import sys

sys.path[:0] = [config.source_dir, os.path.join(config.source_dir, "test", "support")]

import script_format  # noqa: E402
from utils.support import toolchain  # noqa: E402

config.name = "profpass"
config.suffixes = [".c", ".cpp", ".cu", ".f90", ".ll", ".py", ".test"]
# real/ downloads programs, so it runs only when it is named.
config.excludes = ["Inputs", "support", "real", "lit.cfg.py", "__pycache__"]
config.test_source_root = os.path.join(config.source_dir, "test")
config.test_exec_root = os.path.join(config.build_dir, "test")

tools = toolchain.Toolchain(
    config.source_dir, config.build_dir, config.deps_dir, lit_config.params.get("bin")
)
config.test_format = script_format.ScriptFormat(tools)
config.available_features.update(tools.features())
with open("/proc/self/status") as status:
    if "Seccomp:\t2" not in status.read():
        config.available_features.add("no-seccomp")
config.environment = tools.environment()

if os.geteuid() == 0:
    config.available_features.add("root")

# Whether a test may have namespaces of its own, with private layers over the system's directories.
PROBE = "mount -t tmpfs none /mnt && cd /mnt && mkdir u w && "
PROBE += "mount -t overlay none -o lowerdir=/usr,upperdir=u,workdir=w /usr"
PROBE += " && ip link add one type veth peer two"
UNSHARE = ["unshare", "--mount", "--net", "--time", "--pid", "--fork", "--mount-proc"]
if subprocess.run([*UNSHARE, "sh", "-c", PROBE], capture_output=True).returncode == 0:
    config.available_features.add("namespaces")
