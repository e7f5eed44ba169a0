# Starts the test's agent.sh with $call (1 for the first launch), $prompt (a file) and $item.
set -e
. "$BED/lib.sh"
call=1
until (set -C && : >"$BED/prompt-$call") 2>/dev/null; do
	test -e "$BED/prompt-$call" # or else the disk is full
	call=$((call + 1))
done
prompt=$BED/prompt-$call
cat >"$prompt"
item=${PWD%/project}
item=${item##*/shop-}
. "$BED/agent.sh"
