# Turns the menu from api, on standard input, into the page that guests see.
while read -r name cents; do
	printf '%s: %d.%02d\n' "$name" $((cents / 100)) $((cents % 100))
done
