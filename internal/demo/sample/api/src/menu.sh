# Prints one line for each drink: its name and its price in cents.
while read -r name cents; do
	echo "$name $cents"
done <"$(dirname "$0")/prices.txt"
