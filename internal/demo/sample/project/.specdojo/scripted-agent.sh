# The demo's stand-in for a coding agent: fixed edits for the two sample items, and no model.
set -e
plan=$(cat)
api=$SPECDOJO_REPO_API web=$SPECDOJO_REPO_WEB

edit() { text=$(sed "$2" "$1") && printf '%s\n' "$text" >"$1"; }
note() { grep -qF "$1" docs/menu.md || printf '\n%s\n' "$1" >>docs/menu.md; }

echo "I am the demo's scripted agent, not a model."
case $plan in
*PJR-DEM1*)
	if ! grep -q EUR "$api/src/menu.sh"; then
		# The first try forgets web, so that a check has something to catch.
		edit "$api/src/menu.sh" 's/\$cents"/$cents EUR"/; s/its name and its price in cents/its name, its price in cents and the currency/'
		note "Every price names its currency."
		echo "api now names the currency."
	else
		edit "$web/src/page.sh" 's/name cents;/name cents currency;/; s/%02d\\n\(.*\)/%02d %s\\n\1 "$currency"/'
		echo "api names the currency, and web now shows it."
	fi
	;;
*PJR-DEM2*)
	grep -q cocoa "$api/src/prices.txt" || echo "cocoa 350" >>"$api/src/prices.txt"
	note "Cocoa is served all year."
	echo "Cocoa is on the menu."
	;;
*)
	echo "blocked: the demo's scripted agent knows only the two sample items; use dojo init for your own work" >&2
	exit 1
	;;
esac
