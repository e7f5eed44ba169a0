# Every drink is on the menu, with its price.
while read -r name cents; do
	sh src/menu.sh | grep -q "^$name $cents" || { echo "the menu lacks $name at $cents" && exit 1; }
done <src/prices.txt
