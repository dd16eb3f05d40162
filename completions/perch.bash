# Completion of perch for bash, with bash-completion. perch works out the answer from its own tables.

# COMP_WORDS is also split at = and :, so its index of a word differs from that in $words.
_perch_command_at() {
    local IFS='' at=0 joined=
    local before="${words[*]:0:$1}"
    while ((at < COMP_CWORD && ${#joined} < ${#before})); do
        joined+=${COMP_WORDS[at++]}
    done
    IFS=$' \t\n'
    _command_offset "$at"
}

_perch() {
    local cur prev words cword
    _init_completion -n =: || return
    local program=${words[0]/#\~\//$HOME/} kind head candidate quoted
    {
        IFS=$'\t' read -r kind head
        while IFS=$'\t' read -r candidate _; do
            # Readline replaces only $2, which is what follows the last = or :.
            candidate=$head$candidate
            printf -v quoted %q "${candidate:${#cur}-${#2}}"
            COMPREPLY+=("${quoted//\\,/,}")
        done
    } < <("$program" __complete "${words[@]:1:cword-1}" "$cur" 2>/dev/null)

    case $kind in
    files) cur=${cur#"$head"} && _filedir ;;
    folders) cur=${cur#"$head"} && _filedir -d ;;
    command) _perch_command_at "$head" ;;
    esac
}

complete -F _perch perch
