# A second reader of what report/page/html.c packs. It prints each event's stacks, folded.
def varints:
	[foreach .[] as $byte ({value: 0, scale: 1};
		(if .is_whole then {value: 0, scale: 1} else . end)
		| {value: (.value + $byte % 128 * .scale), scale: (.scale * 128), is_whole: ($byte < 128)};
		select(.is_whole).value)];

# A stack is: how many functions it shares with the one before, how many follow, those, its own, and its state.
def stacks($numbers; $count):
	[limit($count + 1; {at: 0, path: []} | recurse(
		(.at + 2 + $numbers[.at + 1]) as $last
		| {path: (.path[:$numbers[.at]] + $numbers[.at + 2:$last]), at: ($last + 2)}))][1:];

# After the stacks come their numbers of cells, and five columns, of which the last has the weights.
def folded($numbers; $names):
	. as $event
	| stacks($numbers; .stacks) as $stacks
	| ($stacks[-1].at // 0) as $counts
	| [foreach range(.stacks) as $i ({last: ($counts + .stacks + 4 * .cells)};
		{first: .last, last: (.last + $numbers[$counts + $i])};
		{path: ($stacks[$i].path | map($names[.]) | join(";")), weight: ($numbers[.first:.last] | add)})]
	| group_by(.path)[] | "  \(.[0].path) \(map(.weight) | add)";

. as $page
| (range(.events | length) as $i
	| .events[$i]
	| "\(.name): \(.samples) samples, \(.filtered) filtered, \(.lost) lost",
		([folded($page.numbers[.offset:] | varints; $page.tables[$i].functions | map(.[0]))] | sort[])),
"kernel: \([.tables[].functions[] | select($page.paints[.[3]].key == "kernel")[0]] | unique | join(" "))"
