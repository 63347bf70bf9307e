# shellcheck shell=bash
# Every word comes from the program itself.

_perfsift() {
	local line=${COMP_LINE:0:COMP_POINT} typed words word before='' option=''
	local shown=${2#[\'\"]} # what bash will replace: it breaks words at a colon or a quote

	if [[ $line =~ \ --filter[\ =](\'[^\']*|\"[^\"]*|[^\'\"\ ]*)$ ]]; then
		option=--filter typed=${line##*[!a-z0-9_]}
	elif [[ $line =~ \ (-e|--event)[\ =][^\ ]*$ && ${COMP_WORDS[1]} != trace ]]; then
		option=-e typed=${line##*[\ ,={]}
	else
		typed=${line##* }
	fi

	case $COMP_CWORD,$option,$typed in
	1,*) words=$(perfsift help --words) ;;
	*,--filter,*) words=$(perfsift list --raw-dump filter) ;;
	*,-e,*) words=$(perfsift list --raw-dump) ;;
	*,,-*) words=$(perfsift help --words "${COMP_WORDS[1]}") ;;
	*) return ;;
	esac 2>/dev/null

	COMPREPLY=()
	if ((${#shown} > ${#typed})); then before=${shown%"$typed"}; fi
	for word in $words; do
		[[ $word == "$typed"* ]] || continue
		COMPREPLY+=("$before${word:${#typed} > ${#shown} ? ${#typed} - ${#shown} : 0}")
	done
}

complete -o default -F _perfsift perfsift
