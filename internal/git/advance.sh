# Brings a checkout from one commit to another, prints git's status, and waits for the end of its input.
# usage: <claim> <index> <old> <new> git [options]
# GIT_INDEX_FILE is a second name of the index, and index.lock one of the claim.
#
# It is a script so that the lock is also released if only dojo is killed.
claim=$1 index=$2 old=$3 new=$4
shift 4
advance() { "$@" read-tree --no-recurse-submodules --index-output="$index" -m -u "$old" "$new"; }
{ advance "$@" 2>/dev/null || { "$@" update-index -q --refresh; advance "$@"; }; } </dev/null >/dev/null
status=$?
[ $status != 0 ] || printf '\n{"files":"written"}' >>"$claim"
trap '' PIPE
echo $status 2>/dev/null && read -r _
[ ! "$index.lock" -ef "$claim" ] || rm -f "$GIT_INDEX_FILE" "$index.lock"
exit $status
