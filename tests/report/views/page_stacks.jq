# A stack is: how many names it shares with the one before, how many follow, those, and its samples.
def stacks:
	.periods as $periods
	| .stacks as $numbers
	| {at: 0, index: 0, path: []}
	| recurse(
		select(.at < ($numbers | length))
		| (.at + 2 + $numbers[.at + 1]) as $last
		| {path: (.path[:$numbers[.at]] + $numbers[.at + 2:$last]), weight: $periods[.index], index: (.index + 1), at: ($last + 1)})
	| select(.weight);

(.events[]
	| .names as $names
	| "\(.name): \(.samples) samples, \(.filtered) filtered, \(.lost) lost",
		([stacks | "  \(.path | map($names[.]) | join(";")) \(.weight)"] | sort[])),
"kernel: \(.kernel - (.kernel - [.events[].names[]]) | unique | join(" "))"
