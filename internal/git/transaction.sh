# Runs a ref transaction, and strikes its locks from the claim if git has removed them itself, as it does unless it is
# killed outright. usage: <claim> git [arguments]
#
# It is a script so that this also happens if only dojo is killed.
claim=$1
shift
"$@"
status=$?
if [ $status -le 128 ] || [ "$(kill -l $status)" = PIPE ]; then
	printf '\n{"locks":null}' >>"$claim"
fi 2>/dev/null
exit $status
