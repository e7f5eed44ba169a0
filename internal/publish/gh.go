package publish

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"dojo/internal/proc"
	"dojo/internal/redact"
)

// address names a repository on a forge.
type address struct{ host, owner, name string }

// String is the form that gh's --repo takes.
func (a address) String() string { return a.host + "/" + a.slug() }

func (a address) slug() string { return a.owner + "/" + a.name }

// parseRemote reads a git remote's URL, in any of its spellings. A local path has no address.
func parseRemote(remote string) (a address, overSSH, ok bool) {
	if before, after, scp := strings.Cut(remote, ":"); scp && !strings.Contains(remote, "://") && !strings.Contains(before, "/") {
		remote = "ssh://" + before + "/" + after
	}
	u, err := url.Parse(remote)
	if err != nil || u.Hostname() == "" || strings.HasPrefix(u.Host, "-") {
		return address{}, false, false
	}
	owner, name, _ := strings.Cut(strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git"), "/")
	a = address{canonicalHost(u.Hostname()), owner, name}
	return a, strings.Contains(u.Scheme, "ssh"), owner != "" && name != "" && !strings.Contains(name, "/")
}

const github = "github.com"

func canonicalHost(host string) string {
	if host = strings.ToLower(host); host == "www."+github || host == "ssh."+github {
		return github
	}
	return host
}

// realHost looks through an alias in the user's SSH settings, such as github-work.
func realHost(ctx context.Context, alias string) string {
	out, _ := output(ctx, "", "ssh", "-G", alias) // without ssh, the name stands for itself
	for line := range strings.Lines(out) {
		if host, ok := strings.CutPrefix(line, "hostname "); ok {
			return canonicalHost(strings.TrimSpace(host))
		}
	}
	return alias
}

// isGitHub reports whether the user has set gh up for the host. gh sends GH_ENTERPRISE_TOKEN to any host that it is
// pointed at, so it is never pointed at another.
func isGitHub(ctx context.Context, host string) bool {
	if host == github || strings.EqualFold(host, os.Getenv("GH_HOST")) {
		return true
	}
	_, err := gh(ctx, "", "auth", "status", "--hostname="+host)
	return err == nil
}

func hasGH() bool {
	_, found := proc.Locate("gh")
	return found
}

func gh(ctx context.Context, input string, args ...string) (string, error) {
	return output(ctx, input, append([]string{"gh"}, args...)...)
}

func ghJSON[T any](ctx context.Context, args ...string) (answer T, err error) {
	out, err := gh(ctx, "", args...)
	if err != nil {
		return answer, err
	}
	if err := json.Unmarshal([]byte(out), &answer); err != nil {
		return answer, fmt.Errorf("read the answer of gh %s %s: %w", args[0], args[1], err)
	}
	return answer, nil
}

func output(ctx context.Context, input string, argv ...string) (string, error) {
	var stdout bytes.Buffer
	stderr := &proc.Tail{Max: 16 << 10}
	exit, err := proc.Supervise(ctx, proc.Cmd{
		Argv: argv, Stdin: strings.NewReader(input), Stdout: &stdout, Stderr: stderr, Timeout: 2 * time.Minute,
		// With forced colour, gh's JSON is no JSON.
		Env: []string{"GH_FORCE_TTY=", "CLICOLOR_FORCE=0", "GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1"},
	})
	if err == nil && !exit.OK() {
		err = fmt.Errorf("%s: %s", exit, redact.End(strings.TrimSpace(stderr.String()), maxOutput))
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", argv[0], err)
	}
	return stdout.String(), nil
}
