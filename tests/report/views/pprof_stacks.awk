# From `pprof -raw`: the comments, then "TYPE COMM;ROOT;...;LEAF VALUE", sorted. Ids, addresses and
# lines are left out, and samples that differ only in those are added up.
/^Comment: / { print }
/^(Samples:|Locations|Mappings)$/ { section = $1; next }

section == "Samples:" && !type_count { type_count = split($0, types); next }
section == "Samples:" && /^ *comm:\[/ { sub(/^ *comm:\[/, ""); sub(/\].*/, ""); comms[count] = $0; next }
section == "Samples:" && /^ *[0-9]/ { samples[++count] = $0 }

# A location has a line for each function, the innermost first.
section == "Locations" {
	if (/^ *[0-9]+: 0x/) id = $1 + 0
	sub(/^ *([0-9]+: 0x[0-9a-f]+ (M=[0-9]+ )?)?/, "")
	sub(/ [^ ]*:[0-9]+ s=[0-9]+.*/, "")
	names[id] = ";" $0 names[id]
}

END {
	for (i = 1; i <= count; i++) {
		split(samples[i], halves, ":")
		split(halves[1], values)
		stack = comms[i]
		for (j = split(halves[2], ids); j; j--) stack = stack names[ids[j]]
		for (j = 1; j <= type_count; j++) sums[types[j] " " stack] += values[j]
	}
	fflush()
	for (key in sums) if (sums[key]) print key, sums[key] | "sort"
}
