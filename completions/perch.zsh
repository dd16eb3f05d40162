#compdef perch
# Completion of perch for zsh. perch works out the answer from its own tables.

local program=${words[1]/#\~\//$HOME/} line name meaning
local -a answer candidates
answer=("${(@f)$($program __complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
local kind=${answer[1]%%$'\t'*} head=${answer[1]#*$'\t'}

if [[ $kind == command ]]; then
    shift $head words
    ((CURRENT -= head))
    _normal
    return
fi

compset -p ${#head}
case $kind in
files) _files ;;
folders) _files -/ ;;
words)
    for line in "${(@)answer[2,-1]}"; do
        name=${${line%%$'\t'*}//\\/\\\\}
        meaning=${line#*$'\t'}
        candidates+=("${name//:/\\:}${meaning:+:$meaning}")
    done
    _describe perch candidates
    ;;
esac
