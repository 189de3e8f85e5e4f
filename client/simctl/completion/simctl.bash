# Completion of simctl for bash. simctl itself says what may come next.

_simctl() {
  local line=${COMP_LINE:0:COMP_POINT} words kind word
  # shellcheck disable=SC2162 # a backslash joins words here, as in the shell
  read -a words <<<"$line"
  [[ $line != *[^\\][[:space:]] ]] || words+=("")
  # Readline replaces only what follows the last = or :.
  local typed=${words[-1]##*[=:]}
  local kept=${words[-1]%"$typed"}
  COMPREPLY=()
  {
    read -r kind
    while IFS=$'\t' read -r word _; do COMPREPLY+=("${word#"$kept"}"); done
  } < <("${words[0]/#\~\//$HOME/}" --complete "${words[@]:1}" 2>/dev/null)
  case $kind in
    files | folders)
      compopt -o filenames 2>/dev/null
      if [[ $kind == files ]]; then kind="file"; else kind="directory"; fi
      mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -A "$kind" -- "${typed#[\"\']}")
      ;;
    parts) compopt -o nospace 2>/dev/null ;;
  esac
  return 0
}

complete -F _simctl simctl
