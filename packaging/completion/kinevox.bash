# shellcheck shell=bash
# The program itself names the candidates. Where it has none, bash offers files.
_kinevox() {
  local word
  COMPREPLY=()
  while IFS=$'\t' read -r word _; do
    COMPREPLY+=("$word")
  done < <(kinevox --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _kinevox kinevox
