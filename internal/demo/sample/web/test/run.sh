# The page can show what the api next door serves.
menu=$(sh ../api/src/menu.sh)
echo "$menu" | sh src/page.sh 2>/dev/null | grep -q '^coffee: 3\.20' || {
	echo "the page cannot show this line from api: $(echo "$menu" | head -n 1)"
	exit 1
}
