# Shortens Criterion's log to a line for each test, and fails unless its tally is clean.
/^\[RUN \]/ || /Test is disabled$/ || /^\[====\] Running/ || /^\[----\] Criterion/ { next }
{ print; fflush() }
/^\[SKIP\]/ { skipped++ }
/Synthesis: Tested: [1-9][0-9]* .*Failing: 0 \| Crashing: 0/ { clean = 1 }
END {
	if (skipped) print skipped " skipped, each for the reason given above."
	exit !clean
}
