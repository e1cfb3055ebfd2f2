# Turns `trace_processor --help` into its man page or its shell completion.
# Usage: awk -v form=man|bash|zsh -v version=VERSION -f manual.awk

BEGIN { HELP_COLUMN = 31 }

/^Usage: / { usage = substr($0, 8); next }
/^[A-Z][A-Za-z, ]*:$/ { heading = substr($0, 1, length - 1); next }
/^$/ { next }
!heading { introduction[++introduction_count] = $0; next }
heading == "Examples" { examples[++example_count] = substr($0, 3); next }
/^   / { term[count] = line; help[count] = substr($0, HELP_COLUMN + 1); next }
{
  line = substr($0, 3)
  section[++count] = heading
  term[count] = substr(line, 1, HELP_COLUMN - 2)
  sub(/ +$/, "", term[count])
  help[count] = substr($0, HELP_COLUMN + 1)
}

# Sets names[i], and value[i] to what follows them, and choices[i] to its values if they are listed.
function dissect(i,    text) {
  match(term[i], /^(-[^ ]+, )*[^ ]+/)
  names[i] = substr(term[i], 1, RLENGTH)
  value[i] = substr(term[i], RLENGTH + 2)
  gsub(/,/, "", names[i])
  text = help[i]
  sub(/ \(default\)/, "", text)
  if (match(value[i], /^[a-z]+(\|[a-z]+)+/))
    choices[i] = substr(value[i], 1, RLENGTH)
  else if (value[i] ~ /^(NAME|FORMAT)/ && match(text, /([a-z0-9_]+, )*[a-z0-9_]+ or [a-z0-9_]+/))
    choices[i] = substr(text, RSTART, RLENGTH)
  gsub(/\||, | or /, " ", choices[i])
}

function roff(text) {
  gsub(/\\/, "\\e", text)
  gsub(/-/, "\\-", text)
  gsub(/'/, "\\(aq", text)
  gsub(/`/, "\\(ga", text)
  return text ~ /^\./ ? "\\&" text : text
}

function print_man(    i) {
  print ".TH TRACE_PROCESSOR 1 \"\" \"Tracespool " version "\" \"User Commands\""
  print ".SH NAME\ntrace_processor, perf_to_profile \\- query traces, profiles and logs with SQL"
  print ".SH SYNOPSIS\n" roff(usage) "\n.br\nperf_to_profile [FLAGS] IN OUT\n.SH DESCRIPTION"
  for (i = 1; i <= introduction_count; i++) print roff(introduction[i])
  print ".PP\n.B perf_to_profile\nis\n.B trace_processor export pprof"
  print "under the name that pprof runs on a perf.data. Its\n.B \\-\\-help\nlists its own flags."
  for (i = 1; i <= count; i++) {
    if (section[i] == "Commands" && i == 1) print ".SH COMMANDS"
    if (section[i] != "Commands" && section[i - 1] == "Commands") print ".SH FLAGS"
    if (section[i] != "Commands" && section[i] != section[i - 1]) print ".SS " section[i]
    print ".TP\n\\fB" roff(term[i]) "\\fR\n" roff(help[i])
  }
  print ".SH EXAMPLES"
  for (i = 1; i <= example_count; i++) print ".PP\n" roff(examples[i])
}

# Where nothing is offered, bash falls back on the names of files.
function print_bash(    i, pattern, flags, commands) {
  print "_trace_processor() {\n  local word=$2 previous=$3 words=\n  case $previous in"
  for (i = 1; i <= count; i++) {
    if (section[i] == "Commands") commands = commands " " names[i]; else flags = flags " " names[i]
    pattern = names[i]
    gsub(/ /, "|", pattern)
    if (choices[i])
      print "    " pattern ") words='" choices[i] "' ;;"
    else if (value[i] && section[i] != "Commands")
      print "    " pattern ") " (value[i] ~ /FILE|DIR/ ? "" : "compopt +o default; ") "return ;;"
  }
  print "  esac"
  print "  if [[ $word == -* ]]; then words='" flags "'"
  print "  elif ((COMP_CWORD == 1)) || [[ $previous == help ]]; then words='" commands "'; fi"
  print "  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")"
  print "  if ((COMP_CWORD == 1)); then"
  print "    mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -f -- \"$word\")\n  fi\n}"
  print "complete -o default -o filenames -F _trace_processor trace_processor"
}

function zsh_text(text) {
  gsub(/\[|\]|:/, "\\\\&", text)
  gsub(/'/, "'\\''", text)
  return text
}

function zsh_action(i) {
  if (choices[i]) return "(" choices[i] ")"
  return value[i] ~ /^DIR/ ? "_files -/" : value[i] ~ /^FILE/ ? "_files" : " "
}

function print_zsh(    i, j, name_count, name, commands) {
  print "#compdef trace_processor\nlocal context state state_descr line\nlocal -A opt_args"
  print "_arguments \\"
  for (i = 1; i <= count; i++) {
    name_count = section[i] == "Commands" ? 0 : split(names[i], name, " ")
    for (j = 1; j <= name_count; j++)
      print "  '*" name[j] (value[i] && name[j] ~ /^--/ ? "=" : "") "[" zsh_text(help[i]) "]" \
        (value[i] ? ":" zsh_text(value[i]) ":" zsh_action(i) : "") "' \\"
  }
  print "  '1: :->first' '2: :->second' '*:trace:_files' && return"
  print "case $state:$line[1] in"
  for (i = 1; section[i] == "Commands"; i++) {
    commands = commands " '" names[i] ":" zsh_text(help[i]) "'"
    if (choices[i]) print "  second:" names[i] ") compadd " choices[i] " ;;"
  }
  print "  first:* | second:help)\n    local -a commands=(" commands " )"
  print "    _describe command commands\n    [[ $state == second ]] || _files ;;"
  print "  second:*) _files ;;\nesac"
}

END {
  if (!usage || !count) exit 1
  for (i = 1; i <= count; i++) dissect(i)
  if (form == "man") print_man(); else if (form == "bash") print_bash(); else print_zsh()
}
