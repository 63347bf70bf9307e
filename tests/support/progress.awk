# Shortens Criterion's log to a line for each test, ends it with the failures, and fails unless its tally is clean.
# If EXPECTED_SKIPS names a file, a skip that matches none of its lines is a failure too.
BEGIN {
	list = ENVIRON["EXPECTED_SKIPS"]
	while (list && (getline line <list) > 0)
		if (line ~ /^[^#]/) expected[line]
}

function is_expected(skip,    pattern) {
	for (pattern in expected)
		if (skip ~ pattern) return 1
	return 0
}

/^\[RUN \]/ || /Test is disabled$/ || /^\[====\] Running/ || /^\[----\] Criterion/ { next }
# The pass as root has run these.
ENVIRON["AS_USER"] && /^\[SKIP\].*: needs root and a mount namespace$/ { for_root++; next }
{ print; fflush() }
# What a test printed lies between the last verdict and its own.
{ said = said "\n" $0 }
/^\[FAIL\]/ { failures = failures said }
/^\[(PASS|FAIL|SKIP)\]/ { said = "" }
/^\[SKIP\]/ {
	skipped++
	if (list && !is_expected(substr($0, length("[SKIP] ") + 1))) unexpected = unexpected "\n" $0
}
/Synthesis: Tested: [1-9][0-9]* .*Failing: 0 \| Crashing: 0/ { clean = 1 }
END {
	if (for_root) print for_root " are for root only."
	if (skipped) print skipped " skipped, each for the reason given above."
	if (unexpected) print "These may not skip here. Give them what they need, or list them in " list ":" unexpected
	if (failures) print "The failures once more:" failures
	exit !clean || unexpected != ""
}
