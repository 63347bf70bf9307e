#compdef perfsift
# Every word comes from the program itself.

if (( CURRENT == 2 )); then
	compadd -- $(perfsift help --words)
elif [[ $words[CURRENT-1] == --filter ]]; then
	compset -P '*[^a-z0-9_]'
	compadd -S '' -- $(perfsift list --raw-dump filter)
elif [[ $words[CURRENT-1] == (-e|--event) && $words[2] != trace ]]; then
	compset -P '*[,{]'
	compadd -qS , -- $(perfsift list --raw-dump 2>/dev/null)
elif [[ $PREFIX == -* ]]; then
	compadd -- $(perfsift help --words $words[2] 2>/dev/null)
else
	_files
fi
