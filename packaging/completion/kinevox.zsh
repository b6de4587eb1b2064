#compdef kinevox
# The program itself names the candidates. Where it has none, zsh offers files.
local -a candidates
candidates=(${(f)"$(kinevox --complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
if (( $#candidates )); then
  candidates=("${(@)candidates/$'\t'/:}")
  _describe kinevox candidates
else
  _files
fi
