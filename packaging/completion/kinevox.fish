# The program itself names the candidates. Where it has none, fish offers files.
function __kinevox_candidates
    set -l before (commandline -opc)
    set -l current (commandline -ct)
    kinevox --complete $before[2..] "$current" 2>/dev/null
end
complete -c kinevox -n '__kinevox_candidates | string length -q' -f -a '(__kinevox_candidates)'
