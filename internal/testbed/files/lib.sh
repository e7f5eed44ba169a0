# Functions for the scripts that play agents, checks, hooks and the user.

# edit_all [text]: as the agent, change src/main.txt in every product and docs/guide.md in the project.
edit_all() {
	for product in $(echo "${SPECDOJO_REPO_NAMES-}" | tr , ' '); do
		echo "${1-edited}" >"../$product/src/main.txt"
	done
	echo "${1-edited}" >docs/guide.md
}

# put path text: write a file, and the folders above it.
put() {
	mkdir -p "$(dirname "$1")" && echo "$2" >"$1"
}

# meanwhile repo path text: as the user, commit a file in their own checkout.
meanwhile() (
	unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_PREFIX
	cd "$BED/$1" && put "$2" "$3" && git add -- "$2" &&
		git -c core.hooksPath=/dev/null commit -qm "Edit $2 meanwhile" -- "$2"
)

# mark name, marked name, await name: signals between scripts and their test, as files in the bed's root.
mark() { : >"$BED/$1"; }
marked() { test -e "$BED/$1"; }
await() {
	tries=0
	until marked "$1"; do
		[ $((tries += 1)) -lt 3000 ] || { echo "gave up waiting for $1" >&2 && return 1; }
		sleep 0.02
	done
}

# once name: succeed for the first caller only.
once() { mkdir "$BED/once-$1" 2>/dev/null; }

# moves_main state "$@": in a reference-transaction hook, succeed when main's update is prepared or committed.
moves_main() { grep -q ' refs/heads/main$' && [ "$1" = "$2" ]; }

# evidence json: as the agent, end with a report.
evidence() { printf '<specdojo_executor_evidence>\n%s\n</specdojo_executor_evidence>\n' "$1"; }
