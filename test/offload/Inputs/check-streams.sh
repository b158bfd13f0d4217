#!/bin/bash
# Runs ./app, a build of streams.cu, and holds its profile against the mock's arithmetic.
# The arguments are the command that checks claims.
set -euo pipefail

PROFPASS_MODE=off ./app >expected.txt
PROFPASS_OUT=run.json ./app >out.txt
# The same errors and no more waits; only our marks in the default stream are new.
diff <(sed 's/legacy_marks=[0-9]*//' expected.txt) <(sed 's/legacy_marks=[0-9]*//' out.txt)
"$@" run.json 'offload.kernels == 5' 'offload.failed == 1' 'offload.untimed == 0' \
  'offload.uncounted == 2' \
  'offload.bytes_to_device == 100000 + 2 * 8192' 'offload.bytes_from_device == 50000' \
  'offload.compute_ns == 1000 * (1000 + 300 + 2 * 50 + 2 * 70 + 9)' 'offload.estimated' \
  'site("physics::scale<char>").line == printed("out.txt").launch' \
  'site("physics::scale<char>").function == "overlap"' \
  'site("physics::scale<char>").total_ns == 5000' \
  'offload_lines(kernel="physics::scale<char>")[0].blocked_ns == 5000 + 990000' \
  'offload_waits(kernel="physics::scale<char>")[0].wait_ns == 990000' \
  'offload_waits(kernel="direct")[0].wait_ns == 295000' \
  'offload_lines(bytes_from_device=50000)[0].dependencies_ns == 295000' \
  'offload_lines(bytes_from_device=50000)[0].copy_out_ns == 50000' \
  'offload_lines(kernel="recorded")[0].captured == 1' \
  'offload_devices[0].device == 3' 'offload_devices[0].overlap_ns == 100000 + 85000' \
  '[w.offloads for w in offload_waits if "awaited" not in w] == [1]' 'not findings(id="short-kernels")'

PROFPASS_OUT=many.json ./app many
"$@" many.json 'findings[0].id == "short-kernels"' 'offload_lines(kernel="tiny")[0].short_kernels == 2000'
PROFPASS_OUT=few.json ./app few
"$@" few.json 'not findings(id="short-kernels")' 'offload.compute_ns == 20 * 200000'
# What our events cost the host is no part of a launch.
PROFPASS_OUT=costly.json ./app many costly-events
"$@" costly.json 'offload_lines(kernel="tiny")[0].launch_ns == 2000 * 5000' \
  'sites[offload_lines(kernel="tiny")[0].site].total_ns == 2000 * 5000'
profpass report costly.json | tr -s '\n ' ' ' | grep 'at most 8.00 us on the device, and 5.00 us to'

PROFPASS_OUT=shapes.json ./app shapes
"$@" shapes.json 'offload.bytes_to_device == 300 + 1000' 'offload.untimed == 0' \
  'offload.bytes_from_device == 800 + 385 + 2000' \
  'sum(l.get("bytes_within", 0) for l in offload_lines) == 4000 + 3000'
PROFPASS_MODE=off ./app polling >polled.txt
PROFPASS_OUT=polling.json ./app polling | diff polled.txt -
"$@" polling.json 'offload.bytes_to_device == 7000 + 600' 'offload.untimed == 0' \
  'offload.uncounted == 1' 'offload_lines(bytes_within=20000)[0].copy_within_ns == 20000' \
  '[s.calls for s in sites if s.name.endswith("StreamQuery")] == [printed("polled.txt").looks]'
PROFPASS_OUT=two.json ./app two-devices
"$@" two.json 'offload.compute_ns == 400000' 'offload_waits(kernel="direct")[0].wait_ns == 90000' \
  'offload_waits(kernel="tiny")[0].wait_ns == 205000'
PROFPASS_OUT=endings.json ./app endings
"$@" endings.json 'offload.kernels == 4' 'offload_lines(kernel="direct")[0].compute_ns == 9000'

# The last 50 us of a launch that loads count as the kernel's; in the mock only 5 of them are.
PROFPASS_OUT=loading.json ./app loading
"$@" loading.json 'offload_lines(kernel="direct")[0].compute_ns == 2 * 1000000 + 45000' \
  '"compute_ns" not in offload_lines(kernel="tiny")[0]' 'offload.untimed == 1' 'offload.uncounted == 1'
"$@" loading.json 'offload_lines(kernel="recorded")[0].compute_ns == 1000000 + 45000'
PROFPASS_OUT=blurred.json ./app loading twice
"$@" blurred.json 'offload_lines(kernel="recorded", untimed=1)[0].compute_ns == 1000000'
PROFPASS_OUT=unseen.json ./app unseen
"$@" unseen.json 'offload_waits(kernel="tiny")[0].wait_ns == 100000' \
  '[w.wait_ns for w in offload_waits if "awaited" not in w] == [50000000 - 2 * 5000]'
profpass report unseen.json >unseen.txt
grep -E 'device 3.*: ~110 us of work seen' unseen.txt
grep -E 'The host waited 79\.[89] ms or more for work that was not seen' unseen.txt
profpass report run.json | grep -E 'device 3.*: busy'

# The device is never idle, so the host is blocked for as long as it works. One wait, as the
# stream fills, is too short to be told from a mark's cost.
PROFPASS_OUT=held.json ./app held-up
"$@" held.json 'offload_lines(kernel="direct")[0].blocked_ns == 7000000' \
  'offload_lines(bytes_from_device=6000)[0].blocked_ns == 6000' \
  '0 <= 3000 * 15000 - offload_lines(kernel="tiny")[0].blocked_ns <= 5000' \
  'offload_lines(bytes_within=2000 * 200000)[0].blocked_ns == 2000 * 200000' \
  'near(sites(activity="device").sum("total_ns"), offload.device_ns, 0.0001)' \
  'not findings(id="short-kernels")'
# Its launches are slow only because they wait for a library's kernels.
PROFPASS_OUT=crowded.json ./app crowded
"$@" crowded.json 'offload_lines(kernel="tiny")[0].launch_ns > 100 * offload.compute_ns' \
  'not findings(id="short-kernels")'

echo 'skip physics::scale*' >rules.txt
PROFPASS_FILTER=rules.txt PROFPASS_OUT=skip.json ./app >out.txt
"$@" skip.json 'offload.kernels == 2' 'not sites("physics::scale<char>")' 'offload.failed == 1'

PROFPASS_MODE=count PROFPASS_OUT=count.json ./app | diff expected.txt -
"$@" count.json 'offload.kernels == 5' 'site("physics::scale<char>").calls == 1'
