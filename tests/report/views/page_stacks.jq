# A stack is: how many names it shares with the one before, how many follow, those, and its weight.
def stacks:
	. as $numbers
	| {at: 0, path: []}
	| recurse(
		select(.at < ($numbers | length))
		| (.at + 2 + $numbers[.at + 1]) as $last
		| {path: (.path[:$numbers[.at]] + $numbers[.at + 2:$last]), weight: $numbers[$last], at: ($last + 1)})
	| select(.weight);

(.events[]
	| .names as $names
	| "\(.name): \(.samples) samples, \(.filtered) filtered, \(.lost) lost",
		([.stacks | stacks | "  \(.path | map($names[.]) | join(";")) \(.weight)"] | sort[])),
"kernel: \(.kernel - (.kernel - [.events[].names[]]) | unique | join(" "))"
