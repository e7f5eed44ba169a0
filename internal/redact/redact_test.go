package redact

import (
	"strings"
	"testing"
)

// body is put together here so that no scanner takes this file for a leak.
var body = strings.Repeat("aB3d", 9)

func TestSecretsGo(t *testing.T) {
	begin, end := "-----BEGIN RSA PRIVATE"+" KEY-----\n", "\n-----END RSA PRIVATE"+" KEY-----"
	for text, want := range map[string]string{
		"use ghp_" + body + ".":                         "use #.",
		"github_pat_" + body:                            "#",
		"鍵はsk-ant-api03-" + body + "です":                 "鍵は#です",
		`"a\nsk-` + body + `"`:                          `"a\n#"`,
		"id AKIA" + strings.Repeat("Q7", 8):             "id #",
		"xoxb-12345-" + body:                            "#",
		"eyJ" + body + ".eyJ" + body + "." + body:       "#",
		"ghp_\x1b[1m" + body + "\x1b[0m":                "#",
		"a\n" + begin + body + end + "\nb":              "a\n#\nb",
		begin + body + "\n" + body + "\nit was cut":     "#\nit was cut",
		"cut: " + body + "\n" + body + "\nQQ==" + end:   "cut: #",
		"postgres://app:p@ss@db/x":                      "postgres://app:#@db/x",
		"https://" + body + "@example.com":              "https://#@example.com",
		"Authorization: Basic dXNlcjpwdw==":             "Authorization: Basic #",
		`{"authorization":"Bearer abc"}`:                `{"authorization":"Bearer #"}`,
		"export DB_PASSWORD=swordfish && run":           "export DB_PASSWORD=# && run",
		"AWS_SECRET_ACCESS_KEY = " + body:               "AWS_SECRET_ACCESS_KEY = #",
		`{"apiKey": "two words", "n": 1}`:               `{"apiKey": "#", "n": 1}`,
		`{\"client_secret\":\"abc\"}`:                   `{\"client_secret\":\"#\"}`,
		"db:\n  password: swordfish\n  host: db":        "db:\n  password: #\n  host: db",
		`{"t":"TOKEN=abc\nnext"}`:                       `{"t":"TOKEN=#\nnext"}`,
		`password := "a\"b" + x`:                        `password := "#" + x`,
		"DB_PASSWORD: correcthorse, then":               "DB_PASSWORD: # then",
		"SERVICE_TOKEN_2=abc;":                          "SERVICE_TOKEN_2=#",
		"secret='x y'":                                  "secret='#'",
		"with X-Api-Key: " + body + " set":              "with X-Api-Key: # set",
		"login --password hunter2hunter2 --user nobody": "login --password # --user nobody",
	} {
		want = strings.ReplaceAll(want, "#", Mask)
		if got := String(text); got != want {
			t.Errorf("String(%q) = %q, want %q", text, got, want)
		}
		if got := String(want); got != want {
			t.Errorf("a second pass turned %q into %q", want, got)
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	for _, text := range []string{
		"merged 3f786850e387550fdab836ed7e6dc881de23001b into main",
		"The token: it is read from the header. Bearer authentication is next.",
		"task-management-and-risk-assessment-2026 sk-learn-compatible-estimator",
		"token := lexer.Next()", "if token == nil {", "input_tokens=1200", `primary_key: "id"`,
		"API_KEY=${API_KEY} TOKEN=$TOKEN password=<yours>",
		"--- PASS: TestLogin2 (0.00s)", "ssh://git@example.com:22/a.git", "src/token.go:12:3: undefined: x",
		"api:src/token:12", "password: 八文字以上にする", "authorization: only owners may merge",
	} {
		if got := String(text); got != text {
			t.Errorf("String(%q) = %q", text, got)
		}
	}
}

func TestInheritedSecretsGo(t *testing.T) {
	t.Setenv("SHOP_TOKEN", "plain-words")
	t.Setenv("SHOP_API_KEY", "plain-words-and-more")
	t.Setenv("SHOP_TOKEN_FILE", "tokens.txt")
	t.Setenv("GIT_AUTHOR_NAME", "The Author")
	got := String("plain-words-and-more, plain-words, tokens.txt, The Author")
	if want := Mask + ", " + Mask + ", tokens.txt, The Author"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLine(t *testing.T) {
	for _, c := range []struct {
		text  string
		limit int
		want  string
	}{
		{" a\r\n\x1b[31mb\x1b[0m\t\x1b]0;title\ac\x00\u202e ", 20, "a b c"},
		{"abcde", 5, "abcde"},
		{"abcdef", 5, "abcd…"},
		{"😀😀😀", 4, "😀…"},
		{"see ghp_" + body, 12, "see [REDACT…"},
		{"a\xffb", 5, "a\ufffdb"},
		{"a", 0, ""},
	} {
		if got := Line(c.text, c.limit); got != c.want {
			t.Errorf("Line(%q, %d) = %q, want %q", c.text, c.limit, got, c.want)
		}
	}
}

func TestPrintableKeepsLines(t *testing.T) {
	if got := Printable("a\r\n\tb\x1b[2J\rc\a"); got != "a\n\tb\nc" {
		t.Errorf("got %q", got)
	}
}

func BenchmarkString(b *testing.B) {
	log := strings.Repeat("--- PASS: TestToken (0.00s) key by key\nok  \texample.com/shop/cart\t0.012s\n", 900)
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		String(log)
	}
}

func TestExcerptsNeverKeepHalfASecret(t *testing.T) {
	secret := "ghp_" + body
	for shift := range len(secret) {
		text := strings.Repeat(".", shift) + strings.Repeat(" "+secret, 400) + strings.Repeat(" ", shift)
		for _, got := range []string{Start(text, 8000), End(text, 8000)} {
			if len(got) > 8000 || strings.Contains(got, "aB") {
				t.Fatalf("shift %d left %q", shift, got)
			}
		}
	}
	if got := End("あいう", 7) + Start("あいう", 4); got != "いうあ" {
		t.Errorf("got %q", got)
	}
}
