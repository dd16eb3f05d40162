# Completion of perch for fish. perch works out the answer from its own tables.

function __perch_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l program (string replace -r '^~/' "$HOME/" -- $words[1])
    set -l answer ($program __complete $words[2..] "$current" 2>/dev/null)
    set -q answer[1]; or return
    set -l first (string split -m 1 \t -- $answer[1])
    set -l head $first[2]
    set -l rest (string sub -s (math (string length -- "$head") + 1) -- "$current")

    switch $first[1]
        case words
            string join \n -- $head$answer[2..]
        case files
            string join \n -- $head(complete -C "__perch_plain_files $rest")
        case folders
            string join \n -- $head(__fish_complete_directories "$rest" "")
        case command
            set -l before (string escape -- $words[(math $head + 1)..])
            complete -C (string join ' ' -- $before "$current")
    end
end

complete -c perch -f -a '(__perch_complete)'
