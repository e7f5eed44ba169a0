# Brings a checkout from one commit to another. usage: <index> <token> <old> <new> git [options]
# GIT_INDEX_FILE names a scratch file beside the index.
#
# git's own index.lock cannot be told from a user's after a power cut, so the lock is taken here, with a token in it.
# It is a script so that the lock is also released if only dojo is killed.
index=$1 token=$2 old=$3 new=$4
shift 4
set -C
echo "$token" 2>/dev/null >"$index.lock" || exit 75
advance() { "$@" read-tree --no-recurse-submodules --index-output="$index" -m -u "$old" "$new"; }
{ [ "$index" -ef "$GIT_INDEX_FILE" ] || { rm -f "$GIT_INDEX_FILE" && cp -p "$index" "$GIT_INDEX_FILE"; }; } &&
	{ advance "$@" 2>/dev/null || { "$@" update-index -q --refresh >/dev/null; advance "$@"; }; }
status=$?
rm -f "$GIT_INDEX_FILE" "$index.lock"
exit $status
