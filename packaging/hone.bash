# Bash completion for hone. Commands and options are read from its --help, which starts no daemon.
# Whatever is not completed here is a file name.

_hone() {
    local program=${1/#\~\//$HOME/} current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local commands command='' word help choices=''
    commands=$("$program" --help 2>/dev/null | sed -n '/^Commands:/,/^$/s/^  \([^ ]*\).*/\1/p')
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ -z $command && $'\n'$commands$'\n' == *$'\n'"$word"$'\n'* ]]; then
            command=$word
        fi
    done
    help=$("$program" ${command:+"$command"} --help 2>/dev/null)

    if [[ $previous == = || $help == *$'\n'"  $previous "[!\ ]* && $previous == --* ]]; then
        choices='' # A value.
    elif [[ $current == -* ]]; then
        choices=$(sed -n 's/^  \(--[^ ]*\).*/\1/p' <<<"$help")
    elif [[ -z $command ]]; then
        choices=$commands
    elif [[ $previous == "$command" ]]; then
        choices=$(sed -n '1s/^usage: hone [^ ]* \([a-z]*|[a-z|]*\) .*/\1/p' <<<"$help" | tr '|' ' ')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current")
}

complete -o default -F _hone hone
