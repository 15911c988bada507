#!/bin/sh
# What agents run: hook <agent> <event>, with the payload on stdin.
# It puts the payload in the spool, posts it to the daemon and prints the reply. It always exits 0.
# Before a call it only asks whether a rule applies, and writes nothing of the payload.
# An agent waits for it at every tool call, so the usual path runs only cat, mv and curl.

exec 2>/dev/null
set +aeu
trap 'exit 0' EXIT HUP INT TERM PIPE
# Past a limit on file size, a write should fail as on a full disk, and not kill the shell.
trap '' XFSZ
umask 077
# A variable that came from the environment stays exported, and these will hold tokens.
unset token line state unspooled
# Some versions of curl refuse the deadline in a locale with a decimal comma. Patterns and awk need bytes too.
export LC_ALL=C
# The agent's own PATH may be empty or odd.
PATH=${PATH:-/usr/bin:/bin}
command -v cat >/dev/null || PATH=$PATH:/usr/bin:/bin

# Seconds. It leaves the rest of a second for starting processes on a loaded machine.
deadline=0.6
newline='
'

case $0 in
  */launchers/*) home=${0%/launchers/*} ;;
  */*) home=${0%/*}/.. ;;
  *) home=.. ;;
esac

# Only rules need these events. Most homes have no rule with a trigger, so that case is settled first.
case $2 in
  [Pp]reToolUse | BeforeTool | tool-execute-before | tool_call | [Pp]reCompact)
    route=rules/check
    if [ ! -e "$home/rule-triggers" ]; then
      # A client may count a payload that nobody reads as a failed hook.
      [ -t 0 ] || cat >/dev/null
      exit
    fi
    ;;
  *) route=events ;;
esac

note() {
  [ -d "$home/logs" ] || mkdir "$home/logs"
  printf '%s %s %s %s %s\n' "$(date -u +%Y-%m-%dT%H:%M:%SZ)" "$agent" "$event" "$name" "$1" \
    >>"$home/logs/hook.log"
}

# Whether a word can be part of a file name and of a URL as it is.
is_plain() {
  case $1 in '' | *[!A-Za-z0-9_-]*) return 1 ;; esac
  [ "${#1}" -le 64 ]
}

choose_name() {
  flags=
  [ "$HYPHA_DISABLE" = 1 ] && flags=d
  [ "$HYPHA_INJECT" = 0 ] && flags=${flags}q
  [ -n "$CLAUDE_CODE_CHILD_SESSION" ] && flags=${flags}c
  flags=${flags:--}
  if ! read -r unique </proc/sys/kernel/random/uuid; then
    # shellcheck disable=SC2046
    set -- $(od -An -N16 -tx4 /dev/urandom || date +%s)
    unique=$1$2$3$4-$$
  fi
  name=$unique.$agent.$event.$flags.json
}

# Sets number to the value of a key in daemon.json, whose text is in state.
find_number() {
  case $state in *\""$1"\"*) ;; *) return 1 ;; esac
  number=${state#*\""$1"\"*:}
  number=${number#"${number%%[![:space:]]*}"}
  number=${number%%[!0-9]*}
  [ -n "$number" ]
}

# Sets port and token, or else the reason why nothing can be posted.
find_daemon() {
  reason='no daemon'
  while read -r line || [ -n "$line" ]; do state=$state$line; done <"$home/daemon.json"
  find_number port || return
  port=$number
  # A killed daemon leaves its file behind, and its port may be another program's by now.
  if find_number pid; then kill -0 "$number" || return; fi
  reason='no hook token'
  read -r token <"$home/hook-token"
  token=${token%%[[:space:]\"\\]*}
  [ -n "$token" ] || return
  reason='no curl'
  command -v curl >/dev/null || return
  reason=
}

# Writing one byte finds a full disk while stdin is still unread. The payload then overwrites it.
open_draft() {
  echo >"$draft" && return
  rm -f "$draft"
  return 1
}

spool() {
  cat 1<>"$draft" && mv -f "$draft" "$home/spool/$name" && return
  rm -f "$draft"
  return 1
}

# Prints the payload's top-level fields that say which session it is, as JSON, then a line with its folder, encoded for
# a URL, and a line with the session's id and a dot.
# Each record ends at a quote. A tool's input may name other sessions, so depth counts.
identify() {
  PATH=$PATH:/usr/bin:/bin
  tr -d '\000' | awk '
    BEGIN {
      RS = "\""
      ids = split("rootSessionID conversation_id session_id sessionId sessionID", names, " ")
      split("parentAgentId transcript_path transcriptPath database hook_event_name hookEventName event source cursor_version", more, " ")
      for (i in names) wanted[names[i]]
      for (i in more) wanted[more[i]]
      for (i = 1; i < 256; i++) encoded[sprintf("%c", i)] = sprintf("%%%02X", i)
    }
    !quoted {
      isValue = $0 ~ /^[ \t\r\n]*:[ \t\r\n]*$/
      depth += gsub(/[{[]/, "") - gsub(/[]}]/, "")
      isFolder = (isValue && depth == 1 && (key == "cwd" || key == "directory")) || (depth == 2 && key == "workspace_roots")
      quoted = 1
      text = ""
      next
    }
    {
      if (isFolder || (depth == 1 && (!isValue || key in wanted))) text = text $0 "\""
      for (end = length($0); end > 0 && substr($0, end, 1) == "\\"; ) end--
      if ((length($0) - end) % 2) next
      quoted = 0
      text = substr(text, 1, length(text) - 1)
      if (isFolder && length(text) <= 2000) folder = text
      if (!isValue) key = text
      else if (depth == 1 && key in wanted) found[key] = text
    }
    END {
      for (key in found) fields = fields (fields ? "," : "") "\"" key "\":\"" found[key] "\""
      for (i = ids; i > 0; i--) if (names[i] in found) id = found[names[i]]
      printf "{%s}\n", fields
      for (i = 1; i <= length(folder); i++) printf "%s", encoded[substr(folder, i, 1)]
      printf "\n%s.", id
    }'
}

# Only what keeps a disabled session out is written. Its id is in the file's name too, since a full disk still takes
# an empty file. Its folder is only posted: it says which rules hold.
withhold() {
  identity=$(identify)
  session=${identity##*"$newline"}
  identity=${identity%"$newline"*}
  folder=${identity##*"$newline"}
  identity=${identity%"$newline"*}
  case $session in .* | *[!A-Za-z0-9_.-]*) ;; *) [ "${#session}" -le 100 ] && name=${name%json}${session}json ;; esac
  printf '%s' "$identity" >"$draft"
  mv -f "$draft" "$home/spool/$name" || unspooled='spool not writable'
  if [ -z "$reason" ]; then
    reply=$(printf '%s' "$identity" | { request "id=$name${folder:+&folder=$folder}" | post; } 3<&0)
    answer $?
  fi
  [ -z "$unspooled$reason" ] || note "$unspooled${unspooled:+${reason:+, }}$reason"
}

# curl's settings. They go through a pipe, since anyone can read a command line.
request() {
  printf 'url = "http://127.0.0.1:%s/%s?agent=%s&event=%s&%s"\n' "$port" "$route" "$agent" "$event" "$1"
  printf 'header = "Authorization: Bearer %s"\n' "$token"
}

# Waits for the end of the request on stdin, then posts descriptor 3. Without one it exits 2.
post() {
  exec curl -q --silent --noproxy '*' --max-time "$deadline" --config /dev/fd/4 \
    --header 'Content-Type: application/json' --header 'Accept: application/x-ndjson' \
    --header 'Expect:' --data-binary @- \
    --write-out '\n%{http_code} %{content_type}' 4<&0 <&3
}

# Prints the reply if it is whole and the daemon's; otherwise sets the reason.
answer() {
  status=${reply##*"$newline"}
  body=${reply%"$newline$status"}
  case $1:$status in
    0:200*) ;;
    0:*) reason="HTTP ${status%% *}" ;;
    7:*) reason=refused ;;
    28:*) reason='timed out' ;;
    *) reason="curl failed ($1)" ;;
  esac
  # Rules come ahead on a line of their own, so that they are printed even if the rest is too slow.
  case $status:$body in
    '200 application/x-ndjson:{'*"}$newline"*)
      body=${body%"$newline"*}
      printf '%s' "${body##*"$newline"}"
      return
      ;;
  esac
  [ -z "$reason" ] && [ -n "$body" ] || return
  case $status:$body in
    '200 application/json'*:{*} | '200 application/json'*:{*}"$newline") printf '%s' "$body" ;;
    *) reason='unexpected reply' ;;
  esac
}

# Posts the payload straight from stdin.
post_unspooled() {
  if [ -z "$reason" ]; then
    { reply=$(request "flags=$flags" | post); } 3<&0
    answer $?
  else
    cat >/dev/null
  fi
}

# Typed at a terminal, there is no payload to wait for.
[ -t 0 ] && exit

# An event with a bad name still goes to the daemon, which keeps it aside and counts it.
agent=unknown event=unknown
is_plain "$1" && agent=$1
is_plain "$2" && event=$2
choose_name
draft=$home/spool/.$name.tmp
find_daemon

if [ "$route" != events ]; then
  post_unspooled
  # The call goes ahead. The daemon makes an alert of these lines.
  case $event:$reason in
    *: | ?reCompact:*) ;;
    *) printf '%s %s %s\n' "$(date -u +%Y-%m-%dT%H:%M:%SZ)" "$agent" "$reason" >>"$home/unchecked-calls" ;;
  esac
elif [ "$HYPHA_DISABLE" = 1 ]; then
  withhold
elif ! open_draft; then
  post_unspooled
  note "spool not writable${reason:+, $reason}"
elif [ -n "$reason" ]; then
  spool || reason="spool not writable, $reason"
  note "$reason"
else
  # curl starts up while the payload is spooled, and posts only after the rename. It reads the
  # file through a descriptor opened before, so the daemon's watch cannot take it away.
  { reply=$({ spool <&5 && request "id=$name"; } | post); } 3<"$draft" 5<&0
  code=$?
  answer "$code"
  [ "$code" = 2 ] && [ ! -e "$home/spool/$name" ] && reason='spool not writable, not posted'
  [ -z "$reason" ] || note "$reason"
fi
