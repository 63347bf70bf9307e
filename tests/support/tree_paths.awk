# Prints each line of a report with its column and with all that it hangs from. Sorted, two reports
# are then the same if their trees are, in whichever order equal branches fell.
{
	column = match($0, /[^ |]/)
	if (!column) next
	text = substr($0, column)
	gsub(/ +/, " ", text)
	sub(/ $/, "", text)
	# A row starts at the margin, with a figure that is aligned on the right.
	if (column <= 6 || !has_trees) depth = column = 0
	if (text ~ /^[-0-9]/)
		while (depth > 1 && columns[depth] >= column) depth--
	depth++
	columns[depth] = column
	paths[depth] = paths[depth - 1] " > " column ":" text
	print paths[depth]
}
