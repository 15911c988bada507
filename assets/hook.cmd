@echo off
rem What the OpenCode plugin runs on Windows, where it has no sh: hook.cmd AGENT EVENT, with the payload on stdin.
rem It puts the payload in the spool, posts it to the daemon and prints the reply. It always exits 0.
setlocal EnableExtensions DisableDelayedExpansion
for %%H in ("%~dp0..") do set "hypha=%%~fH"
set "agent=%~1"
set "event=%~2"
setlocal EnableDelayedExpansion
call :main 2>nul
exit /b 0

:main
rem By its full path, because cmd looks in the current folder first, and that is the user's project.
set "curl=%SystemRoot%\System32\curl.exe"
set "powershell=%SystemRoot%\System32\WindowsPowerShell\v1.0\powershell.exe"
call :check_word agent
call :check_word event
call :choose_name
call :find_daemon
call :spool
if not defined reason call :post
if not defined spooled if defined reason set "reason=spool not writable, !reason!"
if not defined spooled if not defined reason set "reason=spool not writable"
if defined reason call :note
rmdir /s /q "!scratch!"
exit /b

rem Replaces the named variable with "unknown" unless it can be part of a file name and a URL.
:check_word
if not defined %1 set "%1=unknown"
set "rest=#!%1!"
if not "!rest:~65!"=="" set "%1=unknown"
for %%C in (a b c d e f g h i j k l m n o p q r s t u v w x y z 0 1 2 3 4 5 6 7 8 9 _ -) do set "rest=!rest:%%C=!"
if not "!rest!"=="#" set "%1=unknown"
exit /b

rem Hooks that start in the same second draw the same random numbers, so a folder claims the name.
:choose_name
set "flags="
if "!HYPHA_DISABLE!"=="1" set "flags=d"
if "!HYPHA_INJECT!"=="0" set "flags=!flags!q"
if defined CLAUDE_CODE_CHILD_SESSION set "flags=!flags!c"
if not defined flags set "flags=-"
for /l %%N in (1,1,100) do (
  for /f "tokens=1-4 delims=:., " %%A in ("!TIME!") do set "unique=%%A%%B%%C%%D-!RANDOM!-!RANDOM!-!RANDOM!"
  set "name=!unique!.!agent!.!event!.!flags!.json"
  set "scratch=!TEMP!\hypha-hook-!unique!"
  mkdir "!scratch!" && exit /b
)
exit /b

rem Sets port, or else the reason why nothing can be posted.
:find_daemon
set "port="
set "reason="
for /f "usebackq delims=" %%L in ("!hypha!\daemon.json") do (
  set "line=%%L"
  set "line=!line:"=!"
  set "rest=!line:*port:=!"
  if not "!rest!"=="!line!" for /f "delims=,} " %%P in ("!rest!") do set "port=%%P"
)
set "line="
set "rest="
if not exist "!curl!" set "reason=no curl"
if not exist "!hypha!\hook-token" set "reason=no hook token"
if not defined port set "reason=no daemon"
exit /b

rem cmd's own filters cut long lines and change bytes; curl's upload to a file does neither.
:spool
set "spooled="
set "draft=!hypha!\spool\.!name!.tmp"
type nul >"!draft!" || exit /b
if exist "!curl!" (
  call :file_url draft
  "!curl!" -q --silent --globoff --upload-file - "!url!"
) else (
  "!powershell!" -NoProfile -NonInteractive -InputFormat None -Command "$f = [IO.File]::Create($env:draft); [Console]::OpenStandardInput().CopyTo($f); $f.Close()"
)
if not errorlevel 1 ren "!draft!" "!name!" && set "spooled=yes"
if not defined spooled del "!draft!"
exit /b

rem Sets url to the file: address of the path in the named variable.
:file_url
set "url=!%1:\=/!"
set "url=!url:%%=%%25!"
set "url=!url: =%%20!"
set "url=file:///!url:#=%%23!"
exit /b

rem The token goes from file to file: every variable here is exported, and command lines are public.
:post
set "source=-"
set "query=flags=!flags!"
if defined spooled set "source=!hypha!\spool\!name!"
if defined spooled set "query=id=!name!"
<nul >"!scratch!\header" set /p "=Authorization: Bearer "
type "!hypha!\hook-token" >>"!scratch!\header"
rem The deadline leaves the rest of a second for starting processes on a loaded machine.
"!curl!" -q --silent --noproxy "*" --max-time 0.6 --header "@!scratch!\header" ^
  --header "Content-Type: application/json" --header "Expect:" --data-binary "@!source!" ^
  --output "!scratch!\reply" --write-out "%%{http_code} %%{content_type}" ^
  "http://127.0.0.1:!port!/events?agent=!agent!&event=!event!&!query!" >"!scratch!\status"
set "code=!errorlevel!"
rem The daemon's watch may take the file before curl opens it. Then it has been delivered.
if not "!code!"=="0" if defined spooled if not exist "!source!" exit /b
if not "!code!"=="0" set "reason=curl failed (!code!)"
if "!code!"=="7" set "reason=refused"
if "!code!"=="28" set "reason=timed out"
if not defined reason call :answer
exit /b

rem Prints the reply if it is the daemon's; otherwise sets the reason.
:answer
set "status=000"
set /p status=<"!scratch!\status"
if not "!status:~0,3!"=="200" set "reason=HTTP !status:~0,3!"
if defined reason exit /b
set "body="
set /p body=<"!scratch!\reply"
if not defined body exit /b
if "!status:~4,16!!body:~0,1!"=="application/json{" (type "!scratch!\reply") else set "reason=unexpected reply"
exit /b

:note
call :utc_now
if not exist "!hypha!\logs" mkdir "!hypha!\logs"
rem Another hook may have the log open, and Windows then refuses the write.
for /l %%N in (1,1,200) do (>>"!hypha!\logs\hook.log" echo !now! !agent! !event! !name! !reason!) && exit /b
exit /b

rem cmd knows only local time, but curl reports a new file's time in UTC.
:utc_now
set "now=-"
set "clock=!scratch!\clock"
if not exist "!curl!" (
  "!powershell!" -NoProfile -NonInteractive -InputFormat None -Command "[DateTime]::UtcNow.ToString('s') + 'Z'" >"!clock!"
  set /p now=<"!clock!"
  exit /b
)
type nul >"!clock!"
call :file_url clock
"!curl!" -q --silent --globoff --head "!url!" >"!scratch!\head"
set "months=Jan01Feb02Mar03Apr04May05Jun06Jul07Aug08Sep09Oct10Nov11Dec12"
for /f "usebackq tokens=1,3-6" %%A in ("!scratch!\head") do if /i "%%A"=="Last-Modified:" (
  set "month=!months:*%%C=!"
  set "now=%%D-!month:~0,2!-%%BT%%EZ"
)
exit /b
