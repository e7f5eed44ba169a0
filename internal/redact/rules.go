package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// rule masks its pattern's last group.
type rule struct {
	// hints are lower-case words of which a match contains one. They spare most text the regular expression.
	hints   []string
	pattern func() *regexp.Regexp
	// secret, where set, has the last word on a match. It gets the text of each group.
	secret func(groups []string) bool
}

func newRule(hints, pattern string, secret func([]string) bool) rule {
	return rule{strings.Fields(hints), sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) }), secret}
}

const (
	privateKey = `[A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----`
	// edge also accepts an escaped line end, which is how a token starts a line inside JSON.
	edge       = `(?:^|[^A-Za-z0-9]|\\[nrt])`
	secretName = `(?i)([\w.-]*(?:token|secret|passw(?:or)?d|passphrase|credentials?|[_-]pass|[_-]pwd|_auth|[_-]key|` +
		`(?:api|access|account|private|secret|signing|encryption)key|secret_key_base))`
	bare      = `[^\s"'\x60=:\\][^\s"'\x60]*`
	nameHints = "token secret pass credential pwd _auth key"
)

var rules = sync.OnceValue(func() []rule {
	return []rule{
		newRule("private", `(?s)(-----BEGIN`+privateKey+`.*?-----END`+privateKey+`)`, nil),
		// Output is often cut, which leaves a key without its last line or its first.
		newRule("private", `(-----BEGIN`+privateKey+`(?:(?:\s|\\[nr])*(?:[\w-]+: .*|[A-Za-z0-9+/=]{16,}))*)`, nil),
		newRule("private", `((?:[A-Za-z0-9+/=]{16,}(?:\s|\\[nr])*)+(?:[A-Za-z0-9+/=]+(?:\s|\\[nr])*){0,2}-----END`+privateKey+`)`, nil),
		newRule("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", `(gh[pousr]_[A-Za-z0-9]{16,}|github_pat_\w{20,})`, nil),
		newRule("sk-", edge+`(sk-(?:ant|proj|svcacct|admin|or)-[\w-]{8,})`, nil),
		newRule("sk- xai-", edge+`((?:sk|xai)-[\w-]{16,})`, func(g []string) bool { return random(g[1]) }),
		newRule("akia asia", edge+`((?:AKIA|ASIA)[A-Z0-9]{16,})`, nil),
		newRule("xox xapp-", edge+`((?:xox[a-z]|xapp)-[\w-]{10,})`, nil),
		newRule("glpat- gldt- glrt- glptt-", `(gl(?:pat|dt|rt|ptt)-[\w.-]{15,}[\w-])`, nil),
		newRule("aiza ya29. gocspx-", `(AIza[\w-]{30,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,})`, nil),
		newRule("k_live_ k_test_ whsec_", edge+`((?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,})`, nil),
		newRule("npm_ hf_ gsk_ dop_v1_ shpat_ lin_api_", edge+`((?:npm|hf|gsk|dop_v1|shpat|lin_api)_[A-Za-z0-9]{30,})`, nil),
		newRule("pypi-age sg. hvs. age-secret-key-",
			edge+`(pypi-AgE[\w-]{30,}|SG\.[\w-]{20,}\.[\w-]{20,}|hvs\.[\w-]{24,}|AGE-SECRET-KEY-1\w{50,})`, nil),
		newRule("eyj", `(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`, nil),
		newRule("hooks.slack.com /api/webhooks/", `(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})`, nil),
		newRule("@", `://[^\s/:@"']*:([^\s/"']+)@`, nil),
		newRule("@", `https?://([\w-]{20,})@`, nil),
		newRule("authorization", `(?i)authorization\\?["']?[ \t]*[:=][ \t]*\\?["']?(?:(bearer|basic|token|digest|negotiate)[ \t]+)?([\w.~+/=-]+)`,
			func(g []string) bool { return g[1] != "" || random(g[2]) }),
		newRule("bearer", `(?i)\bbearer[ \t]+([\w.~+/=-]{12,})`, func(g []string) bool { return random(g[1]) }),
		newRule("cookie:", `(?i)\bcookie:[ \t]*([\w.-]+=[^\n"']+)`, nil),
		newRule(nameHints, secretName+`\\?["']?[ \t]*(?::=|=>|[:=])[ \t]*\\"([^"\\\n]+)`, quotedSecret),
		newRule(nameHints, secretName+`["']?[ \t]*(?::=|=>|[:=])[ \t]*"((?:[^"\\\n]|\\.)+)`, quotedSecret),
		newRule(nameHints, secretName+`["']?[ \t]*(?::=|=>|[:=])[ \t]*'([^'\n]+)`, quotedSecret),
		newRule(nameHints, `(?m)^[ \t-]*`+secretName+`:[ \t]+(`+bare+`)[ \t]*$`, settingSecret),
		newRule(nameHints, secretName+`([ \t]*[:=][ \t]*)(`+bare+`)`, bareSecret),
		newRule("--", `(?i)--(?:[\w-]*(?:token|secret|password)|api-key)[ \t]+([^\s"'-][^\s"']{7,})`, func(g []string) bool { return random(g[1]) }),
	}
})

func (r rule) mayMatch(lower string) bool {
	return slices.ContainsFunc(r.hints, func(hint string) bool { return strings.Contains(lower, hint) })
}

func (r rule) apply(s string) string {
	var out strings.Builder
	done := 0
	for _, at := range r.pattern().FindAllStringSubmatchIndex(s, -1) {
		groups := make([]string, len(at)/2)
		for i := range groups {
			groups[i] = s[max(at[2*i], 0):max(at[2*i+1], 0)]
		}
		if !strings.HasPrefix(groups[len(groups)-1], Mask) && (r.secret == nil || r.secret(groups)) {
			out.WriteString(s[done:at[len(at)-2]] + Mask)
			done = at[len(at)-1]
		}
	}
	return out.String() + s[done:]
}
