# Brings a checkout from one commit to another. usage: <index> <old> <new> git [options]
# GIT_INDEX_FILE is a second name of the index, and index.lock one of the claim.
#
# It is a script so that the lock is also released if only dojo is killed.
index=$1 old=$2 new=$3
shift 3
advance() { "$@" read-tree --no-recurse-submodules --index-output="$index" -m -u "$old" "$new"; }
advance "$@" 2>/dev/null || { "$@" update-index -q --refresh >/dev/null; advance "$@"; }
status=$?
[ $status != 0 ] || printf '\n{"files":"written"}' >>"$index.lock"
rm -f "$GIT_INDEX_FILE" "$index.lock"
exit $status
