# Every word comes from the program itself.

function __perfsift_words
    set -l words (commandline -opc)
    set -l typed (commandline -ct | string trim -l -c \'\")
    if test (count $words) = 1
        perfsift help --words
    else if test $words[-1] = --filter
        printf '%s\n' (string replace -r '[a-z0-9_]*$' '' -- "$typed")(perfsift list --raw-dump filter)
    else if contains -- $words[-1] -e --event; and test $words[2] != trace
        printf '%s\n' (string replace -r '[^,]*$' '' -- "$typed")(perfsift list --raw-dump 2>/dev/null)
    else if string match -q -- '-*' "$typed"
        perfsift help --words $words[2] 2>/dev/null
    else
        __fish_complete_path "$typed"
    end
end

complete -c perfsift -f -a '(__perfsift_words)'
