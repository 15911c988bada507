# What agents run on Windows, with the payload on stdin. It does what hook.sh does, and starts no process.
# It puts the payload in the spool, posts it to the daemon and prints the reply.
# Before a call it only asks whether a rule applies, and writes nothing of the payload.
#
# It must run in Windows PowerShell 5.1 too. There, text that passes through the console or a pipeline takes a legacy
# code page, so payloads and replies stay bytes and this file stays ASCII. It uses .NET in place of cmdlets,
# whose modules would be loaded at every call.

# A hook's line runs this file's text and not the file, so it says where that is. Cursor pipes the payload in.
param($script, $agent, $eventName, $piped)

# The user's profile may have changed either.
Set-StrictMode -Off
$ErrorActionPreference = 'Stop'
# Seconds. The first request also loads .NET's HTTP client.
$deadline = 1.5
$utf8 = [Text.UTF8Encoding]::new($false)
$hyphaHome = [IO.Path]::GetDirectoryName([IO.Path]::GetDirectoryName($script))

function Read-Payload {
  # Windows PowerShell decodes Cursor's file in the ANSI code page, but Get-Content leaves the file's path on the text.
  if ($piped.PSPath) { return , [IO.File]::ReadAllBytes($piped.PSPath) }
  if ($null -ne $piped) { return , $utf8.GetBytes([string]$piped) }
  $bytes = [IO.MemoryStream]::new()
  [Console]::OpenStandardInput().CopyTo($bytes)
  return , $bytes.ToArray()
}

# Empty if the file cannot be read.
function Read-HomeFile($file) {
  try { [IO.File]::ReadAllText("$hyphaHome/$file") } catch { '' }
}

# Another hook or a virus scanner may hold a file for a moment.
function Invoke-WithRetries($action) {
  foreach ($attempt in 1..10) {
    try { return & $action } catch [IO.IOException] { [Threading.Thread]::Sleep(20) }
  }
  & $action
}

function Add-Line($file, $text) {
  $line = [DateTime]::UtcNow.ToString('s') + "Z $text`n"
  Invoke-WithRetries { [IO.File]::AppendAllText("$hyphaHome/$file", $line) }
}

function Write-Note($text) {
  $null = [IO.Directory]::CreateDirectory("$hyphaHome/logs")
  Add-Line 'logs/hook.log' "$agent $eventName $name $text"
}

# An event with a bad name still goes to the daemon, which keeps it aside and counts it.
function Get-PlainName($word) {
  if ("$word" -cmatch '^[A-Za-z0-9_-]{1,64}\z') { $word } else { 'unknown' }
}

function Get-Flags {
  $letters = ''
  if ($env:HYPHA_DISABLE -eq '1') { $letters += 'd' }
  if ($env:HYPHA_INJECT -eq '0') { $letters += 'q' }
  if ($env:CLAUDE_CODE_CHILD_SESSION) { $letters += 'c' }
  if ($letters) { $letters } else { '-' }
}

# Whether the file is in the spool, whole. With $evenEmpty its name is enough, since a full disk still takes a name.
function Save-ToSpool([byte[]]$bytes, [switch]$evenEmpty) {
  $draft = "$hyphaHome/spool/.$name.tmp"
  try {
    try { [IO.File]::WriteAllBytes($draft, $bytes) } catch { if (-not ($evenEmpty -and [IO.File]::Exists($draft))) { throw } }
    Invoke-WithRetries { [IO.File]::Move($draft, "$hyphaHome/spool/$name") }
    $true
  } catch {
    if ([IO.File]::Exists($draft)) { [IO.File]::Delete($draft) }
    $false
  }
}

# The payload's top-level fields that say which session it is, as JSON, with the session's id and its folder.
# A tool's input may name other sessions, so depth counts. ConvertFrom-Json refuses some valid payloads.
function Get-Identity([byte[]]$bytes) {
  $ids = 'rootSessionID', 'conversation_id', 'session_id', 'sessionId', 'sessionID'
  $wanted = $ids + 'parentAgentId', 'transcript_path', 'transcriptPath', 'database', 'hook_event_name',
    'hookEventName', 'event', 'source', 'cursor_version'
  $found = [Collections.Generic.Dictionary[string, string]]::new()
  $depth, $key, $folder = 0, '', ''
  foreach ($token in [regex]::Matches($utf8.GetString($bytes), '(?s)"((?>[^"\\]+|\\.)*)(?:"(\s*:)?|\\?\z)|[][{}]')) {
    $text = $token.Groups[1].Value
    if (-not $token.Groups[1].Success) {
      if ('[{'.Contains($token.Value)) { $depth++ } else { $depth-- }
    } elseif ($token.Groups[2].Success) {
      if ($depth -eq 1) { $key = $text }
    } elseif (($depth -eq 1 -and $key -cin 'cwd', 'directory') -or ($depth -eq 2 -and $key -ceq 'workspace_roots')) {
      if ($text.Length -le 2000) { $folder = $text }
      $key = ''
    } elseif ($depth -eq 1 -and $key -cin $wanted) {
      $found[$key] = $text
    }
  }
  $fields = foreach ($field in $found.Keys) { '"{0}":"{1}"' -f $field, $found[$field] }
  $sessions = @(foreach ($id in $ids) { if ($found.ContainsKey($id)) { $found[$id] } }) + ''
  @{ json = '{' + ($fields -join ',') + '}'; session = $sessions[0]; folder = $folder }
}

