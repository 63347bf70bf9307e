#!/bin/sh
# usage: loss-gate.sh PERCENT [RECORDING...]
# For CI: fails if a recording is incomplete, or lost more than this share of the samples that it
# should have kept. Filtered samples never count against it.
set -eu
limit=${1:?usage: loss-gate.sh PERCENT [RECORDING...]}
shift
[ $# -gt 0 ] || set -- perf.data
status=0
for recording; do
	perfsift report --summary --max-lost "$limit" -i "$recording" || status=1
done
exit $status
