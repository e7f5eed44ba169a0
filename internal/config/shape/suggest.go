package shape

import (
	"fmt"
	"strings"

	"golang.org/x/text/width"
)

// Suggest ends a message about an unknown word: with the known one that it resembles, or else with all of them.
func Suggest(word string, known []string) string {
	if near, ok := nearest(word, known); ok {
		return fmt.Sprintf("did you mean %q?", near)
	}
	if len(known) == 0 {
		return "there is none"
	}
	return "use one of: " + strings.Join(known, ", ")
}

// nearest finds the known word that is at most a slip or two of the fingers away.
func nearest(word string, known []string) (string, bool) {
	word = strings.ToLower(width.Fold.String(word))
	best, least := "", min(2+len(word)/6, 3)
	for _, candidate := range known {
		if len(word) > len(candidate)+least {
			continue
		}
		if d := distance(word, strings.ToLower(candidate)); d < least {
			best, least = candidate, d
		}
	}
	return best, best != ""
}

// distance counts the insertions, deletions, replacements and swaps of neighbours between two words.
func distance(a, b string) int {
	table := make([][]int, len(a)+1)
	for i := range table {
		table[i] = make([]int, len(b)+1)
		for j := range table[i] {
			switch {
			case i == 0 || j == 0:
				table[i][j] = i + j
			case a[i-1] == b[j-1]:
				table[i][j] = table[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				table[i][j] = 1 + min(table[i-2][j-2], table[i-1][j], table[i][j-1])
			default:
				table[i][j] = 1 + min(table[i-1][j-1], table[i-1][j], table[i][j-1])
			}
		}
	}
	return table[len(a)][len(b)]
}