# The daemon's port, if it is running.
function Find-Daemon {
  $state = Read-HomeFile 'daemon.json'
  # A killed daemon leaves its file behind, and its port may be another program's by now.
  if ($state -cmatch '"pid"\s*:\s*(\d+)') {
    try { $null = [Diagnostics.Process]::GetProcessById([int]$Matches[1]) } catch { return }
  }
  if ($state -cmatch '"port"\s*:\s*(\d+)') { $Matches[1] }
}

function Write-Reply($text) {
  $bytes = $utf8.GetBytes($text)
  $stdout = [Console]::OpenStandardOutput()
  $stdout.Write($bytes, 0, $bytes.Length)
  $stdout.Flush()
}

# Says why a request failed, in the words of hook.log.
function Get-Failure($exception) {
  for ($cause = $exception; $cause; $cause = $cause.InnerException) {
    if ($cause.Response) { return "HTTP $([int]$cause.Response.StatusCode)" }
    if ("$($cause.Status)" -eq 'Timeout') { return 'timed out' }
    if ("$($cause.SocketErrorCode)" -eq 'ConnectionRefused') { return 'refused' }
  }
  'request failed'
}

# Prints the reply if it is whole and the daemon's. Otherwise returns the reason.
function Read-Reply($response, [int]$millisecondsLeft) {
  if ([int]$response.StatusCode -ne 200) { return "HTTP $([int]$response.StatusCode)" }
  $received = [IO.MemoryStream]::new()
  $reason = $null
  try {
    if (-not $response.GetResponseStream().CopyToAsync($received).Wait($millisecondsLeft)) { $reason = 'timed out' }
  } catch {
    $reason = 'request failed'
  }
  $body = $utf8.GetString($received.ToArray())
  # Rules come ahead on a line of their own, so that they are printed even if the rest is too slow.
  if ($response.ContentType -eq 'application/x-ndjson' -and $body -cmatch '^(?:(\{.*\})\n)+') {
    Write-Reply $Matches[1]
  } elseif ($body -and -not $reason) {
    if ($response.ContentType -notlike 'application/json*' -or $body -cnotmatch '(?s)^\{.*\}$') { return 'unexpected reply' }
    Write-Reply $body
  }
  $reason
}

# Posts the bytes and prints the reply. Returns the reason if that failed.
function Send-ToDaemon($route, $query, [byte[]]$bytes) {
  $port = Find-Daemon
  if (-not $port) { return 'no daemon' }
  $token = (Read-HomeFile 'hook-token').Trim()
  if (-not $token) { return 'no hook token' }
  $limit = [int]($deadline * 1000)
  $watch = [Diagnostics.Stopwatch]::StartNew()
  try {
    $request = [Net.WebRequest]::CreateHttp("http://127.0.0.1:$port/${route}?agent=$agent&event=$eventName&$query")
    $request.Proxy = $null
    $request.AllowAutoRedirect = $false
    $request.ServicePoint.Expect100Continue = $false
    # .NET Framework would hold a small body back until its headers are acknowledged.
    $request.ServicePoint.UseNagleAlgorithm = $false
    $request.Timeout = $request.ReadWriteTimeout = $limit
    $request.Method = 'POST'
    $request.ContentType = 'application/json'
    $request.Accept = 'application/x-ndjson'
    $request.Headers.Add('Authorization', "Bearer $token")
    $stream = $request.GetRequestStream()
    $stream.Write($bytes, 0, $bytes.Length)
    $stream.Close()
    # A reply that has begun is worth a moment more, since the daemon counts it as given.
    Read-Reply $request.GetResponse() ([Math]::Max(250, $limit - $watch.ElapsedMilliseconds))
  } catch {
    Get-Failure $_.Exception
  }
}

# Typed at a terminal, there is no payload to wait for.
if ($null -eq $piped -and -not [Console]::IsInputRedirected) { return }

$agent = Get-PlainName $agent
$eventName = Get-PlainName $eventName
$flags = Get-Flags
$name = "$([Guid]::NewGuid()).$agent.$eventName.$flags.json"
# The hook's line hides every error from the agent, so this is the only trace of one.
trap {
  Write-Note "script failed at line $($_.InvocationInfo.ScriptLineNumber)"
  break
}
# Read even if it is not needed, since a client may count a payload that nobody reads as a failed hook.
$payload = Read-Payload

# Only rules need these events. Most homes have no rule with a trigger.
if ($eventName -cmatch '^([Pp]reToolUse|BeforeTool|tool-execute-before|tool_call|[Pp]reCompact)$') {
  if (-not [IO.File]::Exists("$hyphaHome/rule-triggers")) { return }
  $reason = Send-ToDaemon 'rules/check' "flags=$flags" $payload
  # The call goes ahead. The daemon makes an alert of these lines.
  if ($reason -and $eventName -cnotlike '?reCompact') { Add-Line 'unchecked-calls' "$agent $reason" }
  return
}

if ($flags.Contains('d')) {
  # Only what keeps a disabled session out is written. Its folder is only posted: it says which rules hold.
  $identity = Get-Identity $payload
  if ($identity.session -cmatch '^(?!\.)[A-Za-z0-9_.-]{1,99}\z') { $name = $name -creplace 'json$', "$($identity.session).json" }
  $payload = $utf8.GetBytes($identity.json)
  $spooled = Save-ToSpool $payload -evenEmpty
  $query = "id=$name"
  if ($identity.folder) { $query += '&folder=' + [Uri]::EscapeDataString($identity.folder) }
} else {
  $spooled = Save-ToSpool $payload
  $query = if ($spooled) { "id=$name" } else { "flags=$flags" }
}
$reasons = @(if (-not $spooled) { 'spool not writable' }; Send-ToDaemon 'events' $query $payload) -ne $null
if ($reasons) { Write-Note ($reasons -join ', ') }
