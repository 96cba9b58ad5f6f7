/** Each script hands the words so far to `flotilla __complete`, and falls back on file names. */
export const COMPLETION_SCRIPTS = {
  bash: `_flotilla() {
  local IFS=$'\\n'
  COMPREPLY=($(flotilla __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _flotilla flotilla`,
  zsh: `#compdef flotilla
_flotilla() {
  local -a found
  found=(\${(f)"$(flotilla __complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( \${#found} )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _flotilla ]]; then _flotilla; else compdef _flotilla flotilla; fi`,
  fish: `function __flotilla_complete
  set -l words (commandline -opc)
  set -l current (commandline -ct)
  flotilla __complete -- $words[2..-1] "$current" 2>/dev/null; or __fish_complete_path "$current"
end
complete -c flotilla -f -a '(__flotilla_complete)'`,
} as const;
